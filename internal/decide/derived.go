package decide

import (
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/input/expression"
	"github.com/causal/causal/pipeline/spec"
)

// Behind returns the derived columns that it takes to make those that the names
// or globs take, and the patterns with every column that is read on the way.
func Behind(derive []spec.Derived, patterns []string) (needed []spec.Derived, read []string) {
	read = slices.Clone(patterns)
	for _, d := range slices.Backward(derive) {
		if !Takes(read, d.Name) {
			continue
		}
		needed = slices.Insert(needed, 0, d)
		if e, err := expression.Parse(d.Expression); err == nil { // Reading reports a bad expression.
			read = append(read, e.Columns()...)
		}
	}
	return needed, read
}

// Recut returns the first of the derived columns that another table would cut in other places, or "".
func Recut(derive []spec.Derived) string {
	for _, d := range derive {
		if e, err := expression.Parse(d.Expression); err == nil && e.Pooled() {
			return d.Name
		}
	}
	return ""
}

// CheckPortable refuses derived columns that would not mean in a new table what they meant in the log.
func CheckPortable(derive []spec.Derived, file string) error {
	if name := Recut(derive); name != "" {
		return fault.New("the derived column %q uses quantiles(), "+
			"which would cut this file in other places than the data that was learned from", name).
			At("%s", file).Try("derive it with fixed cuts, as in band(x, [30, 50]), and learn again")
	}
	return nil
}

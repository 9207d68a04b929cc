package load

import (
	"slices"
	"strings"

	"github.com/causal/causal/internal/input/prepare"
	"github.com/causal/causal/pipeline/spec"
)

// namedLevels returns, by column of the data, the levels that the caller and the study name.
func namedLevels(s spec.Spec, given map[string][]string) map[string][]string {
	named := prepare.Levels(s)
	for column, levels := range given {
		named[column] = append(named[column], levels...)
	}
	if column := original(s, s.Treatment); column != "" {
		named[column] = append(named[column], s.Treated, s.Control)
		for _, share := range s.Allocation {
			named[column] = append(named[column], share.Arm)
		}
	}
	return named
}

// original returns the column of the data that a name stands for, or "" if it is computed.
func original(s spec.Spec, name string) string {
	for _, d := range slices.Backward(s.Derive) {
		if d.Name == name {
			name = strings.Trim(d.Expression, "` ") // If it is more than a name, no column has it.
		}
	}
	return name
}

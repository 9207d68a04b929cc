package prepare

import (
	"slices"

	"github.com/causal/causal/pipeline/spec"
)

// Levels returns, by column of the data, the texts that the study's expressions test it for.
func Levels(s spec.Spec) map[string][]string {
	steps, _ := parse(s) // Needs reports what cannot be parsed.
	levels := map[string][]string{}
	var made []string
	for _, st := range steps {
		if st.Expression == nil {
			continue
		}
		for column, named := range st.Levels() {
			if !slices.Contains(made, column) {
				levels[column] = append(levels[column], named...)
			}
		}
		made = append(made, st.name)
	}
	return levels
}

// Sources returns the columns of the data that the named columns are computed
// from. A column that is not derived is its own source.
func Sources(s spec.Spec, names ...string) []string {
	steps, _ := parse(s) // Needs reports what cannot be parsed.
	sources := slices.Clone(names)
	for _, st := range slices.Backward(steps) {
		if st.Expression != nil && slices.Contains(sources, st.name) {
			sources = slices.DeleteFunc(sources, func(name string) bool { return name == st.name })
			sources = append(sources, st.Columns()...)
		}
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

// Needed returns the derived columns that it takes to make the named ones, in order.
func Needed(derive []spec.Derived, names []string) (needed []spec.Derived) {
	steps, _ := parse(spec.Spec{Derive: derive}) // Needs reports what cannot be parsed.
	names = slices.Clone(names)
	for k, st := range slices.Backward(steps) {
		if st.Expression != nil && slices.Contains(names, st.name) {
			names = slices.DeleteFunc(names, func(name string) bool { return name == st.name })
			names, needed = append(names, st.Columns()...), slices.Insert(needed, 0, derive[k])
		}
	}
	return needed
}

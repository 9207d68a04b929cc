package decide

import (
	"cmp"
	"maps"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/spec"
)

// A Reading is what it takes for a new file's cells to mean what the study's did.
// The keys of a file's layout, such as its separator, are no part of it.
type Reading struct {
	Derive      []Derived         `json:"derive,omitempty"` // the study's derived columns, which the rule may test
	NAValues    []string          `json:"na_values,omitempty"`
	Categorical []string          `json:"categorical,omitempty"`
	Dates       string            `json:"dates,omitempty"`
	Zone        string            `json:"zone,omitempty"`
	Decimal     string            `json:"decimal,omitempty"`
	Types       map[string]string `json:"types,omitempty"`
	Spellings   Spellings         `json:"spellings,omitempty"`
}

// Derived is a [spec.Derived] in the form of results.json.
type Derived struct {
	Name       string `json:"name"`
	Expression string `json:"expression"`
}

// Reading returns how a study read the log, with the spellings, in at least so many rows, behind the named columns.
// It notes in r if those columns cannot be made again from another file.
func (l Log) Reading(s spec.Spec, columns []string, fewestRows int, r *Report) Reading {
	needed, read := Behind(s.Derive, columns)
	reading := Reading{
		Derive:   num.Map(len(s.Derive), func(k int) Derived { return Derived(s.Derive[k]) }),
		NAValues: s.NAValues, Categorical: s.Categorical, Dates: s.Read.Dates, Decimal: s.Read.Decimal,
		Zone: s.Read.Zone, Types: map[string]string{}, Spellings: l.Spellings(read, fewestRows),
	}
	for _, t := range s.Read.Types {
		reading.Types[t.Column] = t.Type
	}
	if name := Recut(needed); name != "" {
		r.Note("The rule rests on %q, whose quantiles() belong to this data, "+
			"so `causal decide apply` refuses it. Give fixed cuts with band().", name)
	}
	return reading
}

// Under returns s with the study's way of reading wherever s does not give its own.
func (r Reading) Under(s spec.Spec) spec.Spec {
	stored := num.Map(len(r.Derive), func(k int) spec.Derived { return spec.Derived(r.Derive[k]) })
	s.Derive = slices.Concat(s.Derive, stored)
	s.NAValues, s.Categorical = slices.Concat(s.NAValues, r.NAValues), slices.Concat(s.Categorical, r.Categorical)
	s.Read.Dates, s.Read.Decimal = cmp.Or(s.Read.Dates, r.Dates), cmp.Or(s.Read.Decimal, r.Decimal)
	s.Read.Zone, s.Read.Types = cmp.Or(s.Read.Zone, r.Zone), slices.Clone(s.Read.Types)
	for _, name := range slices.Sorted(maps.Keys(r.Types)) { // The reader takes the first type that it finds.
		s.Read.Types = append(s.Read.Types, spec.ColumnType{Column: name, Type: r.Types[name]})
	}
	return s
}

package study

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// MaxArms is the most levels that a treatment may have.
const MaxArms = 20

// A Treatment is an assignment, coded for analysis.
type Treatment struct {
	// Column numbers each unit's arm, with 0 for control, or holds a continuous dose.
	Column *table.Column
	// Arms are the levels as the data spells them, the control first. It is nil for a dose.
	Arms []result.Value
	// Compared are the arms that are compared with the control.
	Compared []int
	// Shares, if not nil, are the arms' known probabilities, used in place of a fitted propensity.
	Shares []float64
}

// Stratify spreads t's arms evenly over the folds, and requires each in every training set.
func (s *Study) Stratify(t Treatment) {
	if t.Arms == nil {
		return
	}
	s.Strata = num.Map(s.Len(), func(i int) int32 { return int32(t.Column.Values()[i]) })
	s.StrataNames = num.Map(len(t.Arms), func(k int) string {
		return fmt.Sprintf("the arm %s = %s", t.Column.Name(), t.Arms[k])
	})
}

// PermuteTreatment is the [Design.Permute] of a design whose assignment is its treatment.
func PermuteTreatment(s Study, seed num.Seed) Study {
	s.Treatment.Column = s.Shuffled(s.Treatment.Column, seed)
	s.Stratify(s.Treatment)
	return s
}

// PlaceboTreatment is the [Design.PlaceboTreatment] of such a design.
func PlaceboTreatment(s spec.Spec, column string) spec.Spec {
	s.Treatment, s.Treated, s.Control = column, "", ""
	return s
}

// FewValues reports whether c has at most that many distinct values.
func FewValues(c *table.Column, most int) bool {
	if c.Kind() == table.Binary && most >= 2 {
		return true
	}
	if c.Spelled() {
		_, first := c.Groups()
		return len(first) <= most
	}
	var seen []float64
	for _, v := range c.Values() {
		if math.IsNaN(v) || slices.Contains(seen, v) {
			continue
		}
		if seen = append(seen, v); len(seen) > most {
			return false
		}
	}
	return true
}

// ValueAt returns one cell as a level: by its name, or as a number where that loses nothing.
func ValueAt(c *table.Column, i int) result.Value {
	const exact = 1 << 53
	name, v := level.Name(c, i), c.Values()[i]
	numeric := c.Kind() == table.Number || c.Kind() == table.Binary
	if numeric && !c.Spelled() && name == c.Text(i) && -exact < v && v < exact {
		return result.Num(v)
	}
	return result.Text(name)
}

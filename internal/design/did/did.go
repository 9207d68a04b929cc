// Package did compares the treated's change over time with the controls'.
//
// A panel of two periods is one comparison for the effect on the treated, with the
// change as its outcome. Anything else is a table of such comparisons, or cells.
package did

import (
	"context"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

const notYet = "not_yet"

// Design is the line of the table for difference in differences.
var Design = &study.Design{
	Name:       "did",
	When:       "reached some units from some date, and you see all before and after",
	Keys:       keys,
	Columns:    columns,
	Roles:      []study.Role{study.OutcomeRole, study.TreatmentRole},
	Estimators: arms.Estimators("aiptw", arms.Difference, "outcome", "iptw", "hajek"),
	Memory: func(s spec.Spec) memory.Design {
		return memory.Design{Estimators: 2, Vectors: len(s.Outcome)} // each outcome's change
	},

	Validate:       validate,
	ValidateLevels: arms.ValidateLevels,
	Bind:           bind,
	Run:            run,
	Streaming:      streaming,
	Finish:         finish,
	Describe:       describe,
	Reads:          reads,
	CountArms:      countArms,
	Checks:         []study.Check{pretrendCheck},
	Claim:          claim,
	Narrowings:     narrowings,
	Slow:           slowCells,

	Permute:          permute,
	PlaceboTreatment: placeboAdoption,
	Narrow: func(s spec.Spec) spec.Spec {
		s.OutcomeBefore = s.OutcomeBefore[:min(len(s.Outcome), len(s.OutcomeBefore))]
		return s
	},

	CovariatesPrompt: "Any columns from before the treatment on which the trends may depend.",
}

// part is the design's own part of a study.
type part struct {
	panel *longPanel      // nil unless the data is long
	after []*table.Column // where the outcomes are changes, the levels that they changed to
}

func partOf(s study.Study) part {
	p, _ := s.Own.(part)
	return p
}

func panelOf(s study.Study) *longPanel { return partOf(s).panel }

// Take implements [study.Part].
func (p part) Take(units []int32) (_ study.Part, rows []int32) {
	after := p.after
	p.after = num.Map(len(after), func(k int) *table.Column { return after[k].Take(units) })
	if p.panel != nil {
		p.panel, rows = p.panel.take(units)
	}
	return p, rows
}

// hasCells reports whether the study is more than one comparison of the same units.
func hasCells(s study.Study) bool {
	p := panelOf(s)
	return p != nil && (p.crossSections() || len(p.Periods) > 2 || s.LeastSquares)
}

func bind(s study.Study) (study.Study, error) {
	sp := &s.Spec
	sp.Estimand = string(estimators.ATT)
	switch {
	case len(sp.Estimators) > 0:
	case len(s.X) > 0 || s.Supplied(study.OutcomeRole, study.TreatmentRole):
		sp.Estimators = []string{"aiptw", arms.Difference}
	default:
		sp.Estimators = []string{arms.Difference}
	}
	if sp.Time != "" {
		return bindLong(s)
	}
	return bindWide(s)
}

func run(ctx context.Context, f study.Fitter, s study.Study) (study.Analysis, error) {
	if hasCells(s) {
		return runCells(ctx, f, s)
	}
	return runChanges(ctx, f, s)
}

// narrowings also answers for the study of one cell, which has a time column but no panel.
func narrowings(s study.Study) (trim, ato bool) {
	return s.Spec.Time == "" || panelOf(s) != nil && !hasCells(s), false
}

func countArms(s study.Study) []result.Count {
	if p := panelOf(s); p != nil {
		return p.Counts()
	}
	return s.CountArms(nil)
}

// permute shuffles which units adopt when.
func permute(s study.Study, seed num.Seed) study.Study {
	if !hasCells(s) {
		return study.PermuteTreatment(s, seed)
	}
	p := panelOf(s)
	layout := *p.Layout
	cohorts := table.Numbers("", num.Map(s.Len(), func(u int) float64 { return float64(layout.First[u]) }))
	shuffled := s.Shuffled(cohorts, seed).Values()
	layout.First = num.Map(s.Len(), func(u int) int32 { return int32(shuffled[u]) })
	s.Own = part{panel: &longPanel{Layout: &layout, changing: p.changing}}
	markCohorts(&s)
	return s
}

func placeboAdoption(s spec.Spec, column string) spec.Spec {
	if s.FirstTreated == "" {
		return study.PlaceboTreatment(s, column)
	}
	s.FirstTreated = column
	return s
}

// claim asks little of a graph: a hidden cause need not spoil a comparison of changes.
func claim(s spec.Spec) study.Claim {
	return study.Timing(s, "for parallel trends")
}

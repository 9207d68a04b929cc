package did

import (
	"context"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/tally"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
)

// bindWide binds data with one row for each unit.
func bindWide(s study.Study) (_ study.Study, err error) {
	sp := &s.Spec
	if s.Treatment, err = arms.CodeTwo(s.Table.Column(sp.Treatment), *sp); err != nil {
		return s, err
	}
	arms.Record(sp, s.Treatment)
	if len(sp.Placebo.Outcomes) > 0 {
		s.Note("A placebo outcome takes the place of the outcome after treatment, and is still compared with %q, "+
			"so it should be an earlier measure of the same thing.", sp.OutcomeBefore[0])
	}
	return bindChanges(s, wideMeasures(s))
}

func wideMeasures(s study.Study) func(k int) (before, after *table.Column) {
	return func(k int) (before, after *table.Column) {
		return s.Table.Column(s.Spec.OutcomeBefore[k]), s.Outcomes[k].Y
	}
}

// streaming serves wide data, in which a block holds both of each unit's periods.
var streaming = &study.Streaming{
	Estimators: arms.Summed,
	Bind:       func(s study.Study, _ []study.Treatment) study.Study { return withChanges(s, wideMeasures(s)) },
}

func withChanges(s study.Study, measures func(k int) (before, after *table.Column)) study.Study {
	own := partOf(s)
	s.Outcomes = slices.Clone(s.Outcomes)
	for k, o := range s.Outcomes {
		before, after := measures(k)
		s.Outcomes[k].Y = table.Numbers(o.Name, num.Map(after.Len(), func(i int) float64 {
			return after.Values()[i] - before.Values()[i]
		}))
		own.after = append(own.after, after)
	}
	s.Own = own
	return s
}

// bindChanges makes each outcome its change over two periods.
func bindChanges(s study.Study, measures func(k int) (before, after *table.Column)) (study.Study, error) {
	var p study.Problems
	s = withChanges(s, measures)
	for _, o := range s.Outcomes {
		if study.FewValues(o.Y, 1) {
			p.Add(fault.New("the outcome %q changes by %s in every unit, so nothing can have affected it",
				o.Name, o.Y.Text(0)).In("outcome").Try("check the columns before and after"))
		}
	}
	s.Stratify(s.Treatment)
	for arm, name := range s.StrataNames {
		units := num.Where(s.Len(), func(i int) bool { return int(s.Strata[i]) == arm })
		if s.Clusters != nil && s.CountIndependent(units) < 2 {
			p.Add(fault.New("%s is a single cluster, so its own noise cannot be told from the effect", name).
				In("cluster").Try("cluster at a finer level, if shocks to a whole %q can be ruled out", s.Spec.Cluster))
		}
	}
	return s, p.Err()
}

// runChanges compares the arms' changes over two periods.
func runChanges(ctx context.Context, f study.Fitter, s study.Study) (study.Analysis, error) {
	a, err := arms.Run(estimateAtLevel)(ctx, f, s)
	if dropped := a.Study.Dropped; err == nil && panelOf(s) != nil && len(dropped) > len(s.Dropped) {
		dropped[len(dropped)-1].Rows *= 2 // Trimming counted units, and each has two rows.
	}
	if err == nil {
		warnThinArms(&a)
	}
	return a, err
}

// estimateAtLevel restates the arms' means, which are of changes, as the
// treated's mean after treatment and what it would have been.
func estimateAtLevel(ctx context.Context, a *study.Analysis, e *study.Effect, t arms.Target) error {
	if err := arms.Standard(ctx, a, e, t); err != nil {
		return err
	}
	s := a.Study
	after := estimators.Sample{
		Y: partOf(s).after[t.Outcome].Values(), A: s.Treatment.Column.Values(), W: s.Weights.Values(),
		Units: t.Group.Units,
	}
	tally.Attach(&after, s.Page(t.Group, e.Outcome, "after", "treatment"))
	e.Treated = new(after.Mean(1))
	e.Control = new(e.Treated.Minus(e.Estimate))
	return nil
}

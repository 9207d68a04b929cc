package did

import (
	"context"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
)

// A cellFit is what the estimators need in one cell.
type cellFit struct {
	study      study.Study
	later      []float64 // marks the later of two cross-sections; nil in a panel
	assignment study.Assignment
	outcomes   []nuisance.Prediction
}

// fitCell fits the study of one cell.
func fitCell(ctx context.Context, f study.Fitter, a *study.Analysis, cohort string, later []float64) (cellFit, error) {
	s := a.Study
	c := cellFit{study: s, later: later}
	if !needsFits(s) {
		return c, nil
	}
	requests := arms.PropensityModels(s, study.TreatmentRole, s.Treatment)
	for _, o := range s.Outcomes {
		requests = append(requests, c.model(o.Y))
	}
	for k := range requests {
		requests[k].Label += " for " + cohort
	}
	fitted, err := a.Fit(ctx, f, requests...)
	if err != nil {
		return c, err
	}
	propensity, err := arms.Calibrate(ctx, f, a, requests[:1], fitted[:1])
	if err != nil {
		return c, err
	}
	c.assignment, c.outcomes = arms.Assign(s, s.Treatment, 1, estimators.ATT, propensity), fitted[1:]
	a.Assignments = []study.Assignment{c.assignment}
	a.Assignments[0].Correction = nil            // It would keep the cell's data alive.
	return c, arms.CheckWeights(s, c.assignment) // Clipping is noted once for all the cells.
}

// model asks for the controls' change or, in cross-sections, for each group's level in each period.
func (c cellFit) model(y *table.Column) study.Request {
	r, treated := c.study.Model(study.OutcomeRole, y), c.study.Treatment.Column.Values()
	if c.later == nil && len(r.Absorb) > 0 { // Both arms tell a level's effect. The controls' vector comes first.
		return c.study.ArmModel(study.OutcomeRole, y, c.study.Treatment)
	}
	if c.later == nil {
		r.Train = num.Where(len(treated), func(i int) bool { return treated[i] == 0 })
		return r
	}
	side := num.Map(len(treated), func(i int) float64 { return 2*c.later[i] + treated[i] })
	r.Arm, r.Arms = table.Numbers("group and period", side), 4
	return r
}

// estimate applies the named estimator to the k-th outcome, over some of the cell's units.
func (c cellFit) estimate(k int, name string, sample estimators.Sample) (estimators.Estimate, error) {
	sections := panel.Sections{Sample: sample, After: c.later}
	switch {
	case c.later != nil && name == arms.Difference:
		return sections.Difference()
	case c.later != nil:
		return c.compareSections(name, sections, c.outcomes[k])
	case name == arms.Difference:
		effect, err := estimators.Difference(sample, false)
		return effect.Estimate, err
	}
	return c.compareChanges(name, sample, c.outcomes[k])
}

func (c cellFit) compareChanges(
	name string, sample estimators.Sample, q nuisance.Prediction,
) (estimators.Estimate, error) {
	changes := arms.Comparison{Study: c.study, Assignment: c.assignment, Sample: sample, Q0: q.Values[0]}
	if q.Correction != nil {
		changes.CorrectQ = func(dQ0, _ []float64) ([]float64, error) { return q.Correction([][]float64{dQ0}) }
	}
	if o := changes.Options(); name == "aiptw" && sample.Units == nil && !o.VarianceFloor {
		return panel.DoublyRobust(sample, changes.Predictions(changes.InSampleSandwich()), o.Normalize)
	}
	effect, err := changes.Estimate(name)
	return effect.Estimate, err
}

func (c cellFit) compareSections(
	name string, sections panel.Sections, q nuisance.Prediction,
) (estimators.Estimate, error) {
	g := c.assignment
	p := panel.SectionPredictions{G: g.G, Q: [4][]float64(q.Values)}
	estimate, counted := sections.AIPTW, c.study.Folds.Count == 1 && q.Correction != nil && g.Correction != nil
	switch name {
	case "outcome":
		estimate, counted = sections.Outcome, q.Correction != nil
	case "iptw":
		estimate, counted = sections.IPTW, g.Correction != nil
	case "hajek":
		estimate, counted = sections.Hajek, g.Correction != nil
	}
	if counted {
		p.Correction = func(d panel.SectionPredictions) (_ estimators.Estimate, err error) {
			var throughQ, throughG []float64
			if d.Q[0] != nil {
				throughQ, err = q.Correction(d.Q[:])
			}
			if d.G != nil && err == nil {
				throughG, err = arms.ThroughPropensity(g, d.G, nil)
			}
			return estimators.New(0, nil, num.Added(throughQ, throughG)), err
		}
	}
	return estimate(p)
}

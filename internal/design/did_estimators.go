package design

import (
	"context"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/did/panel"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
)

// A cellFit applies the named estimator to the k-th outcome, over some of a cell's units.
type cellFit func(k int, estimator string, sample estimators.Sample) (estimators.Estimate, error)

// fitCell fits what the estimators need in the study of one cell.
func (a *Analysis) fitCell(ctx context.Context, f Fitter, cohort string, after []float64) (cellFit, error) {
	s := a.Study
	var fitted []nuisance.Prediction
	var g Assignment
	if s.needsFits() {
		requests := s.propensityModels(TreatmentRole, s.Treatment)
		for _, o := range s.Outcomes {
			requests = append(requests, s.cellModel(o.Y, after))
		}
		for k := range requests {
			requests[k].Label += " for " + cohort
		}
		var err error
		if fitted, err = a.fit(ctx, f, requests...); err != nil {
			return nil, err
		}
		propensity, err := a.calibrate(ctx, f, requests[:1], fitted[:1])
		if err != nil {
			return nil, err
		}
		quiet := Analysis{Study: s} // Clipping is noted once for all the cells.
		g, fitted = s.assignment(s.Treatment, 1, estimators.ATT, propensity), fitted[1:]
		if err := quiet.accept(g); err != nil {
			return nil, err
		}
		a.Assignments = []Assignment{g}
		a.Assignments[0].correct = nil // It would keep the cell's data alive.
	}
	return func(k int, estimator string, sample estimators.Sample) (estimators.Estimate, error) {
		var q nuisance.Prediction
		if fitted != nil {
			q = fitted[k]
		}
		if after != nil {
			return s.compareSections(estimator, panel.Sections{Sample: sample, After: after}, g, q)
		}
		return s.compareChanges(estimator, sample, g, q)
	}, nil
}

// cellModel asks for the controls' change or, in cross-sections, for each group's level in each period.
func (s Study) cellModel(y *table.Column, after []float64) request {
	r, treated := s.model(OutcomeRole, y), s.Treatment.Column.Values()
	if after == nil {
		r.Train = num.Where(len(treated), func(i int) bool { return treated[i] == 0 })
	} else {
		r.Arm, r.Arms = table.Numbers("group and period", num.Map(len(treated), func(i int) float64 { return 2*after[i] + treated[i] })), 4
	}
	return r
}

func (s Study) compareChanges(name string, sample estimators.Sample, g Assignment, q nuisance.Prediction) (estimators.Estimate, error) {
	if name == difference {
		effect, err := estimators.Difference(sample, false)
		return effect.Estimate, err
	}
	c := comparison{study: s, assignment: g, sample: sample, q0: q.Values[0]}
	if q.Correction != nil {
		c.correctQ = func(dQ0, _ []float64) ([]float64, error) { return q.Correction([][]float64{dQ0}) }
	}
	if o := c.options(); name == "aiptw" && sample.Units == nil && !o.VarianceFloor {
		return panel.DoublyRobust(sample, c.predictions(s.Folds.Count == 1 && q.Correction != nil && g.correct != nil), o.Normalize)
	}
	estimator, _ := armEstimatorNamed(name)
	effect, err := estimator.estimate(c)
	return effect.Estimate, err
}

func (s Study) compareSections(name string, sections panel.Sections, g Assignment, q nuisance.Prediction) (estimators.Estimate, error) {
	if name == difference {
		return sections.Difference()
	}
	p := panel.SectionPredictions{G: g.G, Q: [4][]float64(q.Values)}
	estimate, counted := sections.AIPTW, s.Folds.Count == 1 && q.Correction != nil && g.correct != nil
	switch name {
	case "outcome":
		estimate, counted = sections.Outcome, q.Correction != nil
	case "iptw":
		estimate, counted = sections.IPTW, g.correct != nil
	case "hajek":
		estimate, counted = sections.Hajek, g.correct != nil
	}
	if counted {
		p.Correction = func(d panel.SectionPredictions) (_ estimators.Estimate, err error) {
			var throughQ, throughG []float64
			if d.Q[0] != nil {
				throughQ, err = q.Correction(d.Q[:])
			}
			if d.G != nil && err == nil {
				throughG, err = g.correct(unclipped(d.G, g.G, g.Raw), nil)
			}
			return estimators.New(0, nil, added(throughQ, throughG)), err
		}
	}
	return estimate(p)
}

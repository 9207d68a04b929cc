package iv

import (
	"context"
	"math"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/iv/instrument"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// A slopeFit holds what the covariates leave unexplained of the outcomes, the treatment and the instruments.
type slopeFit struct {
	study    study.Study
	outcomes [][]float64
	uptake   []float64
	z        [][]float64
	// residuals explains further columns in the same way. It is nil where the predictions were supplied.
	residuals func(ctx context.Context, role study.Role, columns []*table.Column) ([][]float64, error)
	// within, if not nil, fits a group of units apart from the rest.
	within func(group []int32) withinFit
}

func residualsOf(columns []*table.Column, fitted []nuisance.Prediction) [][]float64 {
	return num.Map(len(columns), func(j int) []float64 {
		values, predicted := columns[j].Values(), fitted[j].Values[0]
		return num.Map(len(values), func(i int) float64 { return values[i] - predicted[i] })
	})
}

// slopeColumns lists the outcomes, the treatment and the instruments.
func slopeColumns(s study.Study) []*table.Column {
	columns := num.Map(len(s.Outcomes), func(k int) *table.Column { return s.Outcomes[k].Y })
	columns = append(columns, s.Treatment.Column)
	for _, z := range instrumentsOf(s).coded {
		columns = append(columns, z.Column)
	}
	return columns
}

// fitPartial takes the covariates out by the study's learners, given the instruments' predictions.
func fitPartial(ctx context.Context, f study.Fitter, a *study.Analysis, ofZ []nuisance.Prediction) (fit, error) {
	s := a.Study
	requests := append(s.OutcomeModels(), s.SlopeModel(study.TreatmentRole, s.Treatment.Column))
	if len(s.Absorbed) > 0 {
		ofZ = nil
		for _, z := range instrumentsOf(s).coded {
			requests = append(requests, s.SlopeModel(instrumentRole, z.Column))
		}
	}
	fitted, err := a.Fit(ctx, f, requests...)
	if err != nil {
		return nil, err
	}
	a.Keep("expected_treatment", fitted[len(s.Outcomes)].Values[0])
	for k, o := range s.Outcomes {
		a.Keep(s.PerOutcome("q", o.Name), fitted[k].Values[0])
	}
	p, err := newSlopeFit(s, residualsOf(slopeColumns(s), append(fitted, ofZ...)))
	if s.Supplied(study.TreatmentRole, instrumentRole) {
		return p, err
	}
	quick := a.Quick()
	p.residuals = func(ctx context.Context, role study.Role, columns []*table.Column) ([][]float64, error) {
		models := num.Map(len(columns), func(j int) nuisance.Model { return quick.SlopeModel(role, columns[j]).Model })
		fitted, err := f.Fit(ctx, s.Folds, models...)
		if err != nil {
			return nil, err
		}
		return residualsOf(columns, fitted), nil
	}
	return p, err
}

// fitTwoStage takes the covariates out by least squares in sample, whatever the study's learners and folds.
func fitTwoStage(ctx context.Context, f study.Fitter, a *study.Analysis) (fit, error) {
	s := a.Study
	if s.LeastSquares {
		return fitFixed(ctx, a)
	}
	leastSquares := func(ctx context.Context, _ study.Role, columns []*table.Column) ([][]float64, error) {
		columns = num.Map(len(columns), func(j int) *table.Column { return notBinary(columns[j]) })
		models := num.Map(len(columns), func(j int) nuisance.Model {
			linear := spec.Learner{Kind: "linear"}
			return nuisance.Model{
				Label: "two-stage least squares", X: s.X, Y: columns[j], W: s.Weights, Learner: linear,
				Absorb: s.Absorbed,
			}
		})
		fitted, err := f.Fit(ctx, nuisance.Folds{Of: make([]int32, s.Len()), Count: 1}, models...)
		if err != nil {
			return nil, err
		}
		a.AddNotes(fitted[0].Notes)
		return residualsOf(columns, fitted), nil
	}
	residuals, err := leastSquares(ctx, "", slopeColumns(s))
	if err != nil {
		return nil, err
	}
	p, err := newSlopeFit(s, residuals)
	p.residuals = leastSquares
	return p, err
}

// notBinary moves a column off 0 and 1, so that it is fitted by least squares and not by logistic regression.
func notBinary(c *table.Column) *table.Column {
	if c.Kind() != table.Binary {
		return c
	}
	return table.Numbers(c.Name(), num.Map(c.Len(), func(i int) float64 { return c.Values()[i] - 0.5 }))
}

// newSlopeFit takes the residuals of slopeColumns, and refuses those that leave nothing to work with.
func newSlopeFit(s study.Study, residuals [][]float64) (slopeFit, error) {
	n := len(s.Outcomes)
	p := slopeFit{study: s, outcomes: residuals[:n], uptake: residuals[n], z: residuals[n+1:]}
	for j, c := range slopeColumns(s)[n:] {
		if s.Explained(c, func(i int) float64 { return residuals[n+j][i] }) {
			return p, fault.New("the covariates fix %q exactly, so its effect cannot be told from theirs", c.Name()).
				In("covariates").Try("remove any covariate that it is computed from, or that it never varies within")
		}
	}
	if redundant := p.of(0, nil).Redundant(); len(redundant) > 0 {
		name := instrumentsOf(s).coded[redundant[0]].Column.Name()
		return p, fault.New("the instrument %q adds nothing to the other instruments and the covariates", name).
			In("instrument").Try("remove it")
	}
	return p, nil
}

func (p slopeFit) of(k int, units []int32) instrument.Residuals {
	s := p.study
	if p.within != nil {
		return p.within(units).of(s, k)
	}
	return instrument.Residuals{
		Y: s.Recentred(units, p.outcomes[k]), A: s.Recentred(units, p.uptake),
		Z: num.Map(len(p.z), func(j int) []float64 { return s.Recentred(units, p.z[j]) }),
		W: s.Weights.Values(), Units: units, Widen: s.Widener(units),
	}
}

func (p slopeFit) effect(e *study.Effect, k int, g study.Group) (err error) {
	units := g.Units
	r := p.of(k, units)
	if instrumentsOf(p.study).reducedForm {
		r.A = r.Z[0]
	}
	e.Estimate, err = r.Slope()
	e.Sides = p.sides(k, units, r)
	if e.Estimator == twoStage {
		e.Basis = estimators.Sandwich
	}
	if r.Units != nil {
		e.N = len(r.Units)
	}
	return err
}

// sides says what a slope rests on: a binary instrument's arms, or else the units in which the instruments vary.
func (p slopeFit) sides(k int, units []int32, r instrument.Residuals) *infer.Sides {
	s, z := p.study, instrumentsOf(p.study)
	if len(s.Fixed) > 0 {
		return s.SlopeSides(r.Units, r.Z...)
	}
	if len(z.coded) > 1 || z.coded[0].Arms == nil {
		return s.SlopeSides(units, p.z...)
	}
	weights := num.Map(s.Len(), func(i int) float64 { return num.Weight(r.W, i) * math.Abs(p.z[0][i]) })
	sides := s.Outcomes[k].Sides(z.coded[0].Column.Values(), weights)
	sides.Units = units
	if !z.reducedForm {
		sides.Uptake = s.Treatment.Column.Values()
	}
	return &sides
}

func (p slopeFit) firstStage(g study.Group) (infer.Family, float64) {
	r := p.of(0, g.Units)
	stage := p.study.Family(r.FirstStage()...)
	return stage, r.EffectiveF(stage)
}

func (p slopeFit) moments(k int) instrument.Moments {
	outcome, treatment := p.of(k, nil).Moments()
	return instrument.NewMoments(outcome, treatment, p.study.Sampling())
}

// explain tests for overidentification, and draws the curve of a dose.
func (p slopeFit) explain(ctx context.Context, a *study.Analysis, first *firstStage) error {
	s := p.study
	if len(p.z) > 1 {
		first.overidentification = num.Map(len(s.Outcomes), func(k int) infer.Test {
			return p.of(k, nil).Overidentification(a.Effects[k*len(s.Spec.Estimators)].Value, s.Sampling())
		})
	}
	if s.Treatment.Arms != nil || study.FewValues(s.Treatment.Column, 2) {
		return nil
	}
	blocks, err := p.curves(ctx)
	section := result.Section{ID: "dose-response", Title: "The effect at each dose", Blocks: blocks}
	a.Sections = append(a.Sections, section)
	return err
}

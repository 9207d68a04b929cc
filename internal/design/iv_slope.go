package design

import (
	"context"
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/iv/instrument"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// A slopeFit holds what the covariates leave unexplained of the outcomes, the treatment and the instruments.
type slopeFit struct {
	study    Study
	outcomes [][]float64
	uptake   []float64
	z        [][]float64
	// residuals explains further columns in the same way. It is nil where the predictions were supplied.
	residuals func(ctx context.Context, f Fitter, role Role, columns []*table.Column) ([][]float64, error)
}

func residualsOf(columns []*table.Column, fitted []nuisance.Prediction) [][]float64 {
	return num.Map(len(columns), func(j int) []float64 {
		return num.Map(columns[j].Len(), func(i int) float64 { return columns[j].Values()[i] - fitted[j].Values[0][i] })
	})
}

// slopeColumns lists the outcomes, the treatment and the instruments.
func (s Study) slopeColumns() []*table.Column {
	return slices.Concat(s.outcomeValues(), []*table.Column{s.Treatment.Column}, num.Map(len(s.Instruments), func(j int) *table.Column { return s.Instruments[j].Column }))
}

func (a *Analysis) fitPartialIV(ctx context.Context, f Fitter, instruments []nuisance.Prediction) (ivFit, error) {
	s, n := a.Study, len(a.Study.Outcomes)
	requests := num.Map(n, func(k int) request { return s.model(OutcomeRole, s.Outcomes[k].Y) })
	fitted, err := a.fit(ctx, f, append(requests, s.model(TreatmentRole, s.Treatment.Column))...)
	if err != nil {
		return nil, err
	}
	a.keep("expected_treatment", fitted[n].Values[0])
	for k, o := range s.Outcomes {
		a.keep(suffixed("q", o.Name, n > 1), fitted[k].Values[0])
	}
	fit, err := newSlopeFit(s, residualsOf(s.slopeColumns(), append(fitted, instruments...)))
	if quick := a.Quick(); !s.Supplied(TreatmentRole, InstrumentRole) {
		fit.residuals = func(ctx context.Context, f Fitter, role Role, columns []*table.Column) ([][]float64, error) {
			fitted, err := f.Fit(ctx, s.Folds, num.Map(len(columns), func(j int) nuisance.Model { return quick.model(role, columns[j]).Model })...)
			if err != nil {
				return nil, err
			}
			return residualsOf(columns, fitted), nil
		}
	}
	return fit, err
}

// fitTwoStage takes the covariates out by least squares in sample, whatever the study's learners and folds.
func (a *Analysis) fitTwoStage(ctx context.Context, f Fitter) (ivFit, error) {
	s := a.Study
	leastSquares := func(ctx context.Context, f Fitter, _ Role, columns []*table.Column) ([][]float64, error) {
		columns = num.Map(len(columns), func(j int) *table.Column {
			c := columns[j]
			if c.Kind() != table.Binary {
				return c
			}
			// Moved off 0 and 1, it is fitted by least squares and not by logistic regression.
			return table.Numbers(c.Name(), num.Map(c.Len(), func(i int) float64 { return c.Values()[i] - 0.5 }))
		})
		fitted, err := f.Fit(ctx, nuisance.Folds{Of: make([]int32, s.Len()), Count: 1}, num.Map(len(columns), func(j int) nuisance.Model {
			return nuisance.Model{Label: "two-stage least squares", X: s.X, Y: columns[j], W: s.Weights, Learner: spec.Learner{Kind: "linear"}}
		})...)
		if err != nil {
			return nil, err
		}
		for _, note := range fitted[0].Notes {
			a.note(note)
		}
		return residualsOf(columns, fitted), nil
	}
	residuals, err := leastSquares(ctx, f, "", s.slopeColumns())
	if err != nil {
		return nil, err
	}
	fit, err := newSlopeFit(s, residuals)
	fit.residuals = leastSquares
	return fit, err
}

// newSlopeFit takes the residuals of slopeColumns, and refuses those that leave nothing to work with.
func newSlopeFit(s Study, residuals [][]float64) (slopeFit, error) {
	n, w := len(s.Outcomes), s.Weights.Values()
	fit := slopeFit{study: s, outcomes: residuals[:n], uptake: residuals[n], z: residuals[n+1:]}
	for j, c := range s.slopeColumns()[n:] {
		if left := residuals[n+j]; num.MeanOf(len(left), w, func(i int) float64 { return left[i] * left[i] }) <= 1e-12*num.Variance(c.Values(), w) {
			return fit, fault.New("the covariates fix %q exactly, so its effect cannot be told from theirs", c.Name()).In("covariates").
				Try("remove any covariate that it is computed from, or that it never varies within")
		}
	}
	if redundant := fit.of(0, nil).Redundant(); len(redundant) > 0 {
		return fit, fault.New("the instrument %q adds nothing to the other instruments and the covariates", s.Instruments[redundant[0]].Column.Name()).In("instrument").Try("remove it")
	}
	return fit, nil
}

func (p slopeFit) of(k int, units []int32) instrument.Residuals {
	return instrument.Residuals{Y: p.outcomes[k], A: p.uptake, Z: p.z, W: p.study.Weights.Values(), Units: units}
}

func (p slopeFit) effect(e *Effect, k int, units []int32) (err error) {
	r := p.of(k, units)
	if p.study.reducedForm {
		r.A = r.Z[0]
	}
	e.Estimate, err = r.Slope()
	if e.Estimator == twoStage {
		e.Basis = estimators.Sandwich
	}
	return err
}

func (p slopeFit) firstStage(units []int32) (infer.Family, float64) {
	r := p.of(0, units)
	stage := infer.NewFamily(r.FirstStage(), p.study.Clusters)
	return stage, r.EffectiveF(stage)
}

func (p slopeFit) moments(k int) instrument.Moments {
	outcome, treatment := p.of(k, nil).Moments()
	return instrument.NewMoments(outcome, treatment, p.study.Clusters)
}

// explain tests any spare instruments, and draws the curve of a dose.
func (p slopeFit) explain(ctx context.Context, f Fitter, a *Analysis) error {
	s := p.study
	for k := 0; len(p.z) > 1 && k < len(s.Outcomes); k++ {
		slope := a.Effects[k*len(s.Spec.Estimators)].Value
		a.FirstStage.Spare = append(a.FirstStage.Spare, p.of(k, nil).Overidentification(slope, s.Clusters))
	}
	if s.Treatment.Arms != nil || fewValues(s.Treatment.Column, 2) {
		return nil
	}
	blocks, err := p.curves(ctx, f)
	a.Sections = append(a.Sections, result.Section{ID: "dose-response", Title: "The effect at each dose", Blocks: blocks})
	return err
}

// bends returns the residuals of the curved terms of c's spline.
func (p slopeFit) bends(ctx context.Context, f Fitter, role Role, c *table.Column, basis instrument.Spline) ([][]float64, error) {
	if basis.Terms() == 1 {
		return nil, nil
	}
	return p.residuals(ctx, f, role, num.Map(basis.Terms()-1, func(term int) *table.Column {
		return table.Numbers(c.Name()+" spline", num.Map(c.Len(), func(i int) float64 { return basis.At(term+1, c.Values()[i]) }))
	}))
}

func (p slopeFit) curves(ctx context.Context, f Fitter) ([]result.Block, error) {
	const doseTerms, instrumentTerms, allTerms, fewestRows = 4, 6, 12, 200
	s, dose := p.study, p.study.Treatment.Column
	none := func(why string) []result.Block { return []result.Block{{Text: "No curve is drawn: " + why + "."}} }
	if p.residuals == nil {
		return none("it needs further fits, and the predictions were supplied as columns"), nil
	} else if s.Len() < fewestRows {
		return none(fmt.Sprintf("it needs at least %d rows", fewestRows)), nil
	}
	z := slices.Clone(p.z)
	for _, column := range s.Instruments {
		more, err := p.bends(ctx, f, InstrumentRole, column.Column, instrument.NewSpline(column.Column.Values(), min(instrumentTerms, allTerms/len(p.z))))
		if z = append(z, more...); err != nil {
			return nil, err
		}
	}
	straight := none("these instruments can tell only an average slope. A curve needs an instrument with many values, or several instruments, and a treatment with many values")
	if len(z) < 2 {
		return straight, nil
	}
	basis := instrument.NewSpline(dose.Values(), min(doseTerms, len(z)))
	terms, err := p.bends(ctx, f, TreatmentRole, dose, basis)
	if err != nil {
		return nil, err
	}
	var blocks []result.Block
	for k, o := range s.Outcomes {
		r := p.of(k, nil)
		r.Z = z
		curve, ok := r.Curve(basis, slices.Concat([][]float64{p.uptake}, terms))
		if !ok {
			return straight, nil
		}
		if k == 0 {
			blocks = append(blocks, result.Block{Text: describeCurve(s, curve)})
		}
		blocks = append(blocks, curveBlocks(s, o.Name, curve)...)
	}
	return blocks, nil
}

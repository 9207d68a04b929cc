package iv

import (
	"context"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/iv/instrument"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/regress"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A withinFit holds what the covariates and fixed effects leave of slopeColumns, in one group.
type withinFit struct {
	group     []int32
	model     *regress.Model
	residuals [][]float64
	factor    float64 // on the influence, for the coefficients fitted
}

func fitWithin(ctx context.Context, s study.Study, group []int32, columns []*table.Column) (w withinFit, err error) {
	w.group, w.model = group, regress.New(s, group)
	values := num.Map(len(columns), func(j int) []float64 { return columns[j].Values() })
	w.residuals, w.factor, err = w.model.Residuals(ctx, values...)
	return w, err
}

// fitFixed is fitTwoStage with fixed effects or a second way of clustering. As
// for `regression`, each group has a fit of its own, and the variance allows for the coefficients.
func fitFixed(ctx context.Context, a *study.Analysis) (fit, error) {
	s, columns := a.Study, slopeColumns(a.Study)
	whole, err := fitWithin(ctx, s, nil, columns)
	if err != nil {
		return nil, err
	}
	whole.model.NoteSingletons(a)
	role := "treatment"
	for j := len(s.Outcomes); j < len(columns); j++ {
		if s.Explained(columns[j], func(i int) float64 { return whole.residuals[j][i] }) {
			return nil, whole.model.Absorbed(ctx, role, columns[j].Name(), columns[j].Values())
		}
		role = "instrument"
	}
	p, err := newSlopeFit(s, whole.residuals)
	p.residuals = func(ctx context.Context, _ study.Role, columns []*table.Column) ([][]float64, error) {
		w, err := fitWithin(ctx, s, nil, columns)
		return w.residuals, err
	}
	latest := whole // Groups are asked for one at a time.
	p.within = func(group []int32) withinFit {
		if group == nil {
			return whole
		}
		if !slices.Equal(group, latest.group) {
			var err error
			if latest, err = fitWithin(ctx, s, group, columns); err != nil { // Nothing is left, so there is no slope.
				latest.residuals = slices.Repeat([][]float64{make([]float64, s.Len())}, len(columns))
			}
		}
		return latest
	}
	return p, err
}

// of returns the residuals for the k-th outcome.
func (w withinFit) of(s study.Study, k int) instrument.Residuals {
	n := len(s.Outcomes)
	return instrument.Residuals{
		Y: w.residuals[k], A: w.residuals[n], Z: w.residuals[n+1:], W: s.Weights.Values(), Units: w.model.Units,
		Widen: func(e estimators.Estimate) estimators.Estimate { return study.Stretch(e, w.factor) },
	}
}

// beside sets plain least squares and the reduced form beside two-stage least squares.
func (p slopeFit) beside() result.Section {
	const mostInstruments = 10
	s, z := p.study, instrumentsOf(p.study).coded
	t := &result.Table{Columns: []string{"Outcome", "Regression", "Coefficient", "Standard error"}}
	for k, o := range s.Outcomes {
		add := func(name string, e estimators.Estimate) {
			row := study.Row(name, e.Value, s.Infer(e).StdError)
			t.Rows = append(t.Rows, slices.Insert(row, 0, result.Text(o.Name)))
		}
		r := p.of(k, nil)
		if slope, err := r.Slope(); err == nil {
			add("two-stage least squares, on "+s.Spec.Treatment, slope)
		}
		add("least squares, on "+s.Spec.Treatment, r.LeastSquares())
		for j, e := range r.ReducedForm()[:min(len(z), mostInstruments)] {
			add("reduced form, on "+z[j].Column.Name(), e)
		}
	}
	const text = "Least squares uses all of the treatment's variation, confounded or not. The reduced form is the " +
		"instrument's own effect on the outcome: if that is not clear, neither is the treatment's. " +
		"All have the same covariates."
	return result.Section{
		ID: "least-squares", Title: "Beside least squares", Blocks: []result.Block{{Text: text}, {Table: t}},
	}
}

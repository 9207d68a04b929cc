package mediation

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// sensitivity asks how much hidden confounding of the mediator and the outcome would remove the indirect effect.
// Its value is the least correlation between their unexplained parts that would, over the outcomes with a clear one.
//
// In the linear model of Imai, Keele and Yamamoto (2010), a correlation ρ biases the indirect effect by
// D·σ·ρ/√(1−ρ²). D is the treatment's shift of the mediator in its residual standard deviations, and σ the outcome's
// residual standard deviation given the mediator. With several columns D is the Mahalanobis length of the shift,
// which makes ρ the multiple correlation in the worst direction.
func sensitivity(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	s := in.Study
	if s.Spec.Sensitivity.Off {
		return study.Skipped("The sensitivity analysis is turned off."), nil
	}
	c := indirectOf(s)
	shift, steps, err := shiftOfMediator(ctx, in, c.to.treatment)
	if err != nil {
		return study.Verdict{}, err
	}
	m := num.Listed(study.Mediators(s.Spec))
	text := fmt.Sprintf("Something unmeasured may drive both %s and the outcome, even in an experiment. "+
		"Its strength is the correlation that it leaves between their parts that the treatment and the covariates "+
		"do not explain. The analysis takes it to act linearly, and in the direction that does most harm.", m)
	section := result.Section{
		ID: "sensitivity", Title: "Hidden confounding of the mediator",
		Blocks: []result.Block{{Text: text}, {Table: steps}},
	}
	v := study.Skipped("No indirect effect on an outcome column is clear of zero, so there is none to explain away.")
	entries := slices.Clone(in.Result.Mediation)
	for k, o := range s.Outcomes {
		if o.Denominator != nil {
			continue
		}
		effect := in.Intervals[find(in.Findings, o.Name, c.estimand)]
		reach := shift * in.Evidence.(fits).noise(s, o.Y, c.to.treatment)
		toZero, toDoubt := correlationFor(effect.Estimate, reach), 0.0
		if effect.Low*effect.High > 0 {
			toDoubt = correlationFor(min(math.Abs(effect.Low), math.Abs(effect.High)), reach)
		}
		entries[k].Correlation, entries[k].CorrelationInterval = new(result.Number(toZero)), new(result.Number(toDoubt))
		section.Blocks = append(section.Blocks, result.Block{Figure: biasFigure(s, o, effect, reach)})
		if toDoubt > 0 && (v.Status == result.Skipped || toZero < float64(v.Value)) {
			message := fmt.Sprintf("A hidden cause of both %s and %s would remove the indirect effect if it left a "+
				"correlation of %.2f between them, as one does that explains %.0f%% of what is unexplained in each. "+
				"At %.2f the interval would reach zero.", m, o.Name, toZero, 100*toZero, toDoubt)
			v = l.Judge(toZero, message, "So weak a cause is likely to exist. "+
				"Add covariates, above all earlier values of the mediator and the outcome.")
		}
	}
	v.Sections = []result.Section{section}
	v.Revise = func(r *result.Result) { r.Mediation = entries }
	return v, nil
}

// correlationFor solves reach·ρ/√(1−ρ²) = |bias|.
func correlationFor(bias, reach float64) float64 { return math.Abs(bias) / math.Hypot(bias, reach) }

// noise returns the standard deviation of what the mediator and the covariates leave of y in an arm.
func (f fits) noise(s study.Study, y *table.Column, arm int) float64 {
	values, mu := y.Values(), f.outcomes[y].given[arm]
	return math.Sqrt(num.MeanOf(len(values), f.standing(s, arm), func(i int) float64 {
		return (values[i] - mu[i]) * (values[i] - mu[i])
	}))
}

// standing returns the weights with which an arm's rows stand for everyone.
func (f fits) standing(s study.Study, arm int) []float64 {
	w := s.Weights.Values()
	return num.Map(s.Len(), func(i int) float64 { return num.Weight(w, i) * f.weights[arm][arm][i] })
}

// shiftOfMediator returns how far the treatment moves the mediator, measured
// by what the covariates leave of it in an arm, and a table of its columns' moves.
func shiftOfMediator(ctx context.Context, in study.Case, arm int) (float64, *result.Table, error) {
	s, f := in.Quick(), in.Evidence.(fits)
	requests, fitted, err := fitMediators(ctx, in.Fitter, s)
	if err != nil {
		return 0, nil, err
	}
	steps := &result.Table{
		Caption: "The first step of the path: what the treatment does to the mediator, given the covariates.",
		Columns: []string{"Mediator", "Mean under control", "Mean under treatment", "Change", "Std. error"},
	}
	n, w := len(requests), f.standing(s, arm)
	shift, covariance := make([]float64, n), make([]float64, n*n)
	for j, r := range requests {
		f.outcomes = map[*table.Column]outcomeFits{r.Y: {total: fitted[j].Values}}
		to, from := f.mean(s, robust, r.Y, world{1, 1}, nil), f.mean(s, robust, r.Y, world{0, 0}, nil)
		change := s.Infer(to.Minus(from))
		shift[j] = change.Estimate
		steps.Rows = append(steps.Rows, study.Row(r.Y.Name(), from.Value, to.Value, change.Estimate, change.StdError))
		left := func(k, i int) float64 { return requests[k].Y.Values()[i] - fitted[k].Values[arm][i] }
		for k := range j + 1 {
			covariance[j*n+k] = num.MeanOf(s.Len(), w, func(i int) float64 { return left(j, i) * left(k, i) })
		}
	}
	return math.Sqrt(num.Dot(shift, num.NewSolver(covariance, n).Solve(shift))), steps, nil
}

// biasFigure draws the indirect effect that is left as the correlation grows.
func biasFigure(s study.Study, o study.Outcome, effect estimators.Interval, reach float64) *result.Figure {
	const steps = 40
	axis, scale := axisOf("Indirect effect", o)
	widest := num.Clamp(1.5*correlationFor(effect.Estimate, reach), 0.3, 0.95)
	points := num.Map(steps+1, func(k int) result.Point {
		rho := widest * float64(k) / steps
		bias := math.Copysign(reach*rho/math.Sqrt(1-rho*rho), effect.Estimate)
		return study.Whiskered(rho, scale*(effect.Estimate-bias), scale*(effect.Low-bias), scale*(effect.High-bias))
	})
	return &result.Figure{
		Name:    s.PerOutcome("mediator-confounding", o.Name),
		Title:   "The indirect effect on " + o.Name + ", if confounded",
		Caption: "The ribbon is the interval, moved by the bias.", Layout: result.Plane,
		X: result.Axis{Label: "Correlation left by the hidden cause"}, Y: axis,
		Series: []result.Series{{Mark: result.Line, Points: points}},
	}
}

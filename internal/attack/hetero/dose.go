package hetero

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

const (
	curveSteps = 20 // the curve is drawn at every twentieth quantile of the dose, bar the ends
	minDoses   = 20 // distinct ones, below which a density means little
)

// addCurves estimates the mean outcome if every row had the same dose (Kennedy,
// Ma, McHugh and Small, 2017). With μ the outcome's regression and π the dose's
// density given the covariates, it smooths over the dose
//
//	(Y - μ(X,A)) · π(A)/π(A|X) + mean over x of μ(x,A)
//
// which is consistent if either μ or π is.
func (found *Findings) addCurves(ctx context.Context, f study.Fitter, a study.Analysis) error {
	if len(a.Doses) == 0 || a.Study.Treatment.Arms != nil {
		return nil
	}
	s, dose := a.Study, a.Study.Treatment.Column
	sorted := slices.Sorted(slices.Values(dose.Values()))
	quantile := func(k int) float64 { return num.Quantile(sorted, float64(k)/curveSteps) }
	knots := slices.Compact(num.Map(curveSteps+1, quantile))
	if reason := whyNoCurve(s, sorted, knots); reason != "" {
		found.Notes = append(found.Notes, "No dose-response curve is drawn: "+reason+".")
		return nil
	}
	surprise := num.Map(s.Len(), func(i int) float64 { return dose.Values()[i] - a.Doses[0].ExpectedDose[i] })
	models := []nuisance.Model{{
		Label: fmt.Sprintf("model of the spread of %q", dose.Name()),
		X:     s.X, W: s.Weights,
		Learner: standIn(a.Refit.Treatment, s.Spec.Learners.Treatment),
		Y:       table.Numbers("spread", num.Map(s.Len(), func(i int) float64 { return math.Abs(surprise[i]) })),
	}}
	for _, d := range a.Doses {
		at := num.Map(len(knots), func(k int) map[string]float64 {
			return map[string]float64{dose.Name(): knots[k]}
		})
		models = append(models, nuisance.Model{
			Label: fmt.Sprintf("model of %q by dose", d.Name),
			X:     append(slices.Clip(s.X), dose), Y: d.Y, W: s.Weights, Learner: s.Spec.Learners.Outcome,
			At: at, Absorb: s.Absorbed, LeastSquares: true,
		})
	}
	fitted, err := f.Fit(ctx, s.Folds, models...)
	if err != nil {
		return err
	}
	c := curve{study: s, dose: dose.Values(), knots: knots}
	c.ratio, c.capped = densityRatios(c.dose, surprise, fitted[0].Values[0], s.Weights.Values())
	for k, d := range a.Doses {
		response := result.DoseResponse{Outcome: d.Name, Curve: c.estimate(d.Y.Values(), fitted[k+1].Values)}
		slope := a.Effects[slices.IndexFunc(a.Effects, func(e study.Effect) bool { return e.Outcome == d.Name })].Value
		found.DoseResponse = append(found.DoseResponse, response)
		meanOutcome := num.Mean(d.Y.Values(), s.Weights.Values())
		found.Sections = append(found.Sections, c.section(k, response, slope, meanOutcome))
	}
	return nil
}

func whyNoCurve(s study.Study, sorted, knots []float64) string {
	switch {
	case s.Supplied(study.OutcomeRole, study.TreatmentRole):
		return "it needs models of its own, and the study gives columns of predictions"
	case s.SmallLevels():
		return "the levels of " + s.AbsorbedNames() + " are too small to show more than a slope"
	case len(sorted) < minUnits:
		return fmt.Sprintf("it needs at least %d rows", minUnits)
	case len(slices.Compact(slices.Clone(sorted))) < minDoses || len(knots) < 5:
		return "the treatment has too few values, or mostly one"
	}
	return ""
}

func standIn(cheaper, own spec.Learner) spec.Learner {
	if cheaper.Kind != "" {
		return cheaper
	}
	return own
}

type curve struct {
	study       study.Study
	dose, knots []float64
	ratio       []float64 // π(A)/π(A|X)
	capped      int
}

// estimate returns the curve at the inner knots, from the outcome's predictions at every knot.
func (c curve) estimate(y []float64, mu [][]float64) []result.CurvePoint {
	n, w := len(y), c.study.Weights.Values()
	means := num.Map(len(mu), func(k int) float64 { return num.Mean(mu[k], w) })
	pseudo := num.Map(n, func(i int) float64 {
		k, t := locate(c.knots, c.dose[i])
		return (y[i]-(1-t)*mu[k][i]-t*mu[k+1][i])*c.ratio[i] + (1-t)*means[k] + t*means[k+1]
	})
	width, total := bandwidth(c.dose), float64(n)*num.MeanOf(n, nil, func(i int) float64 { return num.Weight(w, i) })
	var levels []result.CurvePoint
	for k := 1; k+1 < len(c.knots); k++ {
		value, influence := localQuadratic(c.dose, pseudo, w, c.knots[k], 1.5*width)
		for i := range influence { // The mean over x is estimated too.
			influence[i] += num.Weight(w, i) * (mu[k][i] - means[k]) / total
		}
		interval := c.study.Infer(estimators.New(value, nil, influence))
		levels = append(levels, result.CurvePoint{At: result.Number(c.knots[k]), Interval: infer.Reported(interval)})
	}
	return levels
}

func (c curve) section(k int, r result.DoseResponse, slope, meanOutcome float64) result.Section {
	id, name := "dose-response", c.study.Spec.Treatment
	if k > 0 {
		id = fmt.Sprint(id, "-", k+1)
	}
	first, last, meanDose := r.Curve[0], r.Curve[len(r.Curve)-1], num.Mean(c.dose, c.study.Weights.Values())
	drawn := result.Series{Name: "Doubly robust curve", Mark: result.Line}
	line := result.Series{Name: "The partial slope", Mark: result.Guide}
	for _, level := range r.Curve {
		drawn.Points = append(drawn.Points, point(level.At, level.Interval))
	}
	for _, at := range []result.Number{first.At, last.At} {
		height := meanOutcome + slope*(float64(at)-meanDose)
		line.Points = append(line.Points, result.Point{X: at, Y: result.Number(height)})
	}
	text := fmt.Sprintf("If every row had %s = %s, %s would average %s; at %s, it would average %s. "+
		"Where the curve bends away from the dashed line, one slope is a poor summary.",
		name, format(first.At), r.Outcome, format(first.Estimate), format(last.At), format(last.Estimate))
	if c.capped > 0 {
		text += fmt.Sprintf(" The weight was capped at %d in %s with a dose "+
			"that is very unlikely given the covariates; "+
			"near such doses the curve leans on the outcome's model.",
			maxRatio, num.Counted(c.capped, "row"))
	}
	figure := &result.Figure{
		Name: id, Title: "Dose-response curve", Layout: result.Plane, Series: []result.Series{drawn, line},
		X: result.Axis{Label: name}, Y: result.Axis{Label: "Mean " + r.Outcome + " if all had this dose"},
		Caption: "Drawn between the 5th and 95th percentiles of the dose. " +
			"The intervals are pointwise, and for the curve as smoothed, which rounds off any sharp corner.",
	}
	blocks := []result.Block{{Text: text}, {Figure: figure}}
	return result.Section{ID: id, Title: "Dose and response: " + r.Outcome, Blocks: blocks}
}

package discontinuity

import (
	"context"
	"fmt"
	"math"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/discontinuity/local"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// A variant is the robust estimate with other bandwidths, or without the nearest rows.
type variant struct {
	at   float64 // the main bandwidth, or the distance left out
	rows int
	estimators.Interval
	// move is the distance from the study's own estimate, in the standard errors of that difference.
	move float64
}

// stability asks whether the estimate depends on the bandwidth or on the nearest rows. Its value is the largest move.
// Wider bandwidths are shown and not judged, since the bias that they bring is why they were not chosen.
func stability(ctx context.Context, c study.Case, l study.Limits) (study.Verdict, error) {
	s := c.Study
	if s.Spec.Sensitivity.Off {
		return study.Skipped("The sensitivity analysis is turned off."), nil
	}
	section := result.Section{ID: "bandwidth", Title: "Other bandwidths", Blocks: []result.Block{{
		Text: "A narrower bandwidth has less bias and more noise, " +
			"so the estimate should move by no more than chance. " +
			"Nor should it depend on the rows nearest the cutoff, which are the likeliest to have chosen their side.",
	}}}
	most, message := -1.0, ""
	consider := func(v variant, outcome, how string) {
		if v.move > most {
			most = v.move
			message = fmt.Sprintf("%s, the effect on %s is %s, a move of %.1f times what chance would give.",
				how, outcome, num.Format(v.Estimate), v.move)
		}
	}
	for k, fit := range evidenceOf(c.Analysis).fits {
		name := s.Outcomes[k].Name
		widths, holes := otherBandwidths(s, fit), donuts(s, fit)
		for _, v := range widths {
			if v.at < fit.Main {
				consider(v, name, "With a bandwidth of "+num.Format(v.at))
			}
		}
		for _, v := range holes {
			consider(v, name, "Without the rows within "+num.Format(v.at)+" of the cutoff")
		}
		section.Blocks = append(section.Blocks, stabilityBlocks(s, name, fit, widths, holes)...)
		if ctx.Err() != nil {
			return study.Verdict{}, ctx.Err()
		}
	}
	if most < 0 {
		return study.Skipped("The window holds too few values to narrow it."), nil
	}
	v := l.Judge(most, message, "Look at the plot for heaps of rows or a sharp bend near the cutoff. "+
		"A bend calls for a narrower `bandwidth` or `degree: 2`.", section)
	if v.Status == result.Pass {
		v.Message = "Narrower bandwidths, and leaving out the nearest rows, " +
			"move the estimate no more than chance would."
	}
	return v, nil
}

func otherBandwidths(s study.Study, fit local.Fit) (all []variant) {
	base := effectOf(s, fit, true)
	for _, factor := range []float64{0.5, 0.75, 1, 1.25, 1.5, 2} {
		b := local.Bandwidths{Main: factor * fit.Main, Bias: factor * fit.Bias}
		if v, ok := vary(s, base, fit.Sample, b); ok {
			v.at = b.Main
			all = append(all, v)
		}
	}
	return all
}

// donuts leaves out growing shares of the bandwidth around the cutoff, wherever that loses more rows.
func donuts(s study.Study, fit local.Fit) (all []variant) {
	base, kept := effectOf(s, fit, true), rowsOf(fit)
	for _, share := range []float64{0.02, 0.05, 0.1} {
		sample, hole := fit.Sample, share*fit.Main
		for k, side := range sample.Sides {
			sample.Sides[k] = side.Beyond(hole)
		}
		if v, ok := vary(s, base, sample, fit.Bandwidths); ok && v.rows < kept {
			v.at, kept = hole, v.rows
			all = append(all, v)
		}
	}
	return all
}

func rowsOf(fit local.Fit) int { return fit.Window(local.Left).Len() + fit.Window(local.Right).Len() }

func vary(s study.Study, base local.Jump, sample local.Sample, b local.Bandwidths) (variant, bool) {
	fit, err := sample.Fit(b)
	if err != nil {
		return variant{}, false
	}
	j := effectOf(s, fit, true)
	v := variant{rows: rowsOf(fit), Interval: intervalOf(s, j)}
	// Few rows carry the difference between two like fits, so its error is held to a share of the estimate's own.
	const least = 0.5
	gap := s.Infer(j.Minus(base.Estimate))
	v.move = math.Abs(gap.Estimate) / max(gap.StdError, least*v.StdError)
	return v, num.Finite(v.move)
}

func stabilityBlocks(s study.Study, outcome string, fit local.Fit, widths, holes []variant) []result.Block {
	values := &result.Table{
		Caption: "The robust estimate of the effect on " + outcome + ". " +
			"The bias's bandwidth is scaled with the main one.",
		Columns: []string{"Bandwidth", "Left out, within", "Rows", "Effect", "Low", "High"},
	}
	series := result.Series{Mark: result.Dots}
	for _, v := range widths {
		series.Points = append(series.Points, study.Whiskered(v.at, v.Estimate, v.Low, v.High))
		values.Rows = append(values.Rows, study.Numbers(v.at, 0, float64(v.rows), v.Estimate, v.Low, v.High))
	}
	for _, v := range holes {
		values.Rows = append(values.Rows, study.Numbers(fit.Main, v.at, float64(v.rows), v.Estimate, v.Low, v.High))
	}
	figure := &result.Figure{
		Name: s.PerOutcome("bandwidths", outcome), Title: "The effect on " + outcome + " at each bandwidth",
		Caption: "The upright line marks the study's own bandwidth.", Layout: result.Plane,
		X:      result.Axis{Label: "Bandwidth", Guides: []result.Number{result.Number(fit.Main)}},
		Y:      result.Axis{Label: "Effect on " + outcome, Guides: []result.Number{0}},
		Series: []result.Series{series},
	}
	return []result.Block{{Figure: figure}, {Table: values}}
}

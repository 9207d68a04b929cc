package mediation

import (
	"context"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

const noSplit = "The study splits no effect into a direct and an indirect part."

var checks = []study.Check{
	{
		Name: "mediator_overlap", Limits: study.Limits{Warn: 0.02, Fail: 0.1}, Run: mediatorOverlap,
		Absent: noSplit,
	},
	{
		Name: "mediator_fit", Limits: study.Limits{Warn: 1, Fail: study.Never}, Run: mediatorFit,
		Absent: noSplit,
	},
	{Name: "sensitivity", Limits: study.Limits{Warn: 0.1, Fail: study.Never, Below: true}, Run: sensitivity},
}

// mediatorOverlap asks whether each value of the mediator occurs in both arms. Its value
// is the share of rows whose mediator and covariates leave next to no chance of an arm.
func mediatorOverlap(_ context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	const manyClipped = 0.25
	s, g := in.Study, in.Evidence.(fits).informed
	treated := num.Mean(g.A, nil)
	low, high := min(0.01, treated/10), 1-min(0.01, (1-treated)/10) // For a rare arm, 1% is ordinary.
	// A learner may stop short of 0 or 1 at a level that only one arm has.
	lonely := inOneArm(mediatorsOf(s), g.A)
	share := num.MeanOf(s.Len(), s.Weights.Values(), func(i int) float64 {
		return num.Indicator(g.Raw[i] < low || g.Raw[i] > high || lonely[i])
	})
	m := num.Listed(study.Mediators(s.Spec))
	message := "Each value of " + m + " occurs in both arms, among rows that are otherwise alike."
	if share > 0 {
		message = fmt.Sprintf("In %s of the rows, %s and the covariates all but give away the arm, "+
			"so the other arm has no like rows.", num.Percent(share), m)
	}
	const advice = "The split into direct and indirect rests on extrapolation; the total effect does not. " +
		"Check that the mediator is not a copy of the treatment, nor something that only one arm can have."
	v := l.Judge(share, message, advice, overlapSection(g, m))
	if clipped := float64(g.Clipped) / float64(s.Len()); clipped > manyClipped && v.Status == result.Pass {
		v.Status, v.Advice = result.Warn, advice
		v.Message = fmt.Sprintf("Given %s, the clip moved the chance of treatment in %s of the rows, "+
			"so the weights come as much from the clip as from the data.", m, num.Percent(clipped))
	}
	return v, nil
}

// inOneArm marks the rows at a level of a discrete mediator that the other arm never shows.
func inOneArm(mediators []*table.Column, arm []float64) []bool {
	const telling = 10 // Fewer rows may share an arm by chance.
	lonely := make([]bool, len(arm))
	for _, c := range mediators {
		if !study.FewValues(c, maxLevels) {
			continue
		}
		of, first := c.Groups()
		counts := make([][2]int, len(first))
		for i, level := range of {
			counts[level][int(arm[i])]++
		}
		for i, level := range of {
			lonely[i] = lonely[i] || counts[level][1-int(arm[i])] == 0 && counts[level][int(arm[i])] >= telling
		}
	}
	return lonely
}

func overlapSection(g study.Assignment, mediator string) result.Section {
	const bins = 25
	figure := &result.Figure{
		Name: "mediator-overlap", Title: "Propensities given " + mediator, Layout: result.Plane,
		Caption: "The arms should cover the same range. Propensities are shown before any clipping.",
		X: result.Axis{
			Label: "Chance of " + g.Name + " = " + g.Treated,
			Min:   new(result.Number(0)), Max: new(result.Number(1)), Percent: true,
		},
		Y: result.Axis{Label: "Share of the arm", Min: new(result.Number(0)), Percent: true},
	}
	var counts [2][bins]float64
	for i, arm := range g.A {
		counts[int(arm)][min(int(g.Raw[i]*bins), bins-1)]++
	}
	for arm, level := range slices.Backward([]string{g.Control, g.Treated}) {
		rows := num.Sum(counts[arm][:])
		bars := num.Map(bins, func(b int) result.Point {
			return result.Point{X: result.Number((float64(b) + 0.5) / bins), Y: result.Number(counts[arm][b] / rows)}
		})
		series := result.Series{Name: g.Name + " = " + level, Mark: result.Bars, Points: bars}
		figure.Series = append(figure.Series, series)
	}
	const text = "To split the effect, each arm's outcome must be known at the mediator's values in the other. " +
		"Where the mediator all but gives away a row's arm, it is not."
	blocks := []result.Block{{Text: text}, {Figure: figure}}
	return result.Section{ID: "mediator-overlap", Title: "Overlap of the mediator", Blocks: blocks}
}

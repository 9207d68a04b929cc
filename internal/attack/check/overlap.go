package check

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/pipeline/result"
)

// overlap asks whether every kind of row could have been in either arm. Its
// value is the share of rows that had next to no chance of an arm that the
// estimand needs for them.
func overlap(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	if len(in.Assignments) == 0 {
		return study.Skipped("There is no propensity to judge: the analysis compares no two arms."), nil
	}
	const introduction = "A row's propensity is its chance of treatment, given its covariates. " +
		"Where it is near 0 or 1, one arm has almost nobody like that row, " +
		"and the estimate rests on extrapolation or on a few heavy weights."
	section := result.Section{ID: "overlap", Title: "Overlap", Blocks: []result.Block{paragraph(introduction)}}
	var worst extremes
	var sizes [][]result.Value
	for k, g := range in.Assignments {
		if e := extremesOf(g, in.Study.Weights.Values()); k == 0 || e.share > worst.share {
			worst = e
		}
		sizes = append(sizes, armSizes(g, in.Study.Weights.Values())...)
		if k < mostFigures && !g.Known {
			section.Blocks = append(section.Blocks, propensityHistogram(g))
		}
	}
	section.Blocks = append(section.Blocks,
		tableBlock("Weighting leaves each arm as informative as this many equally weighted rows.",
			[]string{"Arm", "Rows", "Effective rows", "Heaviest row's share"}, sizes))

	advice := "Study the rows that could have gone either way, with " + in.Study.Narrowings(in.Assignments...) +
		", and check that no covariate is a result or a copy of the treatment."
	f := l.Judge(worst.share, worst.describe(), advice, section)
	if worst.impossible > 0 && f.Status == result.Pass {
		f.Status = result.Warn
		f.Advice = "Leave out the rows that could never be in one arm, with " + in.Study.Narrowings() + "."
	}
	judgeLacking(in, l, &f)
	return f, judgeClipping(ctx, in, &f)
}

// judgeLacking takes over the verdict where more rows are in absorbed levels that lack an arm.
func judgeLacking(in study.Case, l study.Limits, v *study.Verdict) {
	g := slices.MaxFunc(in.Assignments, func(a, b study.Assignment) int { return cmp.Compare(a.Lacking, b.Lacking) })
	if g.Lacking == 0 || in.Study.Primary().Slope {
		return
	}
	message := fmt.Sprintf("%s of the rows that the effect is for are in a level of %s that lacks an arm, "+
		"and are given the effect found in the other levels.", percent(g.Lacking), in.Study.AbsorbedNames())
	if g.Lacking <= max(study.ManyLacking, float64(v.Value)) {
		v.Message += " " + message
		return
	}
	advice := "Replace that covariate by broader groups, or keep only the levels that have both arms."
	if _, offered := in.Study.Design.Estimator(arms.Partial); offered && len(in.Assignments) == 1 {
		advice += " `estimators: [partial]` compares rows within levels only, and takes no `estimand`."
	}
	v.Check = l.Judge(g.Lacking, message, advice).Check
}

// extremes counts the rows of one assignment that had next to no chance of an arm.
type extremes struct {
	study.Assignment
	share, bound     float64
	rows, impossible int
}

func extremesOf(g study.Assignment, w []float64) extremes {
	// For a rare arm a chance of 1% is ordinary, so the bound is at most a tenth of the arm's share.
	const bound, impossible = 0.01, 1e-6
	lowest := func(arm float64) float64 {
		return min(bound, num.MeanOf(len(g.A), nil, func(i int) float64 { return num.Indicator(g.A[i] == arm) })/10)
	}
	treatedBound, controlBound := lowest(1), lowest(0)
	needsTreated, needsControl := study.Divisors(g.Estimand)
	needed := max(treatedBound*num.Indicator(needsTreated), controlBound*num.Indicator(needsControl))
	e := extremes{Assignment: g, bound: needed}
	e.share = num.MeanOf(len(g.A), w, func(i int) float64 {
		treated, control := g.Raw[i], 1-g.Raw[i]
		if g.Raw0 != nil {
			control = g.Raw0[i]
		}
		extreme := needsTreated && treated < treatedBound || needsControl && control < controlBound
		e.rows += int(num.Indicator(extreme))
		e.impossible += int(num.Indicator(needsTreated && treated < impossible || needsControl && control < impossible))
		return num.Indicator(extreme)
	})
	return e
}

func (e extremes) describe() string {
	var text string
	switch {
	case e.Known:
		return "Every row's chance of each arm is fixed by the design."
	case e.Estimand == estimators.ATO:
		text = "The estimand already gives little weight to rows with little chance of an arm."
	case e.rows == 0:
		text = fmt.Sprintf("Every row had some chance of each arm of %s that the comparison needs.", e.Name)
	default:
		text = fmt.Sprintf("%s (%s) had under a %s chance of an arm of %s that the comparison needs.",
			num.Counted(e.rows, "row"), percent(e.share), percent(e.bound), e.Name)
	}
	if e.impossible > 0 {
		text += fmt.Sprintf(" %s had no chance at all.", num.Count(e.impossible))
	}
	if e.Clipped > 0 {
		text += fmt.Sprintf(" Clipping moved the propensity of %s.", num.Counted(e.Clipped, "row"))
	}
	return text
}

func armSizes(g study.Assignment, w []float64) (rows [][]result.Value) {
	var arms [2]struct{ count, sum, squares, largest float64 }
	for i, weight := range g.Weights(w) {
		if g.A[i] >= 0 {
			a := &arms[int(g.A[i])]
			a.count++
			a.sum += weight
			a.squares += weight * weight
			a.largest = max(a.largest, weight)
		}
	}
	for arm, a := range slices.Backward(arms[:]) {
		rows = append(rows, []result.Value{
			result.Text(qualified(armName(g, float64(arm)), g.By)), result.Num(a.count),
			result.Num(math.Round(a.sum * a.sum / a.squares)), result.Text(percent(a.largest / a.sum)),
		})
	}
	return rows
}

func propensityHistogram(g study.Assignment) result.Block {
	const bins = 25
	figure := &result.Figure{
		Name: qualified("overlap", g.By), Title: qualified("Propensities by arm", g.By), Layout: result.Plane,
		Caption: "The arms should cover the same range. Propensities are shown before any clipping.",
		X:       result.Axis{Label: "Chance of " + armName(g, 1), Min: number(0), Max: number(1), Percent: true},
		Y:       result.Axis{Label: "Share of the arm", Min: number(0), Percent: true},
	}
	var arms [2][bins]float64
	for i, a := range g.A {
		if a >= 0 && num.Finite(g.Raw[i]) {
			arms[int(a)][min(int(g.Raw[i]*bins), bins-1)]++
		}
	}
	for _, arm := range []float64{1, 0} {
		counts := arms[int(arm)][:]
		total := num.Sum(counts)
		bars := num.Map(bins, func(b int) result.Point {
			return point("", (float64(b)+0.5)/bins, counts[b]/total)
		})
		figure.Series = append(figure.Series, result.Series{Name: armName(g, arm), Mark: result.Bars, Points: bars})
	}
	return result.Block{Figure: figure}
}

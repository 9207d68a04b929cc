package check

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/feature"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// balance asks whether weighting makes the arms alike, over all and within each `by` group.
func balance(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	overall, err := balanceOverall(ctx, in, l)
	if err != nil {
		return overall, err
	}
	inGroups, err := balanceInGroups(ctx, in, l)
	if inGroups.Advice != "" && overall.Status != result.Fail && inGroups.Status != overall.Status {
		overall.Check = inGroups.Check
	}
	return overall, err
}

// balanceOverall has for its value the largest gap between the arms' weighted means, in standard deviations.
// Each pair of arms has its limits raised to the gap that chance alone would leave in it,
// so that a small one is not blamed for being small, and does not excuse a large one.
func balanceOverall(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	if len(in.Assignments) == 0 || len(in.Study.X) == 0 {
		return study.Skipped("There are no covariates to balance between two arms."), nil
	}
	const introduction = "Weighting by the propensity should make the arms alike in every covariate. " +
		"A gap that remains has to be bridged by the outcome model alone."
	section := result.Section{ID: "balance", Title: "Balance", Blocks: []result.Block{paragraph(introduction)}}
	if in.Assignments[0].Known {
		section.Blocks[0] = paragraph("Random assignment should make the arms alike in every covariate.")
	}
	worst := study.Skipped("No covariate varies.")
	for k, g := range in.Assignments {
		arms := weigh(g, in.Study)
		x := covariatesOf(in.Study, g)
		byColumn := make([][]gap, len(x))
		if err := num.For(ctx, len(x), func(_ context.Context, j int) error {
			eachTerm(x[j], func(name string, values []float64) {
				byColumn[j] = append(byColumn[j], gapOf(arms, name, values))
			})
			return nil
		}); err != nil {
			return study.Verdict{}, err
		}
		undefined := func(g gap) bool { return !num.Finite(g.before + g.after) }
		gaps := slices.DeleteFunc(slices.Concat(byColumn...), undefined)
		if len(gaps) == 0 {
			continue
		}
		widest := slices.MaxFunc(gaps, func(a, b gap) int { return cmp.Compare(math.Abs(a.after), math.Abs(b.after)) })
		chance := num.Critical(1-0.02/float64(len(gaps)*len(in.Assignments)), 0) * noiseOf(arms, in.Study.Clusters)
		worst = graver(worst, judgeGap(in, g, widest, chance, l))
		if k < mostFigures {
			section.Blocks = append(section.Blocks, lovePlot(g, gaps))
		}
	}
	if worst.Status != result.Skipped && in.Assignments[0].Matched == nil { // Matching draws its own plot.
		worst.Sections = []result.Section{section}
	}
	return worst, nil
}

func covariatesOf(s study.Study, g study.Assignment) []*table.Column {
	if g.X != nil {
		return g.X
	}
	return s.X
}

func judgeGap(in study.Case, g study.Assignment, widest gap, chance float64, l study.Limits) study.Verdict {
	method, name, size := "weighting", qualified(widest.name, g.By), math.Abs(widest.after)
	advice := "Try a more flexible treatment learner, or study the rows that overlap, " +
		"with " + in.Study.Narrowings(in.Assignments...) + "."
	switch {
	case g.Matched != nil:
		method, advice = "matching", "Set a `caliper`, match exactly on that covariate, or turn on `bias_correction`."
	case g.Known:
		advice = "Check how the arms were assigned and recorded, and whether that covariate was measured beforehand."
	case clippedShare(in.Assignments) > manyClipped:
		advice = clipAdvice(in)
	}
	message := fmt.Sprintf("After %s, the arms differ most in %s, by %.2f standard deviations (%.2f before).",
		method, name, size, math.Abs(widest.before))
	if g.Known {
		message = fmt.Sprintf("The arms differ most in %s, by %.2f standard deviations.", name, size)
	}
	if size > l.Warn && size <= chance {
		message += " Chance alone would leave that much in a sample of this size."
	}
	return l.AtLeast(chance, 2*chance).Judge(size, message, advice)
}

// A gap is the difference between the arms' means of one covariate or level, in standard deviations.
type gap struct {
	name          string
	before, after float64
}

// noiseOf returns the standard error of a gap after weighting.
// It takes a cluster as one row, since a covariate may be the same throughout one.
func noiseOf(arms []weighedArm, clusters []int32) float64 {
	variance := 0.0
	for _, arm := range arms {
		after := arm.masses[1]
		if clusters != nil {
			totals := make([]float64, slices.Max(clusters)+1)
			for k, i := range arm.rows {
				totals[clusters[i]] += arm.after[k]
			}
			after.squaredMass = num.Dot(totals, totals)
		}
		variance += after.squaredMass / (after.mass * after.mass)
	}
	return math.Sqrt(variance)
}

// eachTerm yields the numbers by which a covariate is judged. They last only for the call.
func eachTerm(c *table.Column, yield func(name string, values []float64)) {
	const mostLevels = 12
	if c.Missing() > 0 {
		missing := feature.Gap(c)
		yield(missing.Name, missing.Values())
	}
	if c.Kind() != table.Category {
		if values, capped := withoutExtremes(c); capped {
			yield(c.Name()+" (extremes capped)", values)
		}
		yield(c.Name(), c.Values())
		return
	}
	commonest := feature.Commonest(feature.Counts(c, nil), 0)
	if len(commonest) == 2 {
		commonest = commonest[1:] // The other says the same.
	}
	buffer := make([]float64, c.Len())
	for _, level := range commonest[:min(len(commonest), mostLevels)] {
		term := feature.Level(c, int(level))
		yield(term.Name, term.Fill(buffer))
	}
}

// withoutExtremes caps the few most extreme values at each end of a column, if they
// hold so much of its variance that they would hide any gap among the other rows.
func withoutExtremes(c *table.Column) (values []float64, capped bool) {
	const hiding = 4 // the ratio of variances at which a gap looks half its size
	if c.Kind() == table.Binary {
		return nil, false
	}
	present := c.Values()
	if c.Missing() > 0 {
		present = slices.DeleteFunc(slices.Clone(present), math.IsNaN)
	}
	if len(present) < 10 {
		return nil, false
	}
	// The hundredth at each end is found in an evenly spaced sample, which spares sorting a long column.
	step := 1 + len(present)/2000
	sample := num.Map(len(present)/step, func(k int) float64 { return present[k*step] })
	slices.Sort(sample)
	few := 1 + len(sample)/100
	low, high := sample[few], sample[len(sample)-1-few]
	rest := num.Variance(sample[few:len(sample)-few], nil)
	if low == high || spreadOf(present, sample[len(sample)/2]) < hiding*rest {
		return nil, false
	}
	return num.Map(c.Len(), func(i int) float64 { return num.Clamp(c.Values()[i], low, high) }), true
}

// spreadOf is the variance of values that lie about a centre, in one pass.
func spreadOf(values []float64, centre float64) float64 {
	var sum, squares float64
	for _, v := range values {
		sum, squares = sum+(v-centre), squares+(v-centre)*(v-centre)
	}
	return moments{mass: float64(len(values)), sum: sum, squares: squares}.variance()
}

func gapOf(arms []weighedArm, name string, values []float64) gap {
	origin := originOf(values)
	before0, after0 := arms[0].moments(values, origin)
	before1, after1 := arms[1].moments(values, origin)
	sd := math.Sqrt((before0.variance() + before1.variance()) / 2)
	return gap{name, (before1.mean() - before0.mean()) / sd, (after1.mean() - after0.mean()) / sd}
}

func lovePlot(g study.Assignment, gaps []gap) result.Block {
	const shown = 25
	size := func(g gap) float64 { return max(math.Abs(g.before), math.Abs(g.after)) }
	slices.SortStableFunc(gaps, func(a, b gap) int { return cmp.Compare(size(b), size(a)) })
	caption := "Gaps within the dashed lines, a tenth of a standard deviation, are commonly thought small."
	if len(gaps) > shown {
		caption += fmt.Sprintf(" These are the %d largest of %d.", shown, len(gaps))
		gaps = gaps[:shown]
	}
	after := num.Map(len(gaps), func(j int) result.Point { return point(gaps[j].name, gaps[j].after, 0) })
	before := num.Map(len(gaps), func(j int) result.Point { return point(gaps[j].name, gaps[j].before, 0) })
	f := &result.Figure{
		Name:    qualified("balance", g.By),
		Title:   qualified("Gaps between the arms, before and after weighting", g.By),
		Caption: caption, Layout: result.Rows,
		X: result.Axis{Label: "Treated minus control, in standard deviations", Guides: []result.Number{-0.1, 0.1}},
		Series: []result.Series{
			{Name: "After weighting", Mark: result.Dots, Points: after},
			{Name: "Before weighting", Mark: result.Dots, Points: before},
		},
	}
	if g.Known { // Constant weights change nothing.
		f.Title = qualified("Gaps between the arms", g.By)
		f.Series = []result.Series{{Mark: result.Dots, Points: after}}
	}
	return result.Block{Figure: f}
}

package design

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// explain says how many the compliers are, and how they differ from everyone.
func (l lateFit) explain(_ context.Context, _ Fitter, a *Analysis) error {
	s, first := l.study, l.sure(l.uptake, nil)
	high, low := first.Treated, first.Control
	if first.Value < 0 {
		high, low = low, high
	}
	shares := &result.Table{Columns: []string{"Kind", "Who they are", "Share", "Low", "High"}}
	for _, kind := range []struct {
		name, who string
		share     estimators.Estimate
	}{
		{"Compliers", "treated or not as the instrument decides", high.Minus(low)},
		{"Always-takers", "treated either way", low},
		{"Never-takers", "untreated either way", estimators.Estimate{Value: 1}.Minus(high)},
	} {
		i := estimators.Infer(kind.share, s.Clusters, s.Spec.Level)
		percent := func(share float64) result.Value { return result.Text(num.Percent(num.Clamp(share, 0, 1))) }
		shares.Rows = append(shares.Rows, []result.Value{result.Text(kind.name), result.Text(kind.who), percent(i.Estimate), percent(i.Low), percent(i.High)})
	}
	text := fmt.Sprintf("The effect is that of the compliers, who are about %s of everyone. It says nothing of the others.", num.Percent(min(math.Abs(first.Value), 1)))
	if low.Value == 0 != (high.Value == 1) {
		text += " Compliance is one-sided: under one level of the instrument, the treatment never varies."
	}
	section := result.Section{ID: "compliers", Title: "Who the compliers are", Blocks: []result.Block{{Text: text}, {Table: shares}}}
	section.Blocks = append(section.Blocks, l.profile(first.Estimate)...)
	a.Sections = append(a.Sections, section)
	return nil
}

// profile compares the compliers' covariates with everyone's. A row's score for
// the first stage has as its mean the chance that such a row complies, so it serves as a weight.
func (l lateFit) profile(first estimators.Estimate) []result.Block {
	const mostShown = 20
	s := l.study
	w, mass := s.Weights.Values(), num.Sum(s.Weights.Values())
	if w == nil {
		mass = float64(s.Len())
	}
	_, influence := first.Influence()
	score := num.Map(s.Len(), func(i int) float64 { return first.Value + influence[i]*mass/num.Weight(w, i) })
	type line struct {
		row   []result.Value
		point result.Point
	}
	var lines []line
	for name, x := range traitsOf(s.X) {
		units := num.Where(len(x), func(i int) bool { return !math.IsNaN(x[i]) })
		everyone, spread := estimators.Mean(x, w, units), math.Sqrt(num.Variance(num.Take(x, units), num.Take(w, units)))
		compliers := estimators.Mean(num.Map(len(x), func(i int) float64 { return x[i] * score[i] }), w, units).Over(estimators.Mean(score, w, units))
		if gap := estimators.Infer(compliers.Minus(everyone), s.Clusters, s.Spec.Level); spread > 0 && num.Finite(gap.StdError) {
			lines = append(lines, line{
				[]result.Value{result.Text(name), result.Num(everyone.Value), result.Num(compliers.Value), result.Num(gap.Estimate), result.Num(gap.Low), result.Num(gap.High)},
				result.Point{Label: name, X: result.Number(gap.Estimate / spread), Low: new(result.Number(gap.Low / spread)), High: new(result.Number(gap.High / spread))},
			})
		}
	}
	if len(lines) == 0 {
		return nil
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(math.Abs(float64(b.point.X)), math.Abs(float64(a.point.X))) })
	shown := min(len(lines), mostShown)
	return []result.Block{
		{Figure: &result.Figure{
			Name: "compliers", Title: "How the compliers differ from everyone", Layout: result.Rows,
			Caption: "Right of the line, compliers have more of the covariate than everyone. The largest differences come first.",
			X:       result.Axis{Label: "Difference, in standard deviations", Guides: []result.Number{0}},
			Series:  []result.Series{{Mark: result.Dots, Points: num.Map(shown, func(k int) result.Point { return lines[k].point })}},
		}},
		{Table: &result.Table{
			Columns: []string{"Covariate", "Everyone", "Compliers", "Difference", "Low", "High"},
			Rows:    num.Map(shown, func(k int) []result.Value { return lines[k].row }),
		}},
	}
}

// traitsOf yields each number as it is, and each level of a category with few levels as a 0/1 column.
func traitsOf(columns []*table.Column) iter.Seq2[string, []float64] {
	return func(yield func(string, []float64) bool) {
		for _, c := range columns {
			if c.Kind() != table.Category && !yield(c.Name(), c.Values()) {
				return
			}
			for level, name := range c.Levels() {
				if len(c.Levels()) <= maxArms && !yield(c.Name()+" = "+name, num.Map(c.Len(), func(i int) float64 { return num.Indicator(c.Values()[i] == float64(level)) })) {
					return
				}
			}
		}
	}
}

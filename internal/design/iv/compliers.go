package iv

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/feature"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// explain says how many the compliers are, and how they differ from everyone.
func (l lateFit) explain(_ context.Context, a *study.Analysis, _ *firstStage) error {
	first, held := l.sure(l.uptake, everyone), l
	held.study.Tally = nil
	scores, _ := held.narrow(l.uptake, everyone)
	high, low := first.Treated, first.Control
	if first.Value < 0 {
		high, low = low, high
	}
	percent := func(share float64) result.Value { return result.Text(num.Percent(num.Clamp(share, 0, 1))) }
	row := func(kind, who string, share estimators.Estimate) []result.Value {
		i := l.study.Infer(share)
		return []result.Value{result.Text(kind), result.Text(who), percent(i.Estimate), percent(i.Low), percent(i.High)}
	}
	shares := &result.Table{
		Columns: []string{"Kind", "Who they are", "Share", "Low", "High"},
		Rows: [][]result.Value{
			row("Compliers", "treated or not as the instrument decides", high.Minus(low)),
			row("Always-takers", "treated either way", low),
			row("Never-takers", "untreated either way", estimators.Estimate{Value: 1}.Minus(high)),
		},
	}
	text := fmt.Sprintf("The effect is that of the compliers, who are about %s of everyone. "+
		"It says nothing of the others.", num.Percent(min(math.Abs(first.Value), 1)))
	if (low.Value == 0) != (high.Value == 1) {
		text += " Compliance is one-sided: under one level of the instrument, the treatment never varies."
	}
	blocks := append([]result.Block{{Text: text}, {Table: shares}}, held.profile(scores.Estimate)...)
	if l.study.Census != nil && len(blocks) > 2 {
		blocks = append(blocks, result.Block{Text: "That comparison comes from " + l.study.SampleWords() + "."})
	}
	a.Sections = append(a.Sections, result.Section{ID: "compliers", Title: "Who the compliers are", Blocks: blocks})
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
		everyone := estimators.Mean(x, w, units)
		spread := math.Sqrt(num.Variance(num.Take(x, units), num.Take(w, units)))
		weighted := num.Map(len(x), func(i int) float64 { return x[i] * score[i] })
		compliers := estimators.Mean(weighted, w, units).Over(estimators.Mean(score, w, units))
		if gap := s.Infer(compliers.Minus(everyone)); spread > 0 && num.Finite(gap.StdError) {
			point := study.Whiskered(gap.Estimate/spread, 0, gap.Low/spread, gap.High/spread)
			point.Label = name
			row := study.Row(name, everyone.Value, compliers.Value, gap.Estimate, gap.Low, gap.High)
			lines = append(lines, line{row, point})
		}
	}
	if len(lines) == 0 {
		return nil
	}
	size := func(l line) float64 { return math.Abs(float64(l.point.X)) }
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(size(b), size(a)) })
	shown := min(len(lines), mostShown)
	points := num.Map(shown, func(k int) result.Point { return lines[k].point })
	return []result.Block{
		{Figure: &result.Figure{
			Name: "compliers", Title: "How the compliers differ from everyone", Layout: result.Rows,
			Caption: "Right of the line, compliers have more of the covariate than everyone. " +
				"The largest differences come first.",
			X:      result.Axis{Label: "Difference, in standard deviations", Guides: []result.Number{0}},
			Series: []result.Series{{Mark: result.Dots, Points: points}},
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
			if len(c.Levels()) > study.MaxArms {
				continue
			}
			for level := range c.Levels() {
				if term := feature.Level(c, level); !yield(term.Name, term.Values()) {
					return
				}
			}
		}
	}
}

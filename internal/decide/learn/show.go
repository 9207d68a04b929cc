package learn

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/learn/agent"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A group is the rows with one level of a column, or one band of its values.
type group struct {
	name string
	rows []int32
}

// groups cuts a column into its levels, or into so many bands, and its gaps.
func groups(c *table.Column, bands int) (all []group) {
	if c.Kind() != table.Number && c.Kind() != table.Date {
		bands = c.Len()
	}
	values := c.Values()
	byValue := func(a, b int32) int { return cmp.Compare(values[a], values[b]) }
	for _, rows := range decide.Bands(values, bands) {
		low, high := int(slices.MinFunc(rows, byValue)), int(slices.MaxFunc(rows, byValue))
		text := c.Text
		if c.Kind() == table.Number {
			text = func(i int) string { return num.Format(values[i]) }
		}
		name := fmt.Sprintf("%s is %s", c.Name(), text(low))
		if values[high] != values[low] {
			name = fmt.Sprintf("%s is from %s to %s", c.Name(), text(low), text(high))
		}
		all = append(all, group{name, rows})
	}
	if c.Missing() > 0 {
		gaps := num.Where(len(values), func(i int) bool { return math.IsNaN(values[i]) })
		all = append(all, group{c.Name() + " is missing", gaps})
	}
	return all
}

// showPolicy sets what the policy does beside what the log did, in the logged states.
func (r *Result) showPolicy(p *problem, c *Candidate) {
	const mostCurves, mostLevels = 8, 12
	n, every := len(p.Next), num.Every(len(p.Next))
	takes := func(places []float32, a int) decide.Curve {
		return decide.Curve{
			Name: p.Actions.Names[a], At: func(i int32) float64 { return num.Indicator(places[i] == float32(a)) },
		}
	}
	var blocks []result.Block
	var curves []decide.Curve
	shares := result.Table{
		Caption: "Shares of the logged states.",
		Columns: []string{"Action", "Taken in the log", "Chosen by the policy"},
	}
	for a, name := range p.Actions.Names {
		chosen := takes(c.places, a)
		shares.Rows = append(shares.Rows, []result.Value{
			result.Text(name), decide.Percent(takes(p.Taken, a).Mean(every)), decide.Percent(chosen.Mean(every)),
		})
		if chosen.Mean(every) > 0 {
			curves = append(curves, chosen)
		}
	}
	if shares.Rows != nil {
		blocks = append(blocks, result.Block{Table: &shares})
	}
	slices.SortStableFunc(curves, func(a, b decide.Curve) int { return cmp.Compare(b.Mean(every), a.Mean(every)) })
	curves = curves[:min(len(curves), mostCurves)]
	axis, cell := decide.ShareAxis("Share of logged states"), decide.Percent[float64]
	if p.Actions.Ordered() {
		axis, cell = result.Axis{Label: "Mean " + p.Action}, result.Num[float64]
		curves = []decide.Curve{
			{Name: "learned", At: func(i int32) float64 { return p.Actions.Value(c.places[i]) }},
			{Name: "logged", At: func(i int32) float64 { return p.Actions.Value(p.Taken[i]) }},
		}
	}
	blocks = append(blocks, decide.Profiles(p.columns, n, axis, curves)...)
	levels := result.Table{Caption: axis.Label + ", by level.", Columns: []string{"States"}}
	for _, curve := range curves {
		levels.Columns = append(levels.Columns, curve.Name)
	}
	for _, column := range decide.Take(p.columns, every) {
		if column.Kind() == table.Number || column.Kind() == table.Date || len(column.Levels()) > mostLevels {
			continue
		}
		for _, g := range groups(column, 0) {
			means := num.Map(len(curves), func(k int) result.Value { return cell(curves[k].Mean(g.rows)) })
			levels.Rows = append(levels.Rows, append([]result.Value{result.Text(g.name)}, means...))
		}
	}
	if levels.Rows != nil {
		blocks = append(blocks, result.Block{Table: &levels})
	}
	if blocks != nil {
		r.Show("policy", "What the policy does", blocks...)
	}
}

// showFormula writes out a linear rule, in the columns' own units.
func (r *Result) showFormula(p *problem, c *Candidate) {
	t, shift, stretch := result.Table{Columns: []string{"Term"}}, 0.0, 1.0
	if c.Rule.Direct {
		low, high := p.Actions.Values[0], p.Actions.Values[p.Actions.Count()-1]
		shift, stretch, t.Columns = (low+high)/2, (high-low)/2, append(t.Columns, "Weight")
		t.Caption = fmt.Sprintf("Add up the terms to get %q, and take the nearest that the log tried in such a state.",
			p.Action)
	} else {
		t.Columns = append(t.Columns, p.Actions.Names...)
		t.Caption = "Add up each action's terms, and take the highest among those that the log tried in such a state."
	}
	t.Caption += " A number more than three standard deviations from its mean counts for less than this."
	constants := num.Map(len(c.Rule.Linear), func(a int) float64 {
		return shift + stretch*float64(c.Rule.Linear[a][len(c.Rule.Linear[a])-1])
	})
	add := func(name string, centre, scale float64) {
		row := []result.Value{result.Text(name)}
		for a, weights := range c.Rule.Linear {
			weight := stretch * float64(weights[len(t.Rows)]) / scale
			row, constants[a] = append(row, result.Num(weight)), constants[a]-weight*centre
		}
		t.Rows = append(t.Rows, row)
	}
	for _, column := range p.State {
		if column.IsNumber() {
			add(column.Name, column.Centre, column.Scale)
		}
		for _, level := range column.Levels {
			add(column.Name+" = "+level, 0, 1)
		}
		if column.Gaps {
			add(column.Name+" is missing, beside its mean", 0, 1)
		}
	}
	t.Rows = append(t.Rows, append([]result.Value{result.Text("constant")},
		num.Map(len(constants), func(a int) result.Value { return result.Num(constants[a]) })...))
	r.Show("formula", "The linear rule that "+c.Method+" found", result.Block{Table: &t})
}

// showReward draws the reward that adversarial imitation inferred: a part for each column, and one for the action.
func (r *Result) showReward(p *problem, weights []float32) {
	const mostFigures = 6
	blocks := []result.Block{{Text: "The log's policy is about the best for the sum of these parts, " +
		"and of a part for the action in each state, which is not drawn. " +
		"Many other rewards would explain it as well, and the unit is arbitrary, so read only their shape. " +
		"Each part's highest value is 0."}}
	t := result.Table{Columns: []string{"Where", "Reward"}}
	add := func(column string, names []string, xs []float64, part []float32) {
		ys := num.Map(len(part), func(k int) result.Number { return result.Number(part[k] - slices.Max(part)) })
		if xs == nil {
			for k, name := range names {
				t.Rows = append(t.Rows, []result.Value{result.Text(column + " is " + name), result.Num(ys[k])})
			}
		} else if len(blocks) <= mostFigures {
			points := num.Map(len(xs), func(k int) result.Point {
				return result.Point{X: result.Number(xs[k]), Y: ys[k]}
			})
			blocks = append(blocks, result.Block{Figure: &result.Figure{
				Name: "reward-by-" + column, Title: "The inferred reward by " + column, Layout: result.Plane,
				X: result.Axis{Label: column}, Y: result.Axis{Label: "Reward"},
				Series: []result.Series{{Mark: result.Line, Points: points}},
			}})
		}
	}
	add(p.Action, p.Actions.Names, p.Actions.Values, weights[p.X.Cols:])
	for _, c := range p.State {
		raws := num.Map(len(c.Levels), func(k int) float32 { return float32(k) })
		var xs []float64
		if c.IsNumber() {
			raws, xs = c.Knots, num.Map(len(c.Knots), func(k int) float64 { return c.Value(c.Knots[k]) })
		}
		x := agent.Encoder{c}.Inputs(vec.View(raws, len(raws), 1))
		add(c.Name, c.Levels, xs, num.Map(len(raws), func(k int) float32 { return agent.Dot(x.Row(k), weights) }))
		weights = weights[c.Width():]
	}
	if t.Rows != nil {
		blocks = append(blocks, result.Block{Table: &t})
	}
	r.Show("reward", "The reward that would explain the log", blocks...)
}

package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A Result is a rule with its worth. Every figure in it comes from the held-out rows.
type Result struct {
	decide.Report
	Rule *Node `json:"rule"`
	decide.Reading
	Minimize bool          `json:"minimize"`
	Cost     result.Number `json:"cost"`
	Budget   result.Number `json:"budget"`

	RowsHeldOut  int           `json:"rows_held_out"`
	ShareTreated result.Number `json:"share_treated"`
	// The values are mean outcomes after the cost.
	Value     result.Interval `json:"value"`
	ValueAll  result.Interval `json:"value_all"`
	ValueNone result.Interval `json:"value_none"`
	// A gain is positive where the rule is better. The random rule treats the same share by lot.
	GainOverNone   result.Interval `json:"gain_over_none"`
	GainOverAll    result.Interval `json:"gain_over_all"`
	GainOverRandom result.Interval `json:"gain_over_random"`
	Groups         []Group         `json:"groups"`

	assumptions []result.Block
}

// A Group is one leaf of the rule, and what treating one of its rows gains after the cost.
type Group struct {
	Who   string          `json:"who"`
	Treat bool            `json:"treat"`
	Rows  int             `json:"rows"`
	Gain  result.Interval `json:"gain"`
}

func (r *Result) describe(p problem) {
	found := num.Map(len(p.gain), func(i int) *Node { return r.Rule.find(p.x, i) })
	share := p.mean(p.value, func(i int) float64 { return found[i].treats() })
	none := p.mean(p.value, func(i int) float64 { return p.base[i] })
	all := p.mean(p.value, func(i int) float64 { return p.gain[i] })
	rule := p.mean(p.value, func(i int) float64 { return found[i].treats() * p.gain[i] })
	r.Minimize = p.Minimize
	r.RowsHeldOut, r.ShareTreated = len(p.value), result.Number(share.Value)
	treats, everyone := func(i int) float64 { return found[i].treats() }, func(int) float64 { return 1 }
	r.Value = p.valueInterval(none.Plus(rule.Scale(p.sign())), treats)
	r.ValueAll = p.valueInterval(none.Plus(all.Scale(p.sign())), everyone)
	r.ValueNone = p.valueInterval(none, func(int) float64 { return 0 })
	over := func(e estimators.Estimate, treated float64) result.Interval {
		return p.gainInterval(e, p.value, func(i int) float64 { return treats(i) - treated })
	}
	r.GainOverNone, r.GainOverAll = over(rule, 0), over(rule.Minus(all), 1)
	r.GainOverRandom = over(rule.Minus(all.Times(share)), share.Value)
	for _, l := range r.Rule.leaves() {
		rows := slices.DeleteFunc(slices.Clone(p.value), func(i int32) bool { return found[i] != l.Node })
		gain := p.mean(rows, func(i int) float64 { return p.gain[i] })
		r.Groups = append(r.Groups, Group{l.String(), *l.Treat, len(rows), p.gainInterval(gain, rows, everyone)})
	}
	r.answer(p, p.gainInterval(all, p.value, everyone))
	r.draw(p)
}

// sentence says whom the rule treats.
func (n *Node) sentence() string {
	var treated []string
	for _, l := range n.leaves() {
		if *l.Treat {
			treated = append(treated, l.String())
		}
	}
	switch {
	case len(treated) == 0:
		return "Treat no one."
	case n.If == nil:
		return "Treat everyone."
	}
	return "Treat where " + strings.Join(treated, "; or where ") + "."
}

func (r *Result) answer(p problem, all result.Interval) {
	outcome := p.study.Outcomes[0]
	span := func(i result.Interval) string {
		if outcome.Y.Kind() != table.Binary {
			return infer.Span(i, p.study.Spec.Level)
		}
		points := result.Interval{
			Estimate: 100 * i.Estimate, StdError: i.StdError, CILow: 100 * i.CILow, CIHigh: 100 * i.CIHigh,
		}
		return strings.Replace(infer.Span(points, p.study.Spec.Level), " (", " percentage points (", 1)
	}
	unit := "in " + outcome.Name + " per row"
	if p.Minimize {
		unit = "as a fall " + unit
	}
	if p.Cost != 0 {
		unit += fmt.Sprintf(", after a cost of %s for each treatment", num.Format(p.Cost))
	}
	r.Say("%s To treat is to set %s to %s, not %s.",
		r.Rule.sentence(), p.assignment.Name, p.assignment.Treated, p.assignment.Control)
	if r.Rule.If == nil {
		r.Say("No tree did better than that in cross-validation. "+
			"On %s held out, treating everyone gains %s over treating no one, %s.",
			num.Counted(len(p.value), "row"), span(all), unit)
		return
	}
	r.Say("On %s that did not choose it, the rule treats %s. "+
		"It gains %s over treating no one, and %s over treating everyone, %s.",
		num.Counted(len(p.value), "row"), num.Percent(float64(r.ShareTreated)),
		span(r.GainOverNone), span(r.GainOverAll), unit)
	switch {
	case p.Budget < 1:
		r.Say("The budget allows %s. Against treating as many by lot, the rule gains %s.",
			num.Percent(p.Budget), span(r.GainOverRandom))
	case r.GainOverNone.CILow > 0 && r.GainOverAll.CILow > 0:
		r.Say("Choosing whom to treat beats both treating everyone and treating no one.")
	default:
		r.Say("The data does not show that this rule beats the better of treating everyone and treating no one.")
	}
	if float64(r.ShareTreated) > p.Budget {
		r.Note("The rule keeps to the budget on the rows that chose it. " +
			"On other rows its share varies, and here is above it.")
	}
}

func (r *Result) draw(p problem) {
	name := p.study.Outcomes[0].Name
	axis := result.Axis{Label: "Gain in " + name + " per row, after the cost", Guides: []result.Number{0}}
	groups := result.Table{
		Caption: "What treating one row of each group gains after the cost, on the held-out rows.",
		Columns: []string{"Who", "Rule", "Rows", "Gain", "Low", "High"},
	}
	var lines []decide.Line
	for _, g := range r.Groups {
		groups.Rows = append(groups.Rows, []result.Value{
			result.Text(g.Who), result.Text((&Node{Treat: &g.Treat}).action()), result.Num(g.Rows),
			result.Num(g.Gain.Estimate), result.Num(g.Gain.CILow), result.Num(g.Gain.CIHigh),
		})
		lines = append(lines, decide.Line{Name: g.Who, Interval: g.Gain})
	}
	r.Show("rule", "The rule", result.Block{Code: strings.TrimSpace(r.Rule.outline(""))}, result.Block{Table: &groups},
		decide.IntervalPlot("groups", "The gain from treating each group", axis, lines))
	gains := []decide.Line{
		{Name: "treating no one", Interval: r.GainOverNone}, {Name: "treating everyone", Interval: r.GainOverAll},
		{Name: "treating as many by lot", Interval: r.GainOverRandom},
	}
	values := []decide.Line{
		{Name: "the rule", Interval: r.Value},
		{Name: "treat everyone", Interval: r.ValueAll},
		{Name: "treat no one", Interval: r.ValueNone},
	}
	caption := "The mean of " + name + " after the cost, on the held-out rows."
	blocks := []result.Block{decide.IntervalTable("Policy", caption, values)}
	if r.Rule.If != nil {
		blocks = append(blocks,
			decide.IntervalTable("The rule's gain over",
				"Paired on the same rows, so more precise than the means.", gains),
			decide.IntervalPlot("gains", "The rule's gain over simpler policies", axis, gains))
	}
	r.Show("value", "What the rule is worth", blocks...)
	r.Show("assumptions", "What this assumes", r.assumptions...)
}

// Columns returns the columns that the rule tests, or an error if the file held no whole rule.
func (r *Result) Columns(file string) ([]string, error) {
	if !r.Rule.whole() {
		return nil, fault.New("this run holds no rule").At("%s", file).
			Try("name the --out folder of `causal decide policy`")
	}
	return r.Rule.columns(), nil
}

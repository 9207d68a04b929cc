package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	Cost     result.Number `json:"cost"` // of the arm that value_all gives
	Budget   result.Number `json:"budget"`
	Spend    result.Number `json:"spend,omitempty"`
	Control  string        `json:"control"`
	Arms     []Arm         `json:"arms"`

	RowsHeldOut int `json:"rows_held_out"`
	Worth           // of the rule
	// To treat all is to give everyone BestArm, which gained most in the rows that chose the rule.
	BestArm   string          `json:"best_arm"`
	ValueAll  result.Interval `json:"value_all"`
	ValueNone result.Interval `json:"value_none"`
	Groups    []Group         `json:"groups"`
	Ranking   Ranking         `json:"ranking"`

	assumptions []result.Block
}

// An Arm is one that a row may be given, and what giving it to everyone gains after the cost.
type Arm struct {
	Arm  string          `json:"arm"`
	Cost result.Number   `json:"cost"`
	Gain result.Interval `json:"gain"`
}

// Worth is that of one way to treat.
type Worth struct {
	ShareTreated result.Number   `json:"share_treated"`
	Shares       []result.Number `json:"shares"` // of each arm
	Spent        result.Number   `json:"spent"`  // the mean cost for a row
	Value        result.Interval `json:"value"`  // the mean outcome after the cost
	// A gain is positive where this way is better. The random one gives each arm to as many by lot.
	GainOverNone   result.Interval `json:"gain_over_none"`
	GainOverAll    result.Interval `json:"gain_over_all"`
	GainOverRandom result.Interval `json:"gain_over_random"`
}

// Ranking is the worth of treating rows in order of their predicted gain.
type Ranking struct {
	Worth
	GainOverRule result.Interval `json:"gain_over_rule"`
}

// A Group is one leaf of the rule, and what treating one of its rows gains after the cost.
type Group struct {
	Who   string `json:"who"`
	Treat bool   `json:"treat"`
	// Arm, if there are several, is the one given or, in a group left untreated, the one that came nearest.
	Arm  string          `json:"arm,omitempty"`
	Rows int             `json:"rows"`
	Gain result.Interval `json:"gain"`
}

func (r *Result) describe(p problem) {
	found := num.Map(len(p.base), func(i int) *Node { return r.Rule.find(p.x, i) })
	actions, _ := p.allowance().rank(p.predicted, p.study.Weights.Values(), p.value)
	rule := following(func(i int) int { return found[i].action })
	ranking := following(func(i int) int { return actions[i] })
	best := p.bestArm(func(int) bool { return true })

	r.Minimize, r.Control, r.RowsHeldOut = p.Minimize, p.study.Treatment.Arms[0].String(), len(p.value)
	for a, arm := range p.arms {
		r.Arms = append(r.Arms, Arm{arm.name, result.Number(arm.cost), p.over(always(a+1), always(0), p.value)})
	}
	r.BestArm, r.Cost = r.Arms[best-1].Arm, r.Arms[best-1].Cost
	r.ValueAll, r.ValueNone = p.valueOf(always(best)), p.valueOf(always(0))
	r.Worth, r.Ranking = p.worth(rule, best), Ranking{p.worth(ranking, best), p.over(ranking, rule, p.value)}
	for _, l := range r.Rule.leaves() {
		inside := func(i int) bool { return found[i] == l.Node }
		rows := slices.DeleteFunc(slices.Clone(p.value), func(i int32) bool { return !inside(int(i)) })
		action := cmp.Or(l.action, p.bestArm(inside))
		g := Group{Who: l.String(), Treat: *l.Treat, Rows: len(rows), Gain: p.over(always(action), always(0), rows)}
		if len(p.arms) > 1 {
			g.Arm = p.arms[action-1].name
		}
		r.Groups = append(r.Groups, g)
	}
	r.answer(p, r.Arms[best-1].Gain)
	r.draw(p)
}

// sentence says whom the rule treats.
func (n *Node) sentence() string {
	var verbs []string
	where := map[string][]string{}
	for _, l := range n.leaves() {
		verb := "Treat"
		if l.Arm != "" {
			verb = fmt.Sprintf("Give %q", l.Arm)
		}
		if *l.Treat && where[verb] == nil {
			verbs = append(verbs, verb)
		}
		if *l.Treat {
			where[verb] = append(where[verb], l.String())
		}
	}
	switch {
	case len(verbs) == 0:
		return "Treat no one."
	case n.If == nil && n.Arm != "":
		return verbs[0] + " to everyone."
	case n.If == nil:
		return "Treat everyone."
	}
	return strings.Join(num.Map(len(verbs), func(k int) string {
		return verbs[k] + " where " + strings.Join(where[verbs[k]], "; or where ") + "."
	}), " ")
}

// toAll names the policy that gives every row the best arm.
func (r *Result) toAll() string {
	if len(r.Arms) > 1 {
		return fmt.Sprintf("giving everyone %q", r.BestArm)
	}
	return "treating everyone"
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
	if len(r.Arms) > 1 {
		unit += ", after the costs"
		r.Say("%s A row that is not treated has %s set to %s.", r.Rule.sentence(), p.study.Spec.Treatment, r.Control)
	} else {
		if r.Cost != 0 {
			unit += fmt.Sprintf(", after a cost of %s for each treatment", num.Format(float64(r.Cost)))
		}
		r.Say("%s To treat is to set %s to %s, not %s.",
			r.Rule.sentence(), p.study.Spec.Treatment, r.BestArm, r.Control)
	}
	if r.Rule.If == nil {
		r.Say("No tree promised to do better than that. On %s held out, %s gains %s over treating no one, %s.",
			num.Counted(len(p.value), "row"), r.toAll(), span(all), unit)
	} else {
		r.Say("On %s that did not choose it, the rule treats %s. It gains %s over treating no one, and %s over %s, %s.",
			num.Counted(len(p.value), "row"), num.Percent(float64(r.ShareTreated)),
			span(r.GainOverNone), span(r.GainOverAll), r.toAll(), unit)
		r.judge(p, span)
	}
	verdict := "The data does not show which of the two is better."
	switch lead := r.Ranking.GainOverRule; {
	case lead.CILow > 0:
		verdict = "It beats the rule, but cannot be read. `causal decide apply --ranking` follows it."
	case lead.CIHigh < 0:
		verdict = "The rule is better."
	case lead.Estimate == 0:
		r.Say("Ranking the rows by their predicted effect comes to the same.")
		return
	}
	r.Say("Ranking the rows by their predicted effect treats %s, "+
		"and gains %s over treating no one and %s over the rule. %s",
		num.Percent(float64(r.Ranking.ShareTreated)), span(r.Ranking.GainOverNone), span(r.Ranking.GainOverRule),
		verdict)
}

// judge says how a rule that tells rows apart compares with its rivals.
func (r *Result) judge(p problem, span func(result.Interval) string) {
	switch {
	case p.Spend > 0:
		r.Say("It costs %s per row, and the budget allows %s. Against treating as many by lot, the rule gains %s.",
			num.Format(float64(r.Spent)), num.Format(p.Spend), span(r.GainOverRandom))
	case p.Budget < 1:
		r.Say("The budget allows %s. Against treating as many by lot, the rule gains %s.",
			num.Percent(p.Budget), span(r.GainOverRandom))
	case r.GainOverNone.CILow > 0 && r.GainOverAll.CILow > 0:
		r.Say("Choosing whom to treat beats both %s and treating no one.", r.toAll())
	default:
		r.Say("The data does not show that this rule beats the better of %s and treating no one.", r.toAll())
	}
	if float64(r.ShareTreated) > p.Budget || p.Spend > 0 && float64(r.Spent) > p.Spend {
		r.Note("The rule keeps to the budget over all the study's rows. " +
			"On a part of them or on others its use varies, and here is above it.")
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
		rule := (&Node{Treat: &g.Treat, Arm: g.Arm}).words()
		if !g.Treat && g.Arm != "" {
			rule = fmt.Sprintf("do not treat (the gain is that of %q)", g.Arm)
		}
		groups.Rows = append(groups.Rows, []result.Value{
			result.Text(g.Who), result.Text(rule), result.Num(g.Rows),
			result.Num(g.Gain.Estimate), result.Num(g.Gain.CILow), result.Num(g.Gain.CIHigh),
		})
		lines = append(lines, decide.Line{Name: g.Who, Interval: g.Gain})
	}
	r.Show("rule", "The rule", result.Block{Code: strings.TrimSpace(r.Rule.outline(""))}, result.Block{Table: &groups},
		decide.IntervalPlot("groups", "The gain from treating each group", axis, lines))
	gains := []decide.Line{
		{Name: "treating no one", Interval: r.GainOverNone}, {Name: r.toAll(), Interval: r.GainOverAll},
		{Name: "treating as many by lot", Interval: r.GainOverRandom},
	}
	values := []decide.Line{
		{Name: "the rule", Interval: r.Value},
		{Name: "the ranking", Interval: r.Ranking.Value},
		{Name: r.toAll(), Interval: r.ValueAll},
		{Name: "treating no one", Interval: r.ValueNone},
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
	r.drawRanking()
	r.Show("assumptions", "What this assumes", r.assumptions...)
}

func (r *Result) drawRanking() {
	arms := result.Table{
		Caption: "Each arm's share of the held-out rows, and what giving it to all of them gains after the cost.",
		Columns: []string{"Arm", "Cost", "By the rule", "By the ranking", "Gain", "Low", "High"},
	}
	for k, a := range r.Arms {
		arms.Rows = append(arms.Rows, []result.Value{
			result.Text(a.Arm), result.Num(a.Cost), decide.Percent(r.Shares[k]), decide.Percent(r.Ranking.Shares[k]),
			result.Num(a.Gain.Estimate), result.Num(a.Gain.CILow), result.Num(a.Gain.CIHigh),
		})
	}
	const text = "A model of each row's effect was learned from the rows that chose the rule. " +
		"The ranking treats the held-out rows in order of their predicted gain, " +
		"while it is positive and any budget lasts."
	gains := []decide.Line{
		{Name: "the rule", Interval: r.Ranking.GainOverRule},
		{Name: "treating no one", Interval: r.Ranking.GainOverNone},
		{Name: r.toAll(), Interval: r.Ranking.GainOverAll},
		{Name: "treating as many by lot", Interval: r.Ranking.GainOverRandom},
	}
	r.Show("ranking", "The ranking by predicted effect", result.Block{Text: text},
		decide.IntervalTable("The ranking's gain over", "Paired on the held-out rows.",
			gains), result.Block{Table: &arms})
}

// Columns returns the columns that the rule tests, or an error if the file held no whole rule.
func (r *Result) Columns(file string) ([]string, error) {
	if !r.Rule.whole() || slices.ContainsFunc(r.Rule.leaves(), func(l leaf) bool { return r.actionOf(l.Node) < 0 }) {
		return nil, fault.New("this run holds no rule").At("%s", file).
			Try("name the --out folder of `causal decide policy`")
	}
	return r.Rule.columns(), nil
}

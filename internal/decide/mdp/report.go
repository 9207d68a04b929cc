package mdp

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

// A Result is the value of each state and, where the method seeks one, the best policy.
type Result struct {
	decide.Report
	Method   string        `json:"method"`
	Discount result.Number `json:"discount"`
	Rounds   int           `json:"iterations"`
	// Value is the mean of the states' values at the start. A best policy's is optimistic; HeldOut is not.
	Value   result.Number   `json:"value"`
	Logging result.Interval `json:"logging_value"`
	HeldOut *decide.HeldOut `json:"held_out,omitempty"`
	// Returns is the mean of the episodes' own totals, by Monte Carlo, if they all end.
	Returns *result.Interval `json:"returns,omitempty"`
	// Gap is the furthest that a replay's value of a state lies from the model's.
	Gap    *result.Number `json:"gap_to_model,omitempty"`
	States []State        `json:"states"`
}

// A State is one state's value and recommended action.
type State struct {
	Name         string        `json:"state"`
	Visits       int           `json:"visits"`
	Value        result.Number `json:"value"`
	LoggingValue result.Number `json:"logging_value"`
	Action       string        `json:"action,omitempty"`
	Tries        int           `json:"tries,omitempty"`
	Thin         bool          `json:"thin"`               // the log hardly tried Action here
	Fallback     string        `json:"fallback,omitempty"` // the best action that it did try enough
	Actions      []Action      `json:"actions"`
	// Occupancy is, by the linear program, the share of the best policy's discounted steps that are taken here.
	Occupancy *result.Number `json:"occupancy,omitempty"`
}

// An Action is one that the log tried in a state.
type Action struct {
	Name  string        `json:"action"`
	Tries int           `json:"tries"`
	Value result.Number `json:"value"`
}

func (r *Result) list(p problem, m *model, found solution, best policy, logged []float64) {
	if found.q == nil {
		found.q = m.actionValues(found.values)
	}
	for s, name := range p.states.Names {
		state := State{
			Name: name, Visits: m.visits[s],
			Value: result.Number(found.values[s]), LoggingValue: result.Number(logged[s]),
		}
		state.Actions = num.Map(len(m.moves[s]), func(k int) Action {
			return Action{p.actions.Names[m.moves[s][k].action], m.moves[s][k].tries, result.Number(found.q[s][k])}
		})
		if best[s] != asLogged {
			chosen := state.Actions[best[s]]
			state.Action, state.Tries, state.Thin = chosen.Name, chosen.Tries, chosen.Tries < p.MinTries
		}
		tried := slices.DeleteFunc(slices.Clone(state.Actions), func(a Action) bool { return a.Tries < p.MinTries })
		if state.Thin && len(tried) > 0 {
			state.Fallback = slices.MaxFunc(tried, func(a, b Action) int { return cmp.Compare(a.Value, b.Value) }).Name
		}
		r.States = append(r.States, state)
	}
}

func (r *Result) statesWhere(keep func(State) bool) []string {
	var names []string
	for _, s := range r.States {
		if keep(s) {
			names = append(names, s.Name)
		}
	}
	return names
}

func (r *Result) describe(p problem, how method) {
	if how.control {
		r.recommend(p)
	} else {
		worth := num.Format(float64(r.Value))
		if r.Returns != nil {
			worth = infer.Span(*r.Returns, p.Level)
		}
		r.Say("By %s, the logging policy is worth %s %s, at a discount of %v.", how.title, worth, p.Start(), r.Discount)
		r.Say("The model estimated from the same log gives %s.", infer.Span(r.Logging, p.Level))
	}
	rounds := strings.Replace(num.Counted(r.Rounds, how.round), "passs", "passes", 1)
	if r.Gap != nil {
		r.Note("%s made %s over the log. No state's value is further than %s from the estimated model's.",
			how.title, rounds, num.Format(float64(*r.Gap)))
	} else {
		r.Note("%s converged in %s.", how.title, rounds)
	}
	if how.name == "sarsa" && !p.Ordered {
		r.Note("Without --episode and --step the next action is unknown, " +
			"so SARSA averages over the actions logged in the next state.")
	}
	if ends := r.statesWhere(func(s State) bool { return s.Visits == 0 }); len(ends) > 0 {
		r.Say("The log reaches but never leaves %s, taken here as final and worth 0.", fault.List(ends))
	}
	r.Note("The values hold if the state includes everything " +
		"that both guided the logged action and affects what follows.")
	r.showStates(p, how.control)
	r.showActions()
}

func (r *Result) recommend(p problem) {
	r.Say("%s", r.policySentence(p.actions.Names))
	if r.HeldOut != nil {
		r.Say("A policy chosen in this way on half of the log is worth %s on the other half, "+
			"%s and at a discount of %v. Its gain over the logging policy is %s.",
			infer.Span(r.HeldOut.Value, p.Level), p.Start(), r.Discount, infer.Span(r.HeldOut.Gain, p.Level))
	} else {
		r.Say("The log is too small to value the policy on rows that did not choose it.")
	}
	r.Say("On the rows that chose it the policy scores %s, which is optimistic, against %s for the logging policy.",
		num.Format(float64(r.Value)), num.Format(float64(r.Logging.Estimate)))
	thin := r.statesWhere(func(s State) bool { return s.Thin })
	advice, enough := "", num.Counted(p.MinTries, "time")
	message := fmt.Sprintf("Every recommended action was tried at least %s in its state.", enough)
	if len(thin) > 0 {
		message = fmt.Sprintf("The recommended action was tried fewer than %s in %s: %s.",
			enough, num.Counted(len(thin), "state"), fault.List(thin))
		advice = "Its lead there may be luck. " +
			"Try it more before relying on it, or take the fallback in the policy's table."
	}
	r.Check("support", float64(len(thin)), 0, message, advice)
	lacksActions := func(s State) bool { return s.Visits > 0 && len(s.Actions) < len(p.actions.Names) }
	if partial := r.statesWhere(lacksActions); len(partial) > 0 {
		r.Note("In %s the log never tried some actions, which were therefore not considered: %s.",
			num.Counted(len(partial), "state"), fault.List(partial))
	}
}

func (r *Result) policySentence(actions []string) string {
	var parts []string
	for _, action := range actions {
		states := r.statesWhere(func(s State) bool { return s.Action == action })
		if len(states) > 5 {
			parts = append(parts, fmt.Sprintf("%q in %s", action, num.Counted(len(states), "state")))
		} else if len(states) > 0 {
			parts = append(parts, fmt.Sprintf("%q in %s", action, fault.List(states)))
		}
	}
	if len(parts) > 8 {
		return fmt.Sprintf("The best policy uses %d actions; its table lists them by state.", len(parts))
	}
	return "The best policy takes " + strings.Join(parts, "; ") + "."
}

func (s State) remark() string {
	switch {
	case s.Visits == 0:
		return "final"
	case s.Fallback != "":
		return "hardly tried; fallback: " + s.Fallback
	case s.Thin:
		return "hardly tried"
	}
	return ""
}

func (r *Result) showStates(p problem, control bool) {
	n := len(r.States)
	visits := num.Map(n, func(s int) float64 { return float64(r.States[s].Visits) })
	columns := []*table.Column{table.Texts("state", p.states.Names), table.Numbers("visits", visits)}
	t := result.Table{
		Caption: "A state's value is the discounted total to expect from there on.",
		Columns: []string{"State", "Visits", "Value", "Value in the model"},
	}
	title, names := "The value of each state", [2]string{r.Method, "estimated model"}
	if control {
		title, names = "The policy", [2]string{"best policy", "logging policy"}
		t.Columns = []string{"State", "Visits", "Value", "Value as logged", "Action", "Times tried", "Remark"}
		columns = append(columns,
			table.Texts("action", num.Map(n, func(s int) string { return r.States[s].Action })),
			table.Numbers("tries", num.Map(n, func(s int) float64 { return float64(r.States[s].Tries) })),
			table.Texts("remark", num.Map(n, func(s int) string { return r.States[s].remark() })))
	}
	series := []result.Series{{Name: names[0], Mark: result.Dots}, {Name: names[1], Mark: result.Dots}}
	for _, s := range r.States {
		row := []result.Value{
			result.Text(s.Name), result.Num(s.Visits), result.Num(s.Value), result.Num(s.LoggingValue),
			result.Text(s.Action), result.Num(s.Tries), result.Text(s.remark()),
		}
		t.Rows = append(t.Rows, row[:len(t.Columns)])
		series[0].Points = append(series[0].Points, result.Point{Label: s.Name, X: s.Value})
		series[1].Points = append(series[1].Points, result.Point{Label: s.Name, X: s.LoggingValue})
	}
	blocks := []result.Block{decide.Shorten(t, "states.csv")}
	if n <= 30 {
		blocks = append(blocks, result.Block{Figure: &result.Figure{
			Name: "state-values", Title: "Value by state", Layout: result.Rows,
			X: result.Axis{Label: "Discounted total"}, Series: series,
		}})
	}
	r.Show("states", title, blocks...)
	r.Sheets = append(r.Sheets, decide.Sheet{Name: "states.csv", Columns: append(columns,
		table.Numbers("value", num.Map(n, func(s int) float64 { return float64(r.States[s].Value) })),
		table.Numbers("logging_value", num.Map(n, func(s int) float64 { return float64(r.States[s].LoggingValue) })))})
}

func (r *Result) showActions() {
	t := result.Table{
		Caption: "The value of taking an action once, and following the policy afterwards.",
		Columns: []string{"State", "Action", "Times tried", "Value"},
	}
	for _, s := range r.States {
		for _, a := range s.Actions {
			t.Rows = append(t.Rows, []result.Value{
				result.Text(s.Name), result.Text(a.Name), result.Num(a.Tries), result.Num(a.Value),
			})
		}
	}
	r.Show("actions", "The value of each action", decide.Shorten(t, "results.json"))
}

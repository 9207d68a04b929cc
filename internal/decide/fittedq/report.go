package fittedq

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A Result describes a learned policy. Its action for each row is in assignments.csv.
type Result struct {
	decide.Report
	Discount   result.Number `json:"discount"`
	Iterations int           `json:"iterations"`
	// Value is the fitted value at the start, which is optimistic; HeldOut is not.
	Value   result.Number   `json:"value"`
	HeldOut *decide.HeldOut `json:"held_out,omitempty"`
	Actions []Action        `json:"actions"`
}

// An Action is how often the log took an action, and the policy would, in the logged states.
type Action struct {
	Name   string        `json:"action"`
	Logged result.Number `json:"logged_share"`
	Chosen result.Number `json:"policy_share"`
}

func (r *Result) describe(p problem, log decide.Log, best solution) error {
	n := log.Len()
	r.Discount, r.Iterations = result.Number(p.Discount), best.iterations
	r.Value = result.Number(best.start(p.log.Episodes))
	share := func(holds func(i int) bool) float64 { return float64(len(num.Where(n, holds))) / float64(n) }
	r.Say("The learned policy differs from the logged action in %s of the logged states.",
		num.Percent(share(func(i int) bool { return best.choice[i] != p.actions.Of[i] })))
	if r.HeldOut != nil {
		r.Say("A policy learned in this way on half of the log is worth %s on the other half, "+
			"%s and at a discount of %v. Its gain over the logging policy is %s.",
			infer.Span(r.HeldOut.Value, p.Level), p.log.Start(), p.Discount, infer.Span(r.HeldOut.Gain, p.Level))
		r.Note("The held-out figures rest on the learner's fit of the values. " +
			"Their intervals cover sampling error, and not a poor fit.")
	} else {
		r.Say("The log is too small to value the policy on rows that did not choose it.")
	}
	r.Say("On the rows that chose it the policy scores %s, which is optimistic.", num.Format(float64(r.Value)))
	r.Notes = append(r.Notes, best.Notes...)
	r.Note("The %s learner was refitted in %s.", best.Learner, num.Counted(best.iterations, "iteration"))
	if !best.settled {
		r.Note("The values count the next %s, after which the discount leaves %s of a reward.",
			num.Counted(best.iterations, "step"), num.Percent(math.Pow(p.Discount, float64(best.iterations))))
	}
	if len(best.Shared) > 0 {
		r.Note("The log has too few rows of %s to learn their values, so they were not considered.",
			fault.List(num.Take(p.actions.Names, best.Shared)))
	}
	if barred := share(func(i int) bool {
		return slices.ContainsFunc(p.shares, func(s []float64) bool { return s[i] < p.minShare })
	}); barred > 0 {
		r.Note("In %s of the logged states some action was not considered, "+
			"since the log takes it there less than %s of the time.",
			num.Percent(barred), num.Percent(p.minShare))
	}
	t := result.Table{
		Caption: "Shares of the logged states.",
		Columns: []string{"Action", "Taken in the log", "Chosen by the policy"},
	}
	for a, name := range p.actions.Names {
		logged := share(func(i int) bool { return int(p.actions.Of[i]) == a })
		chosen := share(func(i int) bool { return int(best.choice[i]) == a })
		r.Actions = append(r.Actions, Action{name, result.Number(logged), result.Number(chosen)})
		t.Rows = append(t.Rows, []result.Value{result.Text(name), decide.Percent(logged), decide.Percent(chosen)})
	}
	r.Show("actions", "The actions", result.Block{Table: &t})
	r.showProfiles(p, best, n)
	return r.assign(p, log, best)
}

// showProfiles draws how the choice varies along each of the first few numeric features.
func (r *Result) showProfiles(p problem, best solution, n int) {
	blocks := decide.Profiles(p.x, n, decide.ShareAxis("Share of logged states"),
		num.Map(len(p.actions.Names), func(a int) decide.Curve {
			chosen := func(i int32) float64 { return num.Indicator(int(best.choice[i]) == a) }
			return decide.Curve{Name: p.actions.Names[a], At: chosen}
		}))
	if len(blocks) > 0 {
		r.Show("policy", "What the policy does", blocks...)
	}
}

// unfamiliar marks the states with a value beyond the log's range, or a level or gap that the log lacks.
func (p problem) unfamiliar() []bool {
	marks, rows := make([]bool, p.states()), num.Every(len(p.log.Next))
	for _, c := range p.x {
		seen := slices.Compact(slices.Sorted(slices.Values(num.Take(c.Values(), rows)))) // NaN sorts first.
		for i, v := range c.Values() {
			k, found := slices.BinarySearch(seen, v)
			between := c.Kind() != table.Category && k > 0 && k < len(seen) && !math.IsNaN(seen[k-1])
			marks[i] = marks[i] || !found && !between
		}
	}
	return marks
}

// assign lists the policy's action for each row of the new file, or of the log, and says where it rests on little.
func (r *Result) assign(p problem, log decide.Log, best solution) error {
	target, first := &decide.Target{Log: log, ID: p.ID}, 0
	if p.Apply != nil {
		target, first = p.Apply, p.states()-p.Apply.Len()
	}
	n, unfamiliar := target.Len(), p.unfamiliar()
	shares := num.Map(n, func(k int) float64 { return p.shares[best.choice[first+k]][first+k] })
	remarks := num.Map(n, func(k int) string {
		if unfamiliar[first+k] {
			return "state outside the log"
		} else if shares[k] < p.rare() {
			return "hardly tried"
		}
		return ""
	})
	thin := len(num.Where(n, func(k int) bool { return remarks[k] != "" }))
	advice := ""
	message := fmt.Sprintf("In states like each row's, "+
		"the log took the recommended action at least %s of the time.",
		num.Percent(p.rare()))
	if thin > 0 {
		message = fmt.Sprintf("For %s of %s the log hardly tried the recommended action, or has no such state.",
			num.Count(thin), num.Counted(n, "row"))
		advice = "Those recommendations are guesses. The remark column of assignments.csv marks them."
	}
	r.Check("support", float64(thin), 0, message, advice)
	added := []*table.Column{
		table.Texts("recommended", num.Map(n, func(k int) string { return p.actions.Names[best.choice[first+k]] })),
		table.Numbers("logged_share", shares), table.Texts("remark", remarks),
	}
	for a, name := range p.actions.Names {
		added = append(added, table.Numbers("value_"+name, num.Map(n, func(k int) float64 {
			passedOver := p.shares[a][first+k] < p.minShare && int(best.choice[first+k]) != a
			if passedOver || slices.Contains(best.Shared, int32(a)) {
				return math.NaN()
			}
			return best.Values[a][first+k]
		})))
	}
	sheet, err := target.Sheet(r.Data.Covariates, added...)
	r.Sheets = append(r.Sheets, sheet)
	return err
}

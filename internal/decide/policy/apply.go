package policy

import (
	"errors"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// Applied is a rule's verdict on a new table. Each row's is in assignments.csv.
type Applied struct {
	decide.Report
	Rule         *Node          `json:"rule,omitempty"` // absent if the rows were ranked
	Rows         int            `json:"rows"`
	RowsTreated  int            `json:"rows_treated"`
	ShareTreated result.Number  `json:"share_treated"`
	Spent        result.Number  `json:"spent"`          // the mean cost for a row
	Arms         []result.Count `json:"arms,omitempty"` // the rows given each, if there are several
}

// Apply follows the rule for each row of a new table. Names are the rule's [Result.Columns].
func (r *Result) Apply(target *decide.Target, names []string) (*Applied, error) {
	a := &Applied{Report: target.Report("Whom the rule treats", nil), Rule: r.Rule, Rows: target.Len()}
	if err := a.inspect(target); err != nil {
		return nil, err
	}
	found := num.Map(a.Rows, func(i int) *Node { return r.Rule.find(target.Table, i) })
	groups, actions := make([]string, a.Rows), make([]int, a.Rows)
	t := result.Table{Columns: []string{"Who", "Rule", "Rows"}}
	for _, l := range r.Rule.leaves() {
		rows := num.Where(a.Rows, func(i int) bool { return found[i] == l.Node })
		who, action := l.String(), r.actionOf(l.Node)
		for _, i := range rows {
			groups[i], actions[i] = who, action
		}
		t.Rows = append(t.Rows, []result.Value{result.Text(who), result.Text(l.words()), result.Num(len(rows))})
	}
	a.Say("%s", r.Rule.sentence())
	added := a.count(r, actions, target.Name)
	a.checkBudget(r)
	a.Show("groups", "The groups", result.Block{Table: &t})
	sheet, err := target.Sheet(names, append(added, table.Texts("group", groups))...)
	a.Sheets = append(a.Sheets, sheet)
	return a, err
}

// actionOf returns the action of a stored rule's leaf, or -1 if it names no arm.
func (r *Result) actionOf(leaf *Node) int {
	if !*leaf.Treat || len(r.Arms) < 2 {
		return int(num.Indicator(*leaf.Treat))
	}
	if k := slices.IndexFunc(r.Arms, func(a Arm) bool { return a.Arm == leaf.Arm }); k >= 0 {
		return k + 1
	}
	return -1
}

// count sums up each row's action, and returns the columns that give it.
func (a *Applied) count(r *Result, actions []int, file string) []*table.Column {
	arms := r.Arms
	if len(arms) == 0 { // The first release listed none.
		arms = []Arm{{Cost: r.Cost}}
	}
	rows := make([]int, len(arms)+1)
	for _, action := range actions {
		rows[action]++
	}
	a.RowsTreated = a.Rows - rows[0]
	a.ShareTreated = result.Number(a.RowsTreated) / result.Number(a.Rows)
	a.Say("In %s that is %s of %s, or %s.",
		file, num.Count(a.RowsTreated), num.Counted(a.Rows, "row"), num.Percent(float64(a.ShareTreated)))
	names, given := []string{r.Control}, []string{}
	for k, arm := range arms {
		a.Spent += arm.Cost * result.Number(rows[k+1]) / result.Number(a.Rows)
		names, given = append(names, arm.Arm), append(given, fmt.Sprintf("%q to %s", arm.Arm, num.Count(rows[k+1])))
	}
	treat := table.Numbers("treat", num.Map(a.Rows, func(i int) float64 { return num.Indicator(actions[i] > 0) }))
	if len(arms) == 1 {
		return []*table.Column{treat}
	}
	a.Say("It gives %s, at a cost of %s per row.", num.Listed(given), num.Format(float64(a.Spent)))
	a.Arms = num.Map(len(rows), func(k int) result.Count { return result.Count{Arm: names[k], Rows: rows[k]} })
	return []*table.Column{treat, table.Texts("arm", num.Map(a.Rows, func(i int) string { return names[actions[i]] }))}
}

func (a *Applied) checkBudget(r *Result) {
	used, limit := float64(a.ShareTreated), float64(r.Budget)
	message := fmt.Sprintf("The rule treats %s of these rows, and the budget is %s.",
		num.Percent(used), num.Percent(limit))
	if r.Spend > 0 {
		used, limit = float64(a.Spent), float64(r.Spend)
		message = fmt.Sprintf("The rule costs %s per row here, and the budget is %s.",
			num.Format(used), num.Format(limit))
	} else if limit >= 1 {
		return
	}
	advice := ""
	if used > limit*(1+1e-9) {
		advice = "If the budget is firm, leave some of the chosen rows untreated, or apply the ranking with --ranking."
	}
	a.Check("budget", used, limit, message, advice)
}

// inspect refuses a column that the rule cannot test, and notes values that it was not learned from.
func (a *Applied) inspect(target *decide.Target) error {
	var problems []error
	seen := map[string]bool{}
	for _, t := range a.Rule.tests() {
		if seen[t.Column] {
			continue
		}
		seen[t.Column] = true
		c, err := target.Like(t.Column, t.Type)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		if c.Missing() > 0 && !t.Gaps {
			a.Note("%q is missing in %s, though it never was where the rule was learned. "+
				"Those rows go with the majority.", t.Column, num.Counted(c.Missing(), "row"))
		}
		if unseen := t.unseen(c); len(unseen) > 0 {
			a.Note("%q has levels that the rule was not learned from, which go with its commonest level: %s.",
				t.Column, fault.List(unseen))
		}
	}
	return errors.Join(problems...)
}

func (t *Test) unseen(c *table.Column) []string {
	if t.Type != table.Category {
		return nil
	}
	return slices.DeleteFunc(decide.LevelsOf(c).Names, func(level string) bool {
		return slices.Contains(t.Levels, level) || slices.Contains(t.Others, level)
	})
}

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
	Rule         *Node         `json:"rule"`
	Rows         int           `json:"rows"`
	RowsTreated  int           `json:"rows_treated"`
	ShareTreated result.Number `json:"share_treated"`
}

// Apply follows the rule for each row of a new table. Names are the rule's [Result.Columns].
func (r *Result) Apply(target *decide.Target, names []string) (*Applied, error) {
	a := &Applied{Report: target.Report("Whom the rule treats", nil), Rule: r.Rule, Rows: target.Len()}
	if err := a.inspect(target); err != nil {
		return nil, err
	}
	found := num.Map(a.Rows, func(i int) *Node { return r.Rule.find(target.Table, i) })
	groups, treat := make([]string, a.Rows), make([]float64, a.Rows)
	t := result.Table{Columns: []string{"Who", "Rule", "Rows"}}
	for _, l := range r.Rule.leaves() {
		rows, who := num.Where(a.Rows, func(i int) bool { return found[i] == l.Node }), l.String()
		for _, i := range rows {
			groups[i] = who
			if *l.Treat {
				treat[i], a.RowsTreated = 1, a.RowsTreated+1
			}
		}
		t.Rows = append(t.Rows, []result.Value{result.Text(who), result.Text(l.action()), result.Num(len(rows))})
	}
	a.ShareTreated = result.Number(num.Mean(treat, nil))
	a.Say("%s", r.Rule.sentence())
	a.Say("In %s that is %s of %s, or %s.",
		target.Name, num.Count(a.RowsTreated), num.Counted(a.Rows, "row"), num.Percent(float64(a.ShareTreated)))
	if r.Budget < 1 {
		advice := ""
		if a.ShareTreated > r.Budget {
			advice = "If the budget is firm, leave some of the chosen rows untreated, " +
				"or learn the rule again with a lower --budget."
		}
		a.Check("budget", float64(a.ShareTreated), float64(r.Budget),
			fmt.Sprintf("The rule treats %s of these rows, and the budget is %s.",
				num.Percent(float64(a.ShareTreated)), num.Percent(float64(r.Budget))), advice)
	}
	a.Show("groups", "The groups", result.Block{Table: &t})
	sheet, err := target.Sheet(names, table.Numbers("treat", treat), table.Texts("group", groups))
	a.Sheets = append(a.Sheets, sheet)
	return a, err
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

package scm

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A Contrast is a true effect in the rows drawn.
type Contrast struct {
	Treatment string `json:"treatment"`
	Outcome   string `json:"outcome"`
	// Treated and Control are the levels compared. Both are empty for a dose, which is raised by one unit.
	Treated string        `json:"treated,omitempty"`
	Control string        `json:"control,omitempty"`
	ATE     result.Number `json:"ate"`
	ATT     result.Number `json:"att"`
	ATC     result.Number `json:"atc"`
}

func (c Contrast) String() string {
	ate := num.Format(float64(c.ATE))
	if c.Treated == "" {
		return fmt.Sprintf("The true effect on %s of one more unit of %s is %s.", c.Outcome, c.Treatment, ate)
	}
	text := fmt.Sprintf("The true effect on %s of %s = %s against %s is %s",
		c.Outcome, c.Treatment, c.Treated, c.Control, ate)
	if num.Finite(float64(c.ATT + c.ATC)) {
		text += fmt.Sprintf(" (att %s, atc %s)", num.Format(float64(c.ATT)), num.Format(float64(c.ATC)))
	}
	return text + "."
}

// A Change is how interventions moved one variable's mean.
type Change struct {
	Variable   string        `json:"variable"`
	Natural    result.Number `json:"natural"`
	Intervened result.Number `json:"intervened"`
	Effect     result.Number `json:"effect"`
}

func (c Change) String() string {
	return fmt.Sprintf("The intervention moves the mean of %s from %s to %s: a true effect of %s.",
		c.Variable, num.Format(float64(c.Natural)), num.Format(float64(c.Intervened)), num.Format(float64(c.Effect)))
}

// meanWhere averages x over the rows that have it and that keep, if not nil, accepts.
func meanWhere(x []float64, keep func(i int) bool) result.Number {
	rows := num.Where(len(x), func(i int) bool { return !math.IsNaN(x[i]) && (keep == nil || keep(i)) })
	return result.Number(num.Mean(num.Take(x, rows), nil))
}

// noteGaps says how many rows have no effect on a variable, since they lack it in one of the two worlds.
func (w *World) noteGaps(variable string, effects []float64) {
	gaps := len(num.Where(len(effects), func(i int) bool { return math.IsNaN(effects[i]) }))
	note := fmt.Sprintf("the true effect on %s leaves out %s of %s, "+
		"in which it is missing in one of the two worlds compared",
		variable, num.Count(gaps), num.Counted(len(effects), "row"))
	if gaps > 0 && !slices.Contains(w.Notes, note) {
		w.Notes = append(w.Notes, note)
	}
}

// Changes compares w with the same rows under no intervention. For each variable
// that moved it returns the change in mean, and its natural values as a column.
func (w *World) Changes(natural *World) (changes []Change, columns []*table.Column) {
	for k, e := range w.model.equations {
		now, before := w.columns[k], natural.columns[k]
		if !e.written() || now.Hash() == before.Hash() {
			continue
		}
		columns = append(columns, before.Renamed(e.name+"_natural"))
		if e.forced == nil && now.Kind() != table.Category && before.Kind() != table.Category {
			moves := num.Map(w.rows, func(i int) float64 { return now.Values()[i] - before.Values()[i] })
			inBoth := func(i int) bool { return !math.IsNaN(moves[i]) }
			from, to := meanWhere(before.Values(), inBoth), meanWhere(now.Values(), inBoth)
			w.noteGaps(e.name, moves)
			changes = append(changes, Change{e.name, from, to, to - from})
		}
	}
	return changes, columns
}

// A setting is one value that a treatment is forced to.
type setting struct{ level, expression, suffix string }

// settings returns the values to compare, the control first: a number's only
// two values, each text, or a dose and one more.
func settings(c *table.Column) ([]setting, error) {
	const mostLevels = 20
	_, first := c.Groups()
	switch levels, own := c.Levels(), "`"+c.Name()+"`"; {
	case c.Kind() == table.Binary:
		return []setting{{"0", "0", "_control"}, {"1", "1", "_treated"}}, nil
	case c.Kind() == table.Number && len(first) == 2: // A study takes these as arms too.
		low, high := c.Text(int(first[0])), c.Text(int(first[1]))
		return []setting{{low, low, "_control"}, {high, high, "_treated"}}, nil
	case c.Kind() == table.Number:
		return []setting{{"", own, "_as_is"}, {"", own + " + 1", "_plus_one"}}, nil
	case len(levels) < 2 || len(levels) > mostLevels:
		return nil, fault.New("the treatment %q must be a number, or text with 2 to %d levels", c.Name(), mostLevels)
	default:
		if k := slices.Index(levels, "control"); k > 0 {
			levels = slices.Concat(levels[k:k+1], levels[:k], levels[k+1:])
		}
		return num.Map(len(levels), func(k int) setting {
			return setting{levels[k], strconv.Quote(levels[k]), "_" + levels[k]}
		}), nil
	}
}

// Contrasts runs w's rows again at each setting of the treatment, whose kind is
// judged in the natural world. It returns the true effects, and as columns each
// row's counterfactuals and its own effect.
func (w *World) Contrasts(
	ctx context.Context, natural *World, treatment, outcome string,
) (contrasts []Contrast, columns []*table.Column, err error) {
	a, y, err := w.roles(treatment, outcome)
	if err != nil {
		return nil, nil, err
	}
	values, err := settings(natural.columns[a])
	if err != nil {
		return nil, nil, err
	}
	worlds := make([]*World, len(values))
	for k, value := range values {
		forced, err := w.model.Do("`" + treatment + "` = " + value.expression)
		if err == nil {
			worlds[k], err = forced.Simulate(ctx, w.rows, uint64(w.seed))
		}
		for _, problem := range fault.All(err) {
			problem.What = fmt.Sprintf("to find the true effect, %s is set to %s; then %s",
				treatment, value.expression, problem.What)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	for j, e := range w.model.equations {
		moved := slices.ContainsFunc(worlds, func(other *World) bool {
			return other.columns[j].Hash() != w.columns[j].Hash()
		})
		for k, value := range values {
			if j == y || j != a && moved && e.written() {
				columns = append(columns, worlds[k].columns[j].Renamed(e.name+value.suffix))
			}
		}
	}
	in := func(s setting) func(int) bool {
		return func(i int) bool { return s.level != "" && w.columns[a].Text(i) == s.level }
	}
	for k := 1; k < len(values); k++ {
		treated, control := worlds[k].columns[y].Values(), worlds[0].columns[y].Values()
		effects := num.Map(w.rows, func(i int) float64 { return treated[i] - control[i] })
		contrasts = append(contrasts, Contrast{
			Treatment: treatment, Outcome: outcome, Treated: values[k].level, Control: values[0].level,
			ATE: meanWhere(effects, nil),
			ATT: meanWhere(effects, in(values[k])),
			ATC: meanWhere(effects, in(values[0])),
		})
		w.noteGaps(outcome, effects)
		name := "true_effect"
		if len(values) > 2 {
			name += values[k].suffix
		}
		columns = append(columns, table.Numbers(name, effects))
	}
	return contrasts, columns, nil
}

func (w *World) roles(treatment, outcome string) (a, y int, err error) {
	if a, err = w.model.need(treatment); err != nil {
		return 0, 0, err
	}
	if y, err = w.model.need(outcome); err != nil {
		return 0, 0, err
	}
	if a == y {
		return 0, 0, fault.New("%q is both the treatment and the outcome", outcome).
			Try("choose two different variables")
	}
	if w.columns[y].Kind() == table.Category {
		return 0, 0, fault.New("the outcome %q is text, which has no average", outcome).
			At("%s", w.model.equations[y].where).Try("make it a number")
	}
	return a, y, nil
}

package power

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/pipeline/result"
)

// planGuardrails finds the rows that show each guardrail to be within its margin, by the scorecard's one-sided test.
func (r *Result) planGuardrails(all []noise, o Options) error {
	if len(all) == 0 {
		return nil
	}
	shares := o.shares()
	t := result.Table{
		Caption: fmt.Sprintf("For a power of %s to show that a metric which does not move is within its margin.",
			num.Percent(o.Power)),
		Columns: []string{"Guardrail", "Margin", "Read", "Rows needed", "Power"},
	}
	hardest, asked := 0, o
	for k, y := range all {
		margin, relative := parseEffect(y.margin)
		if relative && !y.relative {
			return fault.New("the margin of %s is a percentage, but it has no positive mean to take that of", y.name).
				In("guardrails").Try("give the margin in its units")
		} else if relative {
			margin *= y.baseline
		}
		if !y.falls {
			margin = -margin
		}
		once := test{y, shares[0], slices.Min(shares[1:]), 2 * (1 - o.Level) / float64(len(shares)-1)}
		once.rate, once.falls = false, !y.falls // With no effect, the arms have one variance.
		p := y.planFor(margin)
		asked.Effect = y.margin
		p.OneLook, p.Sequential = once.reach(margin, asked), once.atAnyLook().reach(margin, asked)
		r.Guardrails = append(r.Guardrails, p)
		if rows := p.OneLook.RowsNeeded; math.IsNaN(float64(rows)) || rows > r.Guardrails[hardest].OneLook.RowsNeeded {
			hardest = k
		}
		for way, reach := range []Reach{p.OneLook, p.Sequential} {
			t.Rows = append(t.Rows, []result.Value{
				result.Text(y.name), result.Text(y.margin), result.Text(readings[way]), result.Num(reach.RowsNeeded),
				decide.Percent(reach.Power),
			})
		}
	}
	y, p := all[hardest], r.Guardrails[hardest]
	r.Say("To ship, each guardrail must be shown to hold. That on %s needs the most: %s, or with `sequential` %s.",
		y.name, y.size(float64(p.OneLook.RowsNeeded), o.PerDay), y.size(float64(p.Sequential.RowsNeeded), o.PerDay))
	r.Show("guardrails", "The guardrails", result.Block{Table: asked.trim(t)})
	return nil
}

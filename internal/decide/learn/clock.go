package learn

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/io/table"
)

// A clock says what to make of episodes that all end at the same step. A state that
// does not show the step cannot explain such an end, and would have it come at random.
type clock struct {
	// horizon is that number of steps, if the steps are all alike, so that the end only stops the count of the rewards.
	horizon int
	// timed says that the step itself matters. The policy cannot see it, but its evaluation does.
	timed bool
}

func (p *problem) readClock() {
	const shortest = 10 // a shorter episode would lose too much with its last step
	t := p.transitions
	longest, last := 0, []int32(nil)
	for _, rows := range t.Episodes {
		if len(rows) > longest {
			longest, last = len(rows), nil
		}
		if len(rows) == longest {
			last = append(last, rows[len(rows)-1])
		}
	}
	goesOn := func(i int32) bool { return t.Next[i] != decide.Ended }
	if longest < 2 || len(last) < max(2, len(t.Episodes)/50) || slices.ContainsFunc(last, goesOn) || t.Reward == nil {
		return
	}
	var earlier, before []int32
	for _, rows := range t.Episodes {
		earlier = append(earlier, rows[:min(len(rows), longest-1)]...)
		if len(rows) == longest {
			before = append(before, rows[longest-2])
		}
	}
	switch {
	case slices.ContainsFunc(t.State, func(c *table.Column) bool { return separates(c, last, earlier) }):
	case longest < shortest || differ(num.Take(t.Reward, last), num.Take(t.Reward, before)):
		p.timed = true
		p.report.Note("Episodes end after %d steps, which the state does not show. "+
			"The policy acts alike at every step; one that knew the step might earn more. "+
			"For that, add %q to --state.", longest, p.Step)
	default:
		p.horizon = longest
		p.report.Drop("no next state", len(last))
		p.report.Note("Episodes end after %d steps, whatever their state, so a value counts that many. "+
			"Left out: %s at the last step, whose next state is unknown.", longest, num.Counted(len(last), "row"))
	}
}

// separates reports whether a column's values in some rows are all beyond, or other levels than, those in the others.
func separates(c *table.Column, some, others []int32) bool {
	a, b := num.Take(c.Values(), some), num.Take(c.Values(), others)
	if c.Kind() != table.Category {
		return slices.Min(a) > slices.Max(b) || slices.Max(a) < slices.Min(b)
	}
	slices.Sort(a)
	return !slices.ContainsFunc(b, func(level float64) bool {
		_, found := slices.BinarySearch(a, level)
		return found
	})
}

// differ reports whether paired rewards clearly differ in their mean or spread, as where the last is a final score.
func differ(last, before []float64) bool {
	centre, spread := num.Mean(before, nil), math.Sqrt(num.Variance(before, nil))
	for _, f := range []func(float64) float64{func(v float64) float64 { return v }, math.Abs} {
		gaps := num.Map(len(last), func(k int) float64 { return f(last[k]-centre) - f(before[k]-centre) })
		noise := math.Sqrt(num.Variance(gaps, nil) / float64(len(gaps)-1))
		if math.Abs(num.Mean(gaps, nil)) > max(num.Critical(0.999, float64(len(gaps)-1))*noise, 0.2*spread) {
			return true
		}
	}
	return false
}

// usable returns the episodes, less any last step that the horizon cut off.
func (p *problem) usable() [][]int32 {
	episodes := slices.Clone(p.transitions.Episodes)
	for e, rows := range episodes {
		if len(rows) == p.horizon {
			episodes[e] = rows[:len(rows)-1]
		}
	}
	return episodes
}

// length returns the discounted number of steps that a value counts, if that is the same under every policy.
func (p *problem) length() (steps float64, fixed bool) {
	count, discount := p.horizon, p.Options.Discount
	if p.Ending > 0 {
		count = len(p.episodes[0])
		varies := func(rows []int32) bool { return len(rows) != count || p.Next[rows[len(rows)-1]] != decide.Ended }
		if slices.ContainsFunc(p.episodes, varies) || count > 1 && !p.fromStarts() {
			return 0, false
		}
	}
	switch {
	case count == 0:
		return 1 / (1 - discount), true
	case discount == 1:
		return float64(count), true
	}
	return (1 - math.Pow(discount, float64(count))) / (1 - discount), true
}

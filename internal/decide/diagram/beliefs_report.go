package diagram

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/pipeline/result"
)

// Beliefs is a solved process. The result's expected utility is what its policy is sure to be worth.
type Beliefs struct {
	States []string `json:"states"`
	// AtMost bounds what any policy is worth, and IfSeen is the best value if the state were always seen.
	AtMost result.Number `json:"at_most"`
	IfSeen result.Number `json:"if_seen"`
	// Situations are the likeliest beliefs that the policy reaches. The first is the start.
	Situations []Situation `json:"situations"`
	// Plans are the policy for any belief: take the action of the one whose values have the highest mean under it.
	Plans []Plan `json:"plans"`
}

// A Situation is a belief, and what the policy does there.
type Situation struct {
	Belief []result.Number `json:"belief"`
	Choose string          `json:"choose"`
	Value  result.Number   `json:"value"`
	Then   []Turn          `json:"then"`
}

// A Turn is an observation that may follow, and the situation that it leads to, from 1, or 0 if that is not listed.
type Turn struct {
	Observation string        `json:"observation"`
	Probability result.Number `json:"probability"`
	Situation   int           `json:"situation"`
}

// A Plan is an action, and the value in each state of starting with it.
type Plan struct {
	Choose string          `json:"choose"`
	Values []result.Number `json:"values"`
}

func numbers(x []float64) []result.Number {
	return num.Map(len(x), func(k int) result.Number { return result.Number(x[k]) })
}

func (p *process) run(ctx context.Context, title string) (*Result, error) {
	s := newSearch(p)
	seen := num.Dot(s.corners, p.start)
	if err := s.solve(ctx); err != nil {
		return nil, err
	}
	_, value := s.best(p.start)
	b := &Beliefs{
		States: p.states, AtMost: result.Number(max(value, s.ceiling(p.start))),
		IfSeen: result.Number(max(value, seen)), Situations: s.situations(),
		Plans: num.Map(len(s.plans), func(k int) Plan {
			return Plan{p.actions[s.plans[k].action], numbers(s.plans[k].values)}
		}),
	}
	r := &Result{
		Report: decide.NewReport(title), ExpectedUtility: result.Number(value),
		Policy: []Rule{}, Information: []Information{}, Beliefs: b,
	}
	r.Say("The best policy found has an expected total of %s, at a discount of %v. It starts with %q.",
		num.Format(value), p.discount, b.Situations[0].Choose)
	r.Say("Seeing the state at every step would add %s.", num.Format(excess(float64(b.IfSeen), value)))
	r.judgeGap(p, float64(b.AtMost)-value)
	r.Show("policy", "The best policy", b.table())
	if len(p.states) == 2 {
		r.Show("beliefs", "What to do at each belief", s.figure())
	}
	return r, nil
}

func (r *Result) judgeGap(p *process, gap float64) {
	const slight = 1e-3 // of the span
	advice := ""
	if gap > slight*p.span() && p.span() > 0 {
		advice = "The search stopped at its limit. The policy is worth what is said, but may not be the best. " +
			"Merge states or observations, or lower the discount."
	}
	r.Check("converged", gap, slight*p.span(),
		fmt.Sprintf("No policy is worth more than %s above this one.", num.Format(gap)), advice)
}

// situations follows the policy from the start, always to the likeliest belief that is not listed yet.
func (s *search) situations() (all []Situation) {
	const most = 30
	type branch struct {
		sequel
		turn *Turn
	}
	var listed [][]float64
	open := []branch{{sequel{1, s.start}, &Turn{}}}
	for len(open) > 0 {
		slices.SortStableFunc(open, func(a, b branch) int { return cmp.Compare(b.chance, a.chance) })
		at := open[0]
		open = open[1:]
		at.turn.Situation = 1 + slices.IndexFunc(listed, func(belief []float64) bool {
			return slices.EqualFunc(belief, at.belief, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 })
		})
		if at.turn.Situation > 0 || len(listed) == most {
			continue
		}
		listed = append(listed, at.belief)
		at.turn.Situation = len(listed)
		p, value := s.best(at.belief)
		then := make([]Turn, 0, len(s.observations)) // It never moves, so its turns can be filled in later.
		for o, next := range s.sequels(at.belief, p.action) {
			if next.belief != nil {
				then = append(then, Turn{Observation: s.observations[o], Probability: result.Number(next.chance)})
				next.chance *= at.chance * s.discount
				open = append(open, branch{next, &then[len(then)-1]})
			}
		}
		all = append(all, Situation{numbers(at.belief), s.actions[p.action], result.Number(value), then})
	}
	return all
}

func (b *Beliefs) table() result.Block {
	const mostNamed = 4
	t := result.Table{
		Caption: "Start in situation 1, take its action, and go where the observation leads. " +
			"For a belief that is not listed, results.json has the plans that give its action.",
		Columns: []string{"Situation", "Belief", "Choose", "Value", "Then"},
	}
	for k, s := range b.Situations {
		order := num.Where(len(s.Belief), func(state int) bool { return s.Belief[state] >= 0.0005 })
		if len(order) > mostNamed {
			slices.SortStableFunc(order, func(i, j int32) int { return cmp.Compare(s.Belief[j], s.Belief[i]) })
			order = order[:mostNamed]
		}
		belief := num.Map(len(order), func(j int) string {
			return b.States[order[j]] + " " + num.Percent(float64(s.Belief[order[j]]))
		})
		then := num.Map(len(s.Then), func(j int) string {
			if s.Then[j].Situation == 0 {
				return s.Then[j].Observation + ": not listed"
			}
			return fmt.Sprintf("%s: to %d", s.Then[j].Observation, s.Then[j].Situation)
		})
		t.Rows = append(t.Rows, []result.Value{
			result.Num(k + 1), result.Text(strings.Join(belief, ", ")), result.Text(s.Choose), result.Num(s.Value),
			result.Text(strings.Join(then, "; ")),
		})
	}
	return result.Block{Table: &t}
}

// figure draws the value of every belief about two states, marked by its action.
func (s *search) figure() result.Block {
	const steps = 100
	f := result.Figure{
		Name: "beliefs", Title: "Value and action, by belief", Layout: result.Plane,
		Caption: "The search is surest of the beliefs that the policy reaches. At others a better action may exist.",
		X:       result.Axis{Label: "Chance of " + s.states[0], Percent: true}, Y: result.Axis{Label: "Expected total"},
	}
	series := num.Map(len(s.actions), func(a int) result.Series {
		return result.Series{Name: s.actions[a], Mark: result.Dots}
	})
	for k := range steps + 1 {
		chance := float64(k) / steps
		p, value := s.best([]float64{chance, 1 - chance})
		at := result.Point{X: result.Number(chance), Y: result.Number(value)}
		series[p.action].Points = append(series[p.action].Points, at)
	}
	f.Series = slices.DeleteFunc(series, func(one result.Series) bool { return one.Points == nil })
	return result.Block{Figure: &f}
}

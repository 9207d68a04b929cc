package graph

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/causal/causal/internal/dev/near"
)

// A model gives each node of a world a random chance of being 1 for each setting of its parents.
type model struct {
	world
	chance []map[uint32]float64
}

func randomModel(r *rand.Rand, w world) model {
	m := model{world: w}
	for _, parents := range w.parents {
		chance := map[uint32]float64{}
		for _, setting := range subsets(parents) {
			chance[setting] = 0.05 + 0.9*r.Float64()
		}
		m.chance = append(m.chance, chance)
	}
	return m
}

// joint returns the distribution of the named nodes, leaving out the equations of those set by intervention.
func (m model) joint(intervened uint32) []float64 {
	joint := make([]float64, 1<<m.n)
	for state := range uint32(1) << len(m.parents) {
		p := 1.0
		for v, parents := range m.parents {
			one := m.chance[v][state&parents]
			if intervened>>v&1 == 0 {
				p *= []float64{1 - one, one}[state>>v&1]
			}
		}
		joint[state&(1<<m.n-1)] += p
	}
	return joint
}

func margin(joint []float64, nodes, state uint32) (p float64) {
	for s, q := range joint {
		if uint32(s)&nodes == state&nodes {
			p += q
		}
	}
	return p
}

func evaluate(g *Graph, product []*term, joint []float64, state uint32) float64 {
	value := 1.0
	for _, t := range product {
		switch {
		case t.over != nil:
			over, total := mask(g.named(t.over)...), 0.0
			for _, setting := range subsets(over) {
				total += evaluate(g, t.above, joint, state&^over|setting)
			}
			value *= total
		case t.below != nil:
			value *= evaluate(g, t.above, joint, state) / evaluate(g, t.below, joint, state)
		default:
			given := mask(g.named(t.free.minus(t.head))...)
			value *= margin(joint, mask(g.named(t.free)...), state) / margin(joint, given, state)
		}
	}
	return value
}

func TestEachFormulaEqualsTheInterventionalDistribution(t *testing.T) {
	beyondAdjustment, ratios := 0, 0
	eachEffect(t, 6000, 7, func(r *rand.Rand, w world, x, y int, e *Effect) error {
		formula, whyNot := e.identify()
		if whyNot != "" || e.optimalSet() != nil && r.IntN(10) > 0 { // most of the time goes to the hard cases
			return nil
		}
		if e.optimalSet() == nil {
			beyondAdjustment++
		}
		text := e.g.print(formula, e.g.set(e.x, e.y))
		if strings.Contains(text, "/") {
			ratios++
		}
		free := mask(e.g.named(freeIn(formula))...)
		if free&^w.observed != 0 {
			return fmt.Errorf("%s uses a latent node", text)
		}
		m := randomModel(r, w)
		seen, forced := m.joint(0), m.joint(1<<x)
		for _, state := range subsets(free | 1<<x) {
			got, want := evaluate(e.g, formula, seen, state), margin(forced, 1<<x|1<<y, state)
			if !near.Equal(got, want, 1e-12) {
				return fmt.Errorf("%s = %v, want %v", text, got, want)
			}
		}
		return nil
	})
	if beyondAdjustment < 100 || ratios < 10 {
		t.Errorf("only %d formulas went beyond adjustment, and %d had a ratio", beyondAdjustment, ratios)
	}
}

// Shpitser and Pearl (2006): an effect is identified unless the graph holds a hedge.
func TestUnidentifiedExactlyWhenThereIsAHedge(t *testing.T) {
	eachEffect(t, 2000, 7, func(_ *rand.Rand, w world, _, _ int, e *Effect) error {
		g := e.g.project()
		toOutcome := closure(g.set(e.y), g.parents, g.every.without(e.x))
		district := func(s set) bool { return closure(g.set(s.first()), g.spouses, s).size() == s.size() }
		hedge := false
		for _, outer := range subsets(w.observed) {
			f, _ := g.lookup(names(outer))
			if !f.has(e.x) || !district(f) {
				continue
			}
			for _, inner := range subsets(outer & mask(g.named(toOutcome)...))[1:] {
				roots, _ := g.lookup(names(inner))
				hedge = hedge || district(roots) && closure(roots, g.parents, f).size() == f.size()
			}
		}
		if a := e.Answer(DefaultLimit); a.Identified == hedge {
			return fmt.Errorf("identified = %v, hedge = %v", a.Identified, hedge)
		}
		return nil
	})
}

func TestFormulasReadAsInTheTextbook(t *testing.T) {
	for text, want := range map[string]string{
		"A -> Y":                          "P(Y | A)",
		"A <- X -> Y; A -> Y":             "Σ_{X} P(Y | A, X) P(X)",
		"A -> M -> Y; A <-> Y":            "Σ_{M} P(M | A) Σ_{A'} P(A') P(Y | A', M)",
		"Y -> A":                          "P(Y)",
		"W -> Z -> A -> Y; A <-> W <-> Y": "[Σ_{W} P(W) P(A | W, Z) P(Y | A, W, Z)] / [Σ_{W} P(W) P(A | W, Z)]",
	} {
		if got := effect(t, text, "A", "Y").Answer(DefaultLimit).Formula; got != "P(Y | do(A)) = "+want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

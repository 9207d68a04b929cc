package scm

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/textfile"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/stat/graph"
)

func run(t *testing.T, text string, rows int, interventions ...string) (*World, error) {
	t.Helper()
	m, err := Parse("m", text)
	for _, intervention := range interventions {
		if err == nil {
			m, err = m.Do(intervention)
		}
	}
	if err != nil {
		return nil, err
	}
	return m.Simulate(t.Context(), rows, 1)
}

func mustRun(t *testing.T, text string, rows int, interventions ...string) *World {
	t.Helper()
	w, err := run(t, text, rows, interventions...)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func (w *World) values(name string) []float64 { return w.columns[w.model.find(name)].Values() }

func TestDrawsHaveTheirMoments(t *testing.T) {
	const rows = 20_000
	for text, want := range map[string][2]float64{
		"normal()":                  {0, 1},
		"normal(3, max(1, 2))":      {3, 4},
		"normal() - normal()":       {0, 2},
		"normal(normal(1, 2), 1)":   {1, 5},
		"uniform(2, 8)":             {5, 3},
		"bernoulli(0.2)":            {0.2, 0.16},
		"exponential(2)":            {2, 4},
		"poisson(3)":                {3, 3},
		"categorical(1, 0, 3)":      {1.5, 0.75},
		"len('normal(#') + 0 # why": {8, 0},
	} {
		x := mustRun(t, "outcome x = "+text, rows).values("x")
		mean, variance := num.Mean(x, nil), num.Variance(x, nil)
		if !near.Equal(mean, want[0], 4*math.Sqrt(want[1]/rows)) || !near.Equal(variance, want[1], 0.07*want[1]) {
			t.Errorf("%s has mean %v and variance %v, want %v", text, mean, variance, want)
		}
	}
}

const mediated = `gain = 3
latent u = normal()
x = normal(u, 1)
treatment a = bernoulli(logistic(x))
m = 2*a + normal()
outcome y = m + gain*a*x + u + normal()`

func TestCounterfactualsHoldTheNoiseFixed(t *testing.T) {
	w := mustRun(t, mediated, 500)
	contrasts, columns, err := w.Contrasts(t.Context(), w, "a", "y")
	if err != nil {
		t.Fatal(err)
	}
	data, _ := w.Data(columns...)
	want := []string{"x", "a", "m", "y", "m_control", "m_treated", "y_control", "y_treated", "true_effect"}
	if !slices.Equal(data.Names(), want) {
		t.Fatalf("columns %v, want %v", data.Names(), want)
	}
	x, a := w.values("x"), w.values("a")
	for i, effect := range data.Column("true_effect").Values() {
		seen := data.Column([]string{"y_control", "y_treated"}[int(a[i])]).Values()[i]
		if !near.Equal(effect, 2+3*x[i], 1e-12) || seen != w.values("y")[i] {
			t.Fatalf("row %d has the effect %v at x = %v", i, effect, x[i])
		}
	}
	c := contrasts[0]
	if !near.Equal(c.ATE, 2+3*num.Mean(x, nil), 1e-9) || !near.Equal(c.ATT, 2+3*num.Mean(x, a), 1e-9) {
		t.Errorf("got %+v", c)
	}
}

func TestAnInterventionMovesOnlyWhatDescendsFromIt(t *testing.T) {
	natural, shifted := mustRun(t, mediated, 200), mustRun(t, mediated, 200, "m = m + 5")
	changes, columns := shifted.Changes(natural)
	if len(changes) != 1 || !near.Equal(changes[0].Effect, 5, 1e-12) || len(columns) != 2 {
		t.Errorf("got %+v with %d columns, want y to rise by 5", changes, len(columns))
	}
	longer := mustRun(t, "extra = normal()\n"+mediated, 300)
	if !slices.Equal(longer.values("y")[:200], natural.values("y")) {
		t.Error("another equation and more rows changed the draws")
	}
}

func TestGraphFollowsTheEquations(t *testing.T) {
	for interventions, want := range map[string]string{"": "{x}", "a=bernoulli(0.5)": "{}"} {
		g, err := graph.Parse("g", mustRun(t, mediated, 1, strings.Fields(interventions)...).model.Graph())
		if err != nil {
			t.Fatal(err)
		}
		e, _ := g.Effect("a", "y")
		sets, _ := e.AdjustmentSets(5)
		if len(sets) != 1 || graph.Braces(sets[0]) != want || g.Has("gain") ||
			!slices.Equal(g.Latent(), []string{"u"}) {
			t.Errorf("under %q the sets are %v, want %s", interventions, sets, want)
		}
	}
}

var faulty = map[string]string{
	"":                            "no variable to write",
	"x = normal()\nx = 1":         `m:2: "x" already has an equation`,
	"y = x\nx = normal()":         `m:1: "y" reads "x", which has no equation above it`,
	"x = x + normal()":            `reads "x"`,
	"x normal()":                  "is not an equation",
	"latnet u = normal()":         `did you mean "latent"?`,
	"x = normal(1)":               "normal is given 1 argument",
	"x = normal(0, 1":             "never closed",
	"x = gaussian(0, 1)":          "noise comes from normal",
	"\nx = bernoulli(1 + 1)":      "m:2: in row 1, bernoulli is given [2]",
	"x = normal(0, -1)":           "sd of 0 or more",
	"x = normal('a', 1)":          "is text",
	"outcome x = 1\noutcome y= 2": "already marked",
}

func TestFaultsSayWhereAndWhy(t *testing.T) {
	for text, want := range faulty {
		if _, err := run(t, text, 3); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
	for _, intervention := range []string{"a", "b=1", "a=y", "a=="} {
		if _, err := run(t, mediated, 3, intervention); !errors.Is(err, fault.ErrInput) {
			t.Errorf("--do %s gives %v", intervention, err)
		}
	}
}

func FuzzModel(f *testing.F) {
	f.Add(mediated)
	for text := range faulty {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		w, err := run(t, textfile.Decode(text), 3)
		if err == nil {
			_, err = graph.Parse("g", w.model.Graph())
		} else if errors.Is(err, fault.ErrInput) {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}

func TestATreatmentOfTwoNumbersIsComparedAsArms(t *testing.T) {
	w := mustRun(t, "a = 10*bernoulli(0.5) - 3\ny = a*a", 50)
	contrasts, _, err := w.Contrasts(t.Context(), w, "a", "y")
	if want := (Contrast{"a", "y", "7", "-3", 40, 40, 40}); err != nil || contrasts[0] != want {
		t.Errorf("got %v, %v, want %v", contrasts, err, want)
	}
}

func TestAnEffectComparesTheSameRowsAndCountsTheOthers(t *testing.T) {
	// Treatment adds 1, and hides the rows with a high x.
	const text = "x = normal()\na = 0*x\ny = a == 1 && x > 0 ? nil : x + a"
	w := mustRun(t, text, 200, "a=1")
	changes, _ := w.Changes(mustRun(t, text, 200))
	if !near.Equal(changes[0].Effect, 1, 1e-12) || !strings.Contains(strings.Join(w.Notes, ""), "leaves out") {
		t.Errorf("got %v with the notes %q", changes, w.Notes)
	}
}

func TestAParameterGivenNoiseBecomesAHiddenCause(t *testing.T) {
	w := mustRun(t, "k = 1\nhalf = k/2\na = normal(half, 1)\ny = normal(k, 1)", 5, "k=normal()")
	g, err := graph.Parse("g", w.model.Graph())
	if err != nil || !slices.Equal(g.Latent(), []string{"half", "k"}) {
		t.Errorf("the graph is %s, %v", w.model.Graph(), err)
	}
}

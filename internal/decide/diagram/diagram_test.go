package diagram

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/dev/near"
)

// The oil wildcatter of Raiffa (1968), with the figures of Murphy's section 34.2.
const wildcatter = `chance:
  oil: {states: [dry, wet, soaking], table: [0.5, 0.3, 0.2]}
  sound:
    states: [diffuse, open, closed]
    given: oil
    table:
      dry: [0.6, 0.3, 0.1]
      wet: [0.3, 0.4, 0.3]
      soaking: {closed: 1/2, diffuse: 0.1, open: 0.4}
decisions:
  drill: {options: [no, yes], knows: []}
utilities:
  profit:
    given: [drill, oil]
    table: {no: 0, yes: [-70, 50, 200]}
`

func solve(t *testing.T, text string) *Result {
	t.Helper()
	r, err := Run(t.Context(), "d.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestWildcatterWithoutASounding(t *testing.T) {
	r := solve(t, wildcatter)
	near.Check(t, "expected utility", r.ExpectedUtility, 20, 1e-9)
	// Knowing the oil: 0.3×50 + 0.2×200 − 20. Knowing the sounding: 11.5 + 21 − 20;
	// the book prints 12.2, though its own 0.35×32.9 + 0.24×87.5 is 32.5.
	near.Check(t, "value of oil", r.Information[0].Value, 35, 1e-9)
	near.Check(t, "value of sound", r.Information[1].Value, 12.5, 1e-9)
	if len(r.Policy) != 1 || r.Policy[0].Choose != "yes" {
		t.Errorf("policy = %+v, want to drill", r.Policy)
	}
}

func TestWildcatterWithASounding(t *testing.T) {
	r := solve(t, strings.Replace(wildcatter, "knows: []", "knows: [sound]", 1))
	near.Check(t, "expected utility", r.ExpectedUtility, 32.5, 1e-9)
	for i, want := range []struct {
		chance, drilling float64
		choose           string
	}{{0.41, -12.5 / 0.41, "no"}, {0.35, 11.5 / 0.35, "yes"}, {0.24, 87.5, "yes"}} {
		rule := r.Policy[i]
		near.Check(t, "chance of "+rule.Given[0].State, rule.Probability, want.chance, 1e-9)
		near.Check(t, "drilling after "+rule.Given[0].State, rule.Options[1].ExpectedUtility, want.drilling, 1e-9)
		if rule.Choose != want.choose {
			t.Errorf("rule %+v, want %s", rule, want.choose)
		}
	}
	if !r.Information[1].Known || r.Information[1].Value != 0 {
		t.Errorf("information = %+v, want the sounding known and worth nothing more", r.Information[1])
	}
}

func TestATestIsBoughtOnlyBelowItsValue(t *testing.T) {
	const staged = `chance:
  oil: {states: [dry, wet, soaking], table: [0.5, 0.3, 0.2]}
  sound:
    states: [diffuse, open, closed, unknown]
    given: [test, oil]
    table:
      no: [0, 0, 0, 1]
      yes: [[0.6, 0.3, 0.1, 0], [0.3, 0.4, 0.3, 0], [0.1, 0.4, 0.5, 0]]
decisions:
  test: {options: &either [no, yes]}
  drill: {options: *either, knows: sound}
utilities:
  fee: {given: test, table: [0, -FEE]}
  profit: {given: [drill, oil], table: {no: 0, yes: [-70, 50, 200]}}
`
	cheap := solve(t, strings.Replace(staged, "FEE", "12", 1))
	dear := solve(t, strings.Replace(staged, "FEE", "13", 1))
	near.Check(t, "with a fee of 12", cheap.ExpectedUtility, 20.5, 1e-9)
	near.Check(t, "with a fee of 13", dear.ExpectedUtility, 20, 1e-9)
	if cheap.Policy[0].Choose != "yes" || len(cheap.Policy) != 4 ||
		dear.Policy[0].Choose != "no" || len(dear.Policy) != 2 {
		t.Errorf("policies = %+v and %+v", cheap.Policy, dear.Policy)
	}
	early := cheap.Information[2]
	if early.Node != "sound" || early.Before != "test" || !math.IsNaN(float64(early.Value)) {
		t.Errorf("%+v: a test's result cannot be known before the test is chosen", early)
	}
}

func TestWindowsTextIsRead(t *testing.T) {
	windows := "\ufeff" + strings.ReplaceAll(wildcatter, "\n", "\r\n")
	near.Check(t, "expected utility", solve(t, windows).ExpectedUtility, 20, 1e-9)
}

func TestMistakesNameTheirLine(t *testing.T) {
	for _, c := range []struct{ old, typed, want string }{
		{"[0.3, 0.4, 0.3]", "[0.3, 0.4, 0.2]", `d.yaml:8: the row of "sound" for oil = wet sums to 0.9, not 1`},
		{
			"[0.6, 0.3, 0.1]", "[0.8, 0.3, -0.1]",
			`d.yaml:7: the row of "sound" for oil = dry gives "closed" the probability -0.1`,
		},
		{"[0.5, 0.3, 0.2]", "[0.5, 0.5]", `d.yaml:2: the table of "oil" needs 3 entries`},
		{"      wet: [0.3, 0.4, 0.3]\n", "", `d.yaml:6: the row of "sound" for oil = wet is missing`},
		{"given: oil", "given: oli", `did you mean "oil"?`},
		{"given: oil", "gven: oil", `d.yaml:5: chance node "sound" has the unknown key "gven"`},
		{"given: oil", "given: profit", `is a utility`},
		{"soaking], table", "soaking], given: sound, table", `depends on itself`},
		{"knows: []", "knows: [drill]", `d.yaml:11: decision "drill" cannot know "drill"`},
		{"[no, yes]", "[no, no]", `lists "no" twice`},
		{"200]", ".inf]", `d.yaml:15: the row of "profit" for drill = yes, oil = soaking holds ".inf"`},
		{"  profit:", "  oil:", `two nodes are named "oil"`},
		{"200]}", "200}", `not valid YAML`},
		{wildcatter, "", `has no decisions`},
	} {
		_, err := Run(t.Context(), "d.yaml", strings.Replace(wildcatter, c.old, c.typed, 1))
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q: error = %v, want %s", c.typed, err, c.want)
		}
	}
}

func FuzzRun(f *testing.F) {
	f.Add(wildcatter)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := Run(t.Context(), "d.yaml", text)
		if err != nil && !errors.Is(err, fault.ErrInput) || err == nil && math.IsNaN(float64(r.ExpectedUtility)) {
			t.Errorf("result %+v, error %v", r, err)
		}
	})
}

package study_test

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// A row draws the named columns of the i-th row.
type row func(i int, r *rand.Rand) []float64

// analyse runs an experiment of a on y, as changed, with linear learners.
func analyse(t *testing.T, names string, n, seed int, draw row, change func(*spec.Spec)) (*result.Result, error) {
	t.Helper()
	r, columns := rand.New(rand.NewPCG(7, uint64(seed))), strings.Fields(names)
	rows := num.Map(n, func(i int) []float64 { return draw(i, r) })
	data, err := table.New(num.Map(len(columns), func(j int) *table.Column {
		return table.Numbers(columns[j], num.Map(n, func(i int) float64 { return rows[i][j] }))
	})...)
	if err != nil {
		t.Fatal(err)
	}
	linear := spec.Learner{Kind: "linear"}
	s := spec.Spec{
		Design: "experiment", Treatment: "a", Outcome: []spec.Outcome{{Name: "y"}},
		Learners: spec.Learners{Outcome: linear},
		Placebo:  spec.Placebo{Off: true}, Sensitivity: spec.Sensitivity{Off: true},
	}
	change(&s)
	if s.Design != "experiment" {
		s.Learners.Treatment = linear
	}
	if s.Design == "iv" {
		s.Learners.Instrument = linear
	}
	out, err := pipeline.Run(t.Context(), s, pipeline.Options{Table: data})
	if err != nil {
		return nil, err
	}
	return out.Result, nil
}

func mustAnalyse(t *testing.T, names string, n, seed int, draw row, change func(*spec.Spec)) *result.Result {
	t.Helper()
	r, err := analyse(t, names, n, seed, draw, change)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func warns(r *result.Result) bool {
	return slices.ContainsFunc(r.Checks, func(c result.Check) bool {
		return c.Name == "clusters" && c.Status == result.Warn
	})
}

func TestNoEventsAreNoEvidenceByAnyRoute(t *testing.T) {
	// 0 of 60 against 2% of 1,500, and no events at all in one of the groups.
	draw := func(i int, r *rand.Rand) []float64 {
		event := num.Indicator(i >= 60 && i%50 == 0)
		return []float64{num.Indicator(i < 60), event, r.NormFloat64(), float64(i % 2), float64(1 + r.IntN(3))}
	}
	for name, change := range map[string]func(*spec.Spec){
		"plain":     func(*spec.Spec) {},
		"groups":    func(s *spec.Spec) { s.By = []string{"g"} },
		"repeats":   func(s *spec.Spec) { s.Covariates, s.Crossfit.Repeats = []string{"x"}, 3 },
		"bootstrap": func(s *spec.Spec) { s.Bootstrap = 10 },
		"weights":   func(s *spec.Spec) { s.Weights = "visits" },
		"ratio": func(s *spec.Spec) {
			s.Outcome = []spec.Outcome{{Name: "rate", Numerator: "y", Denominator: "visits"}}
		},
		"adjustment": func(s *spec.Spec) {
			s.Design, s.Covariates = "adjustment", []string{"x"}
			s.Estimators = []string{"aiptw", "outcome", "iptw", "hajek", "tmle", "matching"}
		},
	} {
		r := mustAnalyse(t, "a y x g visits", 1560, 1, draw, change)
		for _, e := range r.Estimates {
			sound := e.CILow < 0 && e.CIHigh > 0 && e.PValue > 0.3 && e.StdError > 0 && e.VarianceMethod == "exact"
			if !sound || e.BandHigh != nil && !(*e.BandHigh >= e.CIHigh && *e.PAdjusted >= e.PValue) {
				t.Errorf("%s: %+v", name, e)
			}
		}
		if len(r.Experiment) > 0 && !near.AtLeast(r.Experiment[0].Arms[1].ProbabilityBest, 0.15) {
			t.Errorf("%s: a winner among %+v", name, r.Experiment[0].Arms)
		}
		if !strings.Contains(r.Question.Methods, "Clopper and Pearson") {
			t.Errorf("%s: %s", name, r.Question.Methods)
		}
	}
}

func TestRoundingIsNoEffect(t *testing.T) {
	r := mustAnalyse(t, "a y x", 200, 1, func(i int, r *rand.Rand) []float64 {
		x := r.NormFloat64()
		return []float64{float64(i % 2), 30 + 0.7*x, x}
	}, func(s *spec.Spec) { s.Covariates = []string{"x"} })
	if e := r.Estimates[0]; e.Estimate != 0 || !math.IsNaN(float64(e.PValue)) || e.Relative != nil || !warns(r) {
		t.Errorf("got %+v and %+v", e, r.Checks)
	}
	_, err := analyse(t, "a y", 50, 1, func(i int, r *rand.Rand) []float64 {
		return []float64{float64(i % 2), 1e-170 * r.NormFloat64()}
	}, func(*spec.Spec) {})
	if err == nil || !strings.Contains(err.Error(), "too small") {
		t.Errorf("values near 1e-170 gave %v", err)
	}
}

func TestRelativeEffectsKnowTheScale(t *testing.T) {
	// Treatment multiplies wage by exactly 1.25.
	draw := func(i int, _ *rand.Rand) []float64 {
		a := float64(i % 2)
		wage := float64(10+i/2%7) * (1 + a/4)
		return []float64{a, wage, math.Log(wage), -wage, wage - 12, 1990 + wage}
	}
	for _, c := range []struct {
		outcome spec.Outcome
		derive  string
		given   bool
	}{
		{spec.Outcome{Name: "wage"}, "", true},
		{spec.Outcome{Name: "lwage", Scale: "log"}, "", true},
		{spec.Outcome{Name: "y"}, "log(wage)", true},
		{spec.Outcome{Name: "y"}, "log10(wage)", true},
		{spec.Outcome{Name: "y"}, "log(wage + 1)", false},
		{spec.Outcome{Name: "y"}, "log(wage) * log(wage)", false},
		{spec.Outcome{Name: "log_ins", Scale: "linear"}, "2 * wage", true},
		{spec.Outcome{Name: "lwage"}, "", false},
		{spec.Outcome{Name: "debt"}, "", false},
		{spec.Outcome{Name: "change"}, "", false},
		{spec.Outcome{Name: "born"}, "", false},
	} {
		got := mustAnalyse(t, "a wage lwage debt change born", 280, 1, draw, func(s *spec.Spec) {
			s.Outcome = []spec.Outcome{c.outcome}
			if c.derive != "" {
				s.Derive = []spec.Derived{{Name: c.outcome.Name, Expression: c.derive}}
			}
		}).Estimates[0].Relative
		if (got != nil) != c.given || c.given && !near.Equal(got.Estimate, 0.25, 1e-9) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

// Every estimator of each design, with so many treated units of 120 and a skewed outcome that nothing affects.
func TestFewTreatedAreCoveredInEveryDesign(t *testing.T) {
	draws, counts := 20, []int{3}
	if os.Getenv("CAUSAL_LONG") != "" {
		draws, counts = 200, []int{3, 12}
	}
	least := 0.92 - 2*math.Sqrt(0.92*0.08/float64(draws))
	for name, change := range map[string]func(*spec.Spec){
		"experiment": func(*spec.Spec) {},
		"in sample":  func(s *spec.Spec) { s.Design, s.Crossfit.Folds = "adjustment", 1 },
		"adjustment": func(s *spec.Spec) {
			s.Design, s.Estimand = "adjustment", "att"
			s.Estimators = []string{"aiptw", "outcome", "iptw", "hajek", "tmle", "matching"}
		},
		"did": func(s *spec.Spec) { s.Design, s.OutcomeBefore = "did", []string{"before"} },
		"iv": func(s *spec.Spec) {
			s.Design, s.Treatment, s.Instrument = "iv", "took", []string{"a"}
			s.Estimators = []string{"late", "2sls"}
		},
		"dose": func(s *spec.Spec) { s.Design, s.Treatment = "adjustment", "dose" },
	} {
		for _, treated := range counts {
			covered := map[string]float64{}
			for seed := range draws {
				r := mustAnalyse(t, "a y x before took dose", 120, seed, func(i int, r *rand.Rand) []float64 {
					a, x := num.Indicator(i < treated), r.NormFloat64()
					took := max(a, num.Indicator(r.Float64() < 0.1))
					return []float64{a, x + 2*r.ExpFloat64(), x, r.NormFloat64(), took, a * (1 + r.Float64())}
				}, func(s *spec.Spec) {
					s.Covariates = []string{"x"}
					change(s)
				})
				for _, e := range r.Estimates {
					covered[e.Estimator] += num.Indicator(e.CILow < 0 && e.CIHigh > 0) / float64(draws)
				}
			}
			t.Log(name, treated, covered)
			for estimator, share := range covered {
				if !(share >= least) {
					t.Errorf("%s with %d treated: %s covered %.3f", name, treated, estimator, share)
				}
			}
		}
	}
}

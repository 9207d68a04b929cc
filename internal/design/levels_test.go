package design

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

var draws = flag.Int("draws", 1, "samples of each world of groups; from 100, their coverage is tested")

// grouped draws schools whose own effect drives every treatment and outcome. Every true effect is 2.
func grouped(r *rand.Rand, schools, size int) *table.Table {
	columns := map[string][]float64{}
	chance := func(logOdds float64) float64 { return num.Indicator(r.Float64() < num.Sigmoid(logOdds)) }
	for school := range schools {
		u := r.NormFloat64()
		for k := range size {
			x, hidden := 0.5*u+r.NormFloat64(), r.NormFloat64()
			base := 3*u + x + r.NormFloat64()
			a, z, dose := chance(0.7*u+0.4*x), chance(0.7*u), u+0.5*x+r.NormFloat64()
			took := num.Indicator(2*z+0.5*hidden+0.3*u+0.5*r.NormFloat64() > 1)
			twin, sex := float64(k%2), chance(0)
			m := num.Indicator(r.Float64() < 0.2+0.5*a+0.1*math.Tanh(u))
			judge := r.IntN(3)
			jailed := chance(u + hidden + 2*float64(judge-1))
			for name, v := range map[string]float64{
				"code": float64(school), "district": float64(school / 3), "x": x, "w": 0.5 + float64(k%3), "sex": sex,
				"a": a, "y": 2*a + base, "before": u, "dose": dose, "yd": 2*dose + base, "ys": 4*a*sex + base,
				"z": z, "took": took, "yz": 2*took + base + hidden, "twin": twin, "yt": 2*twin + base,
				"m": m, "ym": 4*m + base, "judge": float64(3*school + judge), "jailed": jailed,
				"yj": 2*jailed + base + hidden, "whole": float64(school % 2),
			} {
				columns[name] = append(columns[name], v)
			}
		}
	}
	names := num.Map(schools*size, func(i int) string { return fmt.Sprint("s", i/size) })
	all := []*table.Column{table.Texts("school", names)}
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		all = append(all, table.Numbers(name, columns[name]))
	}
	data, _ := table.New(all...)
	return data
}

func bindGrouped(data *table.Table, sp spec.Spec, outcome, learner string) (study.Study, error) {
	l := spec.Learner{Kind: learner}
	sp.Outcome = []spec.Outcome{{Name: outcome}}
	sp.Learners = spec.Learners{Outcome: l, Treatment: l, Instrument: l, Mediator: l}
	if sp.Covariates == nil {
		sp.Covariates = []string{"school", "x"}
	}
	return study.Bind(Of(sp), study.Whole(data), sp)
}

func TestGroupEffectsAreAdjustedForInEveryDesign(t *testing.T) {
	z, five := []string{"z"}, spec.Crossfit{Folds: 5}
	for _, c := range []struct {
		name, outcome, learner, primary string
		schools, size                   int
		spec.Spec
	}{
		{"clusters", "y", "linear", "aiptw", 40, 30, spec.Spec{Treatment: "a", Cluster: "school"}},
		{"folds", "y", "linear", "aiptw", 40, 30, spec.Spec{Treatment: "a", Cluster: "school", Crossfit: five}},
		{"nested", "y", "ridge", "aiptw", 60, 30, spec.Spec{Treatment: "a", Cluster: "district", Weights: "w"}},
		{"matched", "y", "ridge", "matching", 40, 30, spec.Spec{Treatment: "a", Cluster: "school",
			Estimators: []string{"matching"}}},
		{"matched code", "y", "ridge", "matching", 40, 30, spec.Spec{Treatment: "a", Cluster: "code",
			Covariates: []string{"code", "x"}, Estimators: []string{"matching"},
			Matching: spec.Matching{Distance: "propensity"}}},
		{"att", "y", "ridge", "aiptw", 80, 12, spec.Spec{Treatment: "a", Estimand: "att"}},
		{"pairs", "y", "linear", "partial", 600, 2, spec.Spec{Treatment: "a"}},
		{"threes", "y", "lasso", "partial", 300, 3, spec.Spec{Treatment: "a", Weights: "w"}},
		{"stated", "y", "ridge", "aiptw", 300, 3, spec.Spec{Treatment: "a", Estimand: "ate"}},
		{"twins", "yt", "ridge", "aiptw", 300, 2, spec.Spec{Treatment: "twin"}},
		{"auto", "y", "auto", "partial", 20, 3, spec.Spec{Treatment: "a", Cluster: "school", Crossfit: five}},
		{"code", "y", "linear", "partial", 300, 3, spec.Spec{Treatment: "a", Covariates: []string{"code", "x"},
			Cluster: "code"}},
		{"bare code", "yd", "linear", "partial", 60, 15, spec.Spec{Treatment: "dose", Covariates: []string{"code", "x"},
			Cluster: "district"}},
		{"dose", "yd", "ridge", "partial", 400, 2, spec.Spec{Treatment: "dose", Crossfit: spec.Crossfit{Repeats: 2}}},
		{"late", "yz", "ridge", "late", 40, 30, spec.Spec{Design: "iv", Treatment: "took", Instrument: z,
			Cluster: "school"}},
		{"iv pairs", "yz", "linear", "partial", 600, 2, spec.Spec{Design: "iv", Treatment: "took", Instrument: z}},
		{"judges", "yj", "linear", "partial", 5, 300, spec.Spec{Design: "iv", Treatment: "jailed",
			Instrument: []string{"judge"}, Categorical: []string{"judge"}}},
		{"did", "y", "ridge", "aiptw", 40, 30, spec.Spec{Design: "did", Treatment: "a", Cluster: "school",
			OutcomeBefore: []string{"before"}}},
		{"did fours", "y", "linear", "aiptw", 300, 4, spec.Spec{Design: "did", Treatment: "a",
			OutcomeBefore: []string{"before"}}},
		{"frontdoor", "ym", "ridge", "aiptw", 40, 30, spec.Spec{Design: "frontdoor", Treatment: "a", Mediator: "m",
			Cluster: "school"}},
		{"blocks", "y", "ridge", "aiptw", 40, 30, spec.Spec{Design: "experiment", Treatment: "a", Cluster: "school"}},
		{"paired", "yt", "linear", "aiptw", 300, 2, spec.Spec{Design: "experiment", Treatment: "twin"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var estimates, errors []float64
			covered := 0.0
			for draw := range *draws {
				data := grouped(num.Seed(7).At(draw).Rand(), c.schools, c.size)
				s, err := bindGrouped(data, c.Spec, c.outcome, c.learner)
				if err != nil {
					t.Fatal(err)
				}
				found, err := study.Analyse(t.Context(), nuisance.NewEngine(nuisance.Options{}), s)
				if err != nil {
					t.Fatal(err)
				}
				i := found.Intervals[0]
				if draw == 0 && (s.Primary().Name != c.primary || !near.Equal(i.Estimate, 2, 3*i.StdError) ||
					!near.AtMost(i.StdError, 0.5)) {
					t.Errorf("%s gives %v ± %v, want %s to give 2", s.Primary().Name, i.Estimate, i.StdError, c.primary)
				}
				estimates, errors = append(estimates, i.Estimate), append(errors, i.StdError)
				covered += num.Indicator(i.Low < 2 && 2 < i.High) / float64(*draws)
			}
			t.Logf("mean %.3f, spread %.3f, error %.3f, coverage %.3f",
				num.Mean(estimates, nil), math.Sqrt(num.Variance(estimates, nil)), num.Mean(errors, nil), covered)
			if *draws >= 100 && covered < 0.9 {
				t.Errorf("the intervals cover %.3f", covered)
			}
		})
	}
}

func TestGroupsThatCutAcrossPairsKeepTheirOwnSlopes(t *testing.T) {
	sp := spec.Spec{Treatment: "a", By: []string{"sex"}}
	s, err := bindGrouped(grouped(num.Seed(2).Rand(), 2000, 3), sp, "ys", "linear")
	if err != nil {
		t.Fatal(err)
	}
	found, err := study.Analyse(t.Context(), nuisance.NewEngine(nuisance.Options{}), s)
	if err != nil {
		t.Fatal(err)
	}
	for k, want := range []float64{2, 0, 4} {
		if got := found.Intervals[k].Estimate; !near.Equal(got, want, 0.25) {
			t.Errorf("%v: got %v, want %v", found.Effects[k].By, got, want)
		}
	}
}

func TestWhatCannotAdjustForGroupsIsRefusedWithTheReason(t *testing.T) {
	data := grouped(num.Seed(3).Rand(), 100, 4)
	for want, sp := range map[string]spec.Spec{
		`"whole" never varies within a level of "school"`: {Treatment: "whole", Cluster: "school"},
		`never varies within a level`:                     {Design: "experiment", Treatment: "whole"},
		"`hajek` cannot adjust":                           {Treatment: "a", Estimators: []string{"hajek"}},
		"cut across":                                      {Treatment: "a", Estimand: "att", By: []string{"sex"}},
		"under 10 rows":                                   {Design: "frontdoor", Treatment: "a", Mediator: "m"},
	} {
		if _, err := bindGrouped(data, sp, "y", "ridge"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

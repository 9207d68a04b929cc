package design

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// workers is a table that any program can rebuild, since its noise is whole-number arithmetic.
func workers() *table.Table {
	columns := map[string][]float64{}
	for i := range 600 {
		noise := func(k int) float64 { return float64((i*i*k+i*7)%101)/50 - 1 }
		first, a, dose := []int{0, 2, 4, 9}[i/6%4], num.Indicator(noise(11) > 0.2), noise(5)+noise(13)
		on := num.Indicator(i%6 >= first)
		for name, v := range map[string]int{
			"person": i * i % 307, "firm": i * 7 % 23, "unit": i / 6, "period": i % 6, "psu": i % 3, "row": i,
			"sex": i / 5 % 2, "w": 1 + i%4, "arm": i / 7 % 3, "sum": i/6%5 + i%6, "lone": min(i, 1),
		} {
			columns[name] = append(columns[name], float64(v))
		}
		for name, v := range map[string]float64{
			"x": noise(3), "z": noise(5), "a": a, "dose": dose, "on": on, "first": float64(first + 1),
			"year": float64(i%6 + 1), "early": float64(2 + i/6%3),
			"y": dose + a + noise(3) + noise(17) + float64(i*7%23)/9 + on*float64(i%6-first),
		} {
			columns[name] = append(columns[name], v)
		}
	}
	names := slices.Sorted(maps.Keys(columns))
	data, _ := table.New(num.Map(len(names), func(k int) *table.Column {
		return table.Numbers(names[k], columns[names[k]])
	})...)
	return data
}

// analyseWorkers runs a study of the given keys on the first rows, or on all.
func analyseWorkers(t *testing.T, keys string, rows int) (study.Findings, error) {
	t.Helper()
	file, err := studyfile.Parse("study", []byte("{outcome: y, "+keys+"}"))
	if err != nil {
		t.Fatal(err)
	}
	in := study.Whole(workers())
	in.Keep = num.Every(cmp.Or(rows, in.Len()))
	if err := Validate(file.Spec); err != nil {
		return study.Findings{}, err
	}
	s, err := study.Bind(Of(file.Spec), in, file.Spec)
	if err != nil {
		return study.Findings{}, err
	}
	engine := nuisance.NewEngine(nuisance.Options{})
	found, err := study.Analyse(t.Context(), engine, s)
	if fits, _ := engine.Fits(); fits > 0 && s.Primary().Slope && s.Spec.Time == "" {
		t.Errorf("%s: least squares asked for %d fits of a learner", keys, fits)
	}
	return found, err
}

const (
	twoWays  = "covariates: [x], fixed_effects: [person, firm], cluster: person, second_cluster: firm, "
	overTime = "design: did, time: year, first_treated: first, covariates: [x], estimators: [regression], "
	survey   = "design: experiment, treatment: a, strata: firm, weights: w, "
)

// The expected values are those of R's fixest 0.14.2 (feols) and survey 4.5 (svyglm, on a subset of the design).
// fixest stops absorbing at a tolerance of 1e-6.
func TestRegressionsAndSurveysEqualR(t *testing.T) {
	for _, c := range []struct {
		keys               string
		rows, effect       int
		estimate, stdError float64
	}{
		{"treatment: dose, covariates: [x], fixed_effects: [person, firm, period], weights: w",
			0, 0, 0.9805351702, 0.08359259743},
		{twoWays + "treatment: dose", 0, 0, 0.9876229348, 0.0886372156},
		{twoWays + "treatment: dose, by: [sex]", 0, 1, 0.9524956266, 0.1112358885},
		{"design: experiment, treatment: arm, control: 0, covariates: [x], fixed_effects: [person], cluster: firm",
			0, 0, 0.08899652276, 0.3042764251},
		{twoWays + "design: iv, treatment: dose, instrument: z, weights: w", 0, 0, 0.9485690274, 0.1480163464},
		{overTime + "unit: unit, weights: w", 0, 0, 0.3680659243, 0.2762615593},
		{overTime + "unit: unit, second_cluster: firm", 0, 0, -0.5050395008, 0.2649583889},
		{overTime + "level: 0.9", 0, 0, -0.4994846319, 0.2319866262},
		{survey + "cluster: psu, covariates: [x], estimators: [regression]", 0, 0, 1.141856719, 0.1554531934},
		{survey + "cluster: psu", 90, 0, 0.9108728946, 0.4569223323},
		{survey + "cluster: psu, by: [sex]", 90, 1, 0.8737848325, 0.5683778796},
		{survey + "level: 0.9", 0, 0, 1.138150265, 0.1715855559},
	} {
		found, err := analyseWorkers(t, c.keys, c.rows)
		if err != nil {
			t.Errorf("%s: %v", c.keys, err)
			continue
		}
		got := found.Intervals[c.effect]
		if !near.Equal(got.Estimate, c.estimate, 1e-8) || !near.Equal(got.StdError, c.stdError, 1e-6) {
			t.Errorf("%s: got %v (%v), want %v (%v)", c.keys, got.Estimate, got.StdError, c.estimate, c.stdError)
		}
	}
}

func TestASurveysBootstrapKeepsToItsStrata(t *testing.T) {
	// The firms' means of y differ, and so the strata matter. There are 69 clusters in 23 strata.
	usual, err := analyseWorkers(t, survey+"cluster: psu", 0)
	resampled, again := analyseWorkers(t, survey+"cluster: psu, bootstrap: 400", 0)
	if err = errors.Join(err, again); err != nil {
		t.Fatal(err)
	}
	got, want := resampled.Intervals[0], usual.Intervals[0]
	if !near.Equal(got.StdError/want.StdError, 1, 0.1) || got.DF != 46 {
		t.Errorf("got %v on %v degrees of freedom, want about %v on 46", got.StdError, got.DF, want.StdError)
	}
}

func TestAGrowingEffectSetsTheRegressionApart(t *testing.T) {
	found, err := analyseWorkers(t, overTime+"unit: unit", 0)
	if err != nil || found.Rival == nil || near.AtMost(found.Rival.Gap, 2.5) {
		t.Errorf("got %+v, %v; want a clear gap from the comparisons of cohorts", found.Rival, err)
	}
}

func TestWithNoUnitLeftUntreatedNegativeWeightsCastDoubt(t *testing.T) {
	found, err := analyseWorkers(t, "design: did, unit: unit, time: year, first_treated: early, "+
		"estimators: [regression]", 0)
	if err != nil || found.Rival == nil || !strings.Contains(found.Rival.Doubt, "negative weights") {
		t.Errorf("got %+v, %v", found.Rival, err)
	}
}

func TestATimeToAnEventTakesNoFixedEffects(t *testing.T) {
	err := Validate(spec.Spec{
		Treatment: "a", Outcome: []spec.Outcome{{Name: "churn", Time: "days", Event: "left"}}, Horizon: 1,
		FixedEffects: []string{"firm"},
	})
	if err == nil || !strings.Contains(err.Error(), "does not take a time to an event") {
		t.Errorf("got %v", err)
	}
}

func TestWhatLeastSquaresOrASurveyCannotHonourIsRefused(t *testing.T) {
	for keys, want := range map[string]string{
		"treatment: first, fixed_effects: [year, unit]":                    `within a level of the fixed effect "unit"`,
		"treatment: sum, fixed_effects: [year, unit]":                      "together absorb",
		"treatment: a, fixed_effects: [row]":                               "every row is alone",
		"treatment: a, fixed_effects: [firm], estimators: [aiptw]":         "takes no fixed effects",
		"treatment: a, fixed_effects: [firm], estimand: att":               "not the att",
		"treatment: a, covariates: [], second_cluster: firm":               "needs a first",
		twoWays + "treatment: a, bootstrap: 50":                            "one way only",
		"design: iv, treatment: a, instrument: psu, fixed_effects: [year]": `"psu" never varies`,
		"design: iv, treatment: a, instrument: z, strata: firm":            "no use for `strata`",
		"design: experiment, treatment: a, strata: firm, cluster: firm":    "hold a single cluster",
		"design: experiment, treatment: a, strata: lone, bootstrap: 50":    "resampling cannot vary",
	} {
		_, err := analyseWorkers(t, keys, 0)
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a refusal with %q", keys, err, want)
		}
	}
}

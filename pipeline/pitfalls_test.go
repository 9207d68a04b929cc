package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

const everyEstimator = "estimators=[aiptw, outcome, iptw, hajek, tmle, difference]"

// agree reports whether two lists of estimates match, once the second is multiplied by sign.
func agree(a, b []result.Estimate, sign result.Number, tolerance float64) bool {
	return len(a) > 0 && slices.EqualFunc(a, b, func(x, y result.Estimate) bool {
		return near.Relative(sign*y.Estimate, x.Estimate, tolerance) && near.Relative(y.StdError, x.StdError, tolerance)
	})
}

// refusal returns the error that both planning and running give, before any fit.
func refusal(t *testing.T, data *table.Table, assignments ...string) string {
	t.Helper()
	file, err := studyfile.Parse("plain", []byte(plainStudy))
	for _, assignment := range assignments {
		err = errors.Join(err, file.Set(assignment))
	}
	if err != nil {
		t.Fatal(err)
	}
	o := pipeline.Options{Table: data}
	_, planned := pipeline.Plan(t.Context(), file.Spec, o)
	o.Progress = func(int, int) { t.Error("a fit was started") }
	_, err = pipeline.Run(t.Context(), file.Spec, o)
	if !errors.Is(err, pipeline.ErrInvalid) || planned == nil || planned.Error() != err.Error() {
		t.Fatalf("run gives %v, and plan %v", err, planned)
	}
	return err.Error()
}

func TestAGlobTakesNoColumnThatHasARole(t *testing.T) {
	data := world{rows: 300, clusterSize: 2}.draw(1)
	out := runOn(t, data, pipeline.Options{}, `covariates=["*"]`, `exclude=["*3", visits]`, "cluster=cluster",
		"weights=w", "id=key", "by=[side]",
		"derive={key: z * 1000, fold: cluster % 3, g: logistic(0.8 * x), unnamed_1: x + z}",
		"crossfit.fold_column=fold", "learners={outcome: linear, treatment: {columns: [g]}}")
	if got, want := out.Result.Data.Covariates, []string{"x", "z", "before", "side"}; !slices.Equal(got, want) {
		t.Errorf("the covariates are %v, want %v", got, want)
	}
}

func TestSwappingTheTreatedLevelMirrorsEveryEstimator(t *testing.T) {
	data := world{rows: 300}.draw(2)
	with := func(keys ...string) []result.Estimate {
		keys = append(keys, `derive={arm: 'a ? "B" : "A"', fold: cluster % 4}`, "treatment=arm",
			"crossfit.fold_column=fold")
		return slices.Concat(estimatesOn(t, data, append(keys, everyEstimator)...),
			estimatesOn(t, data, append(keys, "estimators=[matching]")...))
	}
	for one, other := range map[string]string{"ate": "ate", "att": "atc", "atc": "att"} {
		b, a := with("treated=B", "estimand="+one), with("treated=A", "estimand="+other)
		if !agree(b, a, -1, 1e-5) || !near.AtLeast(b[0].Estimate, 1.5) {
			t.Errorf("the %s of B is %+v, but the %s of A is %+v", one, b, other, a)
		}
	}
}

func TestAStratumWithNoTreatedRows(t *testing.T) {
	data := world{rows: 400}.draw(3)
	given := []string{
		"derive={a: a * side, g: 0.5 * side}", "learners={outcome: linear, treatment: {columns: [g]}}",
		everyEstimator,
	}
	empty := len(data.Column("side").Values()) - int(num.Sum(data.Column("side").Values()))
	r := runOn(t, data, pipeline.Options{}, given...).Result
	unknown := func(e result.Estimate) bool { return !num.Finite(float64(e.Estimate + e.StdError)) }
	if slices.ContainsFunc(r.Estimates, unknown) {
		t.Errorf("some estimate is not finite: %+v", r.Estimates)
	}
	overlap := r.Checks[slices.IndexFunc(r.Checks, func(c result.Check) bool { return c.Name == "overlap" })]
	said := overlap.Message + strings.Join(r.Notes, " ")
	if overlap.Status == result.Pass || !strings.Contains(said, fmt.Sprint(empty)) {
		t.Errorf("overlap is %s, and %q does not count the %d rows that were clipped", overlap.Status, said, empty)
	}

	file, _ := studyfile.Parse("plain", []byte(plainStudy))
	for _, assignment := range append(given, "propensity.clip=0") {
		if err := file.Set(assignment); err != nil {
			t.Fatal(err)
		}
	}
	_, err := pipeline.Run(t.Context(), file.Spec, pipeline.Options{Table: data})
	if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), "clip") ||
		!strings.Contains(err.Error(), "trim") {
		t.Errorf("with no clip: %v", err)
	}
}

func TestTooFewTreatedAreRefusedBeforeAnyFit(t *testing.T) {
	data := world{rows: 100, clusterSize: 5}.draw(4)
	for name, keys := range map[string][]string{
		"one row":     {fmt.Sprintf("derive={a: z == %v}", data.Column("z").Values()[0])},
		"one cluster": {"derive={a: cluster == 3}", "cluster=cluster"},
		"one fold":    {"derive={fold: cluster % 4, a: fold == 1}", "crossfit.fold_column=fold"},
	} {
		if said := refusal(t, data, keys...); !strings.Contains(said, "a = 1") || !strings.Contains(said, "hint: ") {
			t.Errorf("%s: %s", name, said)
		}
	}
}

func TestConstantAndCollinearCovariatesAreNamedAndChangeNothing(t *testing.T) {
	data := world{rows: 300}.draw(5)
	want := estimatesOn(t, data, everyEstimator)
	for name, formula := range map[string]string{
		"flat":  "7 + 0 * x",
		"sum":   "x - 2 * z",
		"label": `'x > 9 ? "high" : "low"'`,
	} {
		r := runOn(t, data, pipeline.Options{}, everyEstimator, fmt.Sprintf("derive={%s: %s}", name, formula),
			"covariates=[x, z, "+name+"]").Result
		if !agree(want, r.Estimates, 1, 1e-6) || !strings.Contains(strings.Join(r.Notes, " "), `"`+name+`"`) {
			t.Errorf("with %s, the estimates are %+v and the notes %q", name, r.Estimates, r.Notes)
		}
	}
	r := runOn(t, data, pipeline.Options{}, "derive={dose: a * before}", "covariates=[x, z, dose]").Result
	if !strings.Contains(strings.Join(r.Notes, " "), `"dose"`) {
		t.Errorf("a covariate that is constant among the controls is not named in %q", r.Notes)
	}
}

func TestWeightsCountInTheVarianceButTheirScaleDoesNot(t *testing.T) {
	data := world{rows: 400, clusterSize: 2}.draw(6)
	for _, estimand := range []string{"ate", "att", "atc", "ato"} {
		for _, keys := range [][]string{{}, {"cluster=cluster"}} {
			keys = append(keys, "estimand="+estimand, "estimators=[aiptw, outcome, hajek]")
			weighted := func(formula string) []result.Estimate {
				return estimatesOn(t, data, append(keys, "derive={v: "+formula+"}", "weights=v")...)
			}
			plain, unequal := estimatesOn(t, data, keys...), weighted("w ^ 3")
			if !agree(unequal, weighted("1e6 * w ^ 3"), 1, 1e-6) || !agree(unequal, weighted("1e-6 * w ^ 3"), 1, 1e-6) {
				t.Errorf("%v: the weights' scale changes %+v", keys, unequal)
			}
			// These weights leave about a tenth of the effective sample.
			if !near.AtLeast(unequal[0].StdError, 1.5*plain[0].StdError) {
				t.Errorf("%v: the standard error is %v with weights and %v without",
					keys, unequal[0].StdError, plain[0].StdError)
			}
		}
	}
}

func TestLargeClusterIDsStayApart(t *testing.T) {
	data := world{rows: 200, clusterSize: 2}.draw(7)
	ids := table.Integers("id", num.Map(data.Len(), func(i int) string { return fmt.Sprint(1<<62 + i/2) }))
	data, _ = table.New(append(data.Columns(), ids)...)
	r := runOn(t, data, pipeline.Options{}, "cluster=id").Result
	if r.Data.Clusters != 100 || !agree(r.Estimates, estimatesOn(t, data, "cluster=cluster"), 1, 0) {
		t.Errorf("there are %d clusters, want 100", r.Data.Clusters)
	}
}

func TestACovariateWithFiftyThousandLevelsTakesLittleMemory(t *testing.T) {
	const rows, levels = 60_000, 50_000
	data := world{rows: rows}.draw(8)
	data, _ = table.New(append(data.Columns(),
		table.Texts("shop", num.Map(rows, func(i int) string { return fmt.Sprint("s", i%levels) })))...)
	for _, learner := range []string{"linear", "{kind: boost, rounds: 20, rate: 0.3}"} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		e := estimatesOn(t, data, "covariates=[x, z, shop]", "learners="+learner, "crossfit.folds=2",
			"estimators=[aiptw]")[0]
		// One column for each level would be 24 GB.
		runtime.ReadMemStats(&after)
		if after.TotalAlloc-before.TotalAlloc > 1<<30 || !near.Equal(e.Estimate, 2, 0.06) {
			t.Errorf("%s estimates %v, having allocated %d bytes",
				learner, e.Estimate, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestAStudyMadeInGoIsHeldToTheBoundsOfAFile(t *testing.T) {
	data := world{rows: 100}.draw(1)
	for want, alter := range map[string]func(*spec.Spec){
		"`level` must be from 0.5":  func(s *spec.Spec) { s.Level = 95 },
		"`missing` cannot be":       func(s *spec.Spec) { s.Missing = "Drop" },
		"`crossfit.folds` must be":  func(s *spec.Spec) { s.Crossfit.Folds = -1 },
		"`propensity.clip` must be": func(s *spec.Spec) { s.Propensity.Clip = new(0.7) },
		"`learners.outcome.rate` must": func(s *spec.Spec) {
			s.Learners.Outcome = spec.Learner{Kind: "boost", Rate: math.NaN()}
		},
		"this release reads version 1": func(s *spec.Spec) { s.Version = 2 },
	} {
		s := spec.Spec{Treatment: "a", Outcome: []spec.Outcome{{Name: "y"}}, Covariates: []string{"x"}}
		alter(&s)
		_, err := pipeline.Run(t.Context(), s, pipeline.Options{Table: data})
		if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an invalid study with %q", err, want)
		}
	}
}

func TestRemoteFitsWithoutACacheAreRefused(t *testing.T) {
	s := spec.Spec{Treatment: "a", Outcome: []spec.Outcome{{Name: "y"}}, Covariates: []string{"x"}}
	o := pipeline.Options{Table: world{rows: 100}.draw(1), Remote: func(context.Context, string) error { return nil }}
	_, err := pipeline.Run(t.Context(), s, o)
	if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), "need a Cache") {
		t.Errorf("got %v, want a call for a cache", err)
	}
}

package pipeline_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/spec"
)

func plainWith(t *testing.T, assignments ...string) spec.Spec {
	t.Helper()
	file, err := studyfile.Parse("plain", []byte(plainStudy))
	for _, assignment := range assignments {
		if err == nil {
			err = file.Set(assignment)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return file.Spec
}

func planOn(t *testing.T, data *table.Table, assignments ...string) *pipeline.Outline {
	t.Helper()
	outline, err := pipeline.Plan(t.Context(), plainWith(t, assignments...), pipeline.Options{Table: data})
	if err != nil {
		t.Fatal(err)
	}
	return outline
}

func TestAPlanCountsRerunsThatItDoesNotWalk(t *testing.T) {
	data := world{rows: 400}.draw(1)
	once := planOn(t, data).Fits
	outline := planOn(t, data, "bootstrap=100000", "crossfit.repeats=1000", "placebo.permutations=10000")
	if want := 111_000 * once; outline.Fits != want {
		t.Errorf("got %d fits, want %d", outline.Fits, want)
	}
	if !strings.Contains(outline.Study, "permutations: 10000") {
		t.Errorf("the plan altered the study: %s", outline.Study)
	}
	slow := planOn(t, world{rows: 2000}.draw(1), "bootstrap=100000", "learners=boost").Warnings
	if len(slow) != 1 || !strings.Contains(slow[0], "`bootstrap`") {
		t.Errorf("got the warnings %q", slow)
	}
}

func TestSlowMatchingIsForetold(t *testing.T) {
	const rows = 40_000
	random := num.Seed(1).Rand()
	columns := []*table.Column{table.Numbers("a", num.Map(rows, func(i int) float64 { return float64(i % 2) }))}
	for j := range 21 {
		values := num.Map(rows, func(int) float64 { return random.NormFloat64() })
		columns = append(columns, table.Numbers(fmt.Sprint("x", j), values))
	}
	data, err := table.New(columns...)
	if err != nil {
		t.Fatal(err)
	}
	matching := []string{"outcome=x0", "covariates=x*", "estimators=matching"}
	planned := planOn(t, data, matching...).Warnings
	if len(planned) != 1 || !strings.Contains(planned[0], "distance: propensity") {
		t.Fatalf("the plan warns of %q", planned)
	}
	if few := planOn(t, data, append(matching, "covariates=[x1, x2]")...).Warnings; len(few) > 0 {
		t.Errorf("two covariates draw %q", few)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	told := ""
	warn := func(warning error) { told = warning.Error(); stop() }
	_, err = pipeline.Run(ctx, plainWith(t, matching...), pipeline.Options{Table: data, Warn: warn})
	if err == nil || told != planned[0] {
		t.Errorf("the run warned of %q, and ended with %v", told, err)
	}
}

func TestASlowPanelIsForetold(t *testing.T) {
	const units, periods = 12, 503
	column := func(name string, value func(unit, period int) int) *table.Column {
		return table.Numbers(name, num.Map(units*periods, func(i int) float64 {
			return float64(value(i/periods, i%periods))
		}))
	}
	data, err := table.New(
		column("u", func(u, _ int) int { return u }), column("t", func(_, p int) int { return p + 1 }),
		column("first", func(u, _ int) int { return u % 2 * 3 }), column("x", func(u, _ int) int { return u % 5 }),
		column("y", func(u, p int) int { return (u + 1) * p % 7 }))
	file, bad := studyfile.Parse("study", []byte("{design: did, unit: u, time: t, first_treated: first, outcome: y, "+
		"covariates: [x], learners: linear, crossfit: {folds: 1}}"))
	if err != nil || bad != nil {
		t.Fatal(err, bad)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	told := ""
	warn := func(warning error) { told = warning.Error(); stop() }
	_, err = pipeline.Run(ctx, file.Spec, pipeline.Options{Table: data, Warn: warn})
	if err == nil || !strings.Contains(told, "`event_window`") {
		t.Errorf("the run said %q before its work, and gave %v", told, err)
	}
}

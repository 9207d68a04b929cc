package prepare

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

func apply(t *testing.T, s spec.Spec) (Prepared, error) {
	t.Helper()
	data, err := table.New(
		table.Numbers("before", []float64{1, 1, 2, 2, 3, 3, math.NaN()}),
		table.Numbers("after", []float64{1000, 0, 12, 22, 33, 103, 5}),
		table.Texts("site", []string{"test", "a", "a", "b", "b", "b", "a"}),
	)
	if err != nil {
		t.Fatal(err)
	}
	return Apply(t.Context(), data, s)
}

func derive(pairs ...string) (all []spec.Derived) {
	for i := 0; i < len(pairs); i += 2 {
		all = append(all, spec.Derived{Name: pairs[i], Expression: pairs[i+1]})
	}
	return all
}

func TestStepsRunInOrder(t *testing.T) {
	s := spec.Spec{
		Derive:    derive("gain", "after - before", "real", `site != "test"`),
		Where:     "real && gain > -50",
		Winsorize: []spec.Winsorize{{Column: "gain", Quantiles: []float64{0.125, 0.75}}},
	}
	if needs, err := Needs(s); err != nil || !slices.Equal(needs, []string{"after", "before", "site"}) {
		t.Errorf("Needs = %v, %v", needs, err)
	}
	got, err := apply(t, s)
	if err != nil {
		t.Fatal(err)
	}
	// The gains kept are -1, 10, 20, 30 and 100. Their quantiles are 4.5 and 30;
	// the 999 that was filtered out plays no part.
	gains := got.Table.Column("gain").Take(got.Keep).Values()
	if !slices.Equal(got.Keep, []int32{1, 2, 3, 4, 5}) || !slices.Equal(gains, []float64{4.5, 10, 20, 30, 30}) ||
		got.Table.Len() != 7 {
		t.Errorf("kept rows %v with the gains %v", got.Keep, gains)
	}
	for _, want := range []string{"include 1 for which a missing value", "1 value raised to 4.5, and 1 lowered to 30"} {
		if notes := strings.Join(got.Notes, "\n"); !strings.Contains(notes, want) {
			t.Errorf("%q does not say %q", notes, want)
		}
	}
}

func TestAFilterOnTheOutcomeIsFoundThroughDerivedColumns(t *testing.T) {
	for where, want := range map[string][]string{
		"big":        {"after", "before", "big", "gain"},
		"after > 0":  {"after", "big", "gain"},
		"before > 1": {"before"},
	} {
		got := FilterReads(spec.Spec{
			Derive:     derive("gain", "after - before", "big", "gain > 0"),
			Where:      where,
			Covariates: []string{"bef*"},
		}, nil)
		if !slices.Equal(got, want) {
			t.Errorf("%s reads %v; want %v", where, got, want)
		}
	}
}

func TestMistakesNameTheirKey(t *testing.T) {
	caps := func(column string, quantiles ...float64) spec.Spec {
		return spec.Spec{Winsorize: []spec.Winsorize{{Column: column, Quantiles: quantiles}}}
	}
	for _, c := range []struct {
		spec      spec.Spec
		key, says string
	}{
		{spec.Spec{Where: "after"}, "where", "not a condition"},
		{spec.Spec{Where: `site == "tset"`}, "where", `did you mean "test"`},
		{spec.Spec{Derive: derive("a", "b + 1", "b", "1")}, "derive.a", `no column "b"`},
		{spec.Spec{Derive: derive("a", "1 +")}, "derive.a", "cannot read"},
		{caps("after", 0.99, 0.01), "winsorize.after", "lower and an upper"},
		{caps("after", 0.99), "winsorize.after", "lower and an upper"},
		{caps("site", 0, 0.9), "winsorize.site", "only a number"},
		{caps("before", 0, 0.1), "winsorize.before", "capped at 1 and 1"},
	} {
		_, err := apply(t, c.spec)
		problem, ok := errors.AsType[*fault.Error](err)
		if !ok || problem.Key != c.key || !strings.Contains(err.Error(), c.says) {
			t.Errorf("got %v, want %q in %s", err, c.says, c.key)
		}
	}
}

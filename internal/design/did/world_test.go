package did_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

// A row is one unit in one period. Periods count from 1, and a cohort of 0 is never treated.
type row struct{ unit, period, cohort, x, y float64 }

type rows []row

// effect grows with time since adoption, and is larger in earlier cohorts.
func effect(cohort, period float64) float64 {
	if cohort == 0 || period < cohort {
		return 0
	}
	return (1 + period - cohort) * (1 + (5-cohort)/2)
}

// draw deals units to the cohorts, with each one's level set by its cohort. With
// tilt, treated units have a higher x, and x sets the trend.
func draw(seed num.Seed, units, periods int, tilt float64, cohorts ...float64) (all rows) {
	random := seed.Rand()
	for u := range units {
		cohort := cohorts[random.IntN(len(cohorts))]
		x, level, shock := random.NormFloat64()+tilt*min(cohort, 1), cohort+random.NormFloat64(), 0.0
		for p := 1.0; p <= float64(periods); p++ {
			shock = shock/2 + random.NormFloat64()
			all = append(all, row{float64(u), p, cohort, x, level + p*p/4 + tilt*x*p + effect(cohort, p) + shock})
		}
	}
	return all
}

func (all rows) without(lost func(row) bool) rows { return slices.DeleteFunc(slices.Clone(all), lost) }

func (all rows) column(name string, of func(row) float64) *table.Column {
	return table.Numbers(name, num.Map(len(all), func(i int) float64 { return of(all[i]) }))
}

// table has the columns unit, period, cohort, on, x and y, unless others replace them.
func (all rows) table(others ...*table.Column) *table.Table {
	for _, c := range []*table.Column{
		all.column("unit", func(r row) float64 { return r.unit }),
		all.column("period", func(r row) float64 { return r.period }),
		all.column("cohort", func(r row) float64 { return r.cohort }),
		all.column("on", func(r row) float64 { return num.Indicator(r.cohort > 0 && r.period >= r.cohort) }),
		all.column("x", func(r row) float64 { return r.x }),
		all.column("y", func(r row) float64 { return r.y }),
	} {
		if !slices.ContainsFunc(others, func(other *table.Column) bool { return other.Name() == c.Name() }) {
			others = append(others, c)
		}
	}
	t, _ := table.New(others...)
	return t
}

// try runs the usual study with some of its lines replaced. A key without a value removes its line.
func try(t *testing.T, data *table.Table, changes ...string) (*result.Result, error) {
	t.Helper()
	lines := []string{
		"design: did", "outcome: y", "time: period", "unit: unit", "first_treated: cohort",
		"learners: linear", "placebo: false", "sensitivity: false",
	}
	for _, change := range changes {
		key, value, _ := strings.Cut(change, ":")
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, key+":") })
		if value != "" {
			lines = append(lines, change)
		}
	}
	file, err := studyfile.Parse("study.yaml", []byte(strings.Join(lines, "\n")))
	if err != nil {
		t.Fatal(err)
	}
	out, err := pipeline.Run(t.Context(), file.Spec, pipeline.Options{Table: data, Threads: 1})
	if err != nil {
		return nil, err
	}
	return out.Result, nil
}

func run(t *testing.T, data *table.Table, changes ...string) *result.Result {
	t.Helper()
	r, err := try(t, data, changes...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func refused(t *testing.T, want string, data *table.Table, changes ...string) {
	t.Helper()
	_, err := try(t, data, changes...)
	if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), want) {
		t.Errorf("with %q the error is %v, want one that says %q", changes, err, want)
	}
}

func noted(t *testing.T, r *result.Result, want string) {
	t.Helper()
	if !strings.Contains(strings.Join(r.Notes, "\n"), want) {
		t.Errorf("no note says %q: %q", want, r.Notes)
	}
}

func find(t *testing.T, r *result.Result, by string) result.Estimate {
	t.Helper()
	k := slices.IndexFunc(r.Estimates, func(e result.Estimate) bool { return e.Primary && e.By.String() == by })
	if k < 0 {
		t.Fatalf("no estimate for %q", by)
	}
	return r.Estimates[k]
}

func checkOf(r *result.Result, name string) result.Check {
	return r.Checks[slices.IndexFunc(r.Checks, func(c result.Check) bool { return c.Name == name })]
}

func same(t *testing.T, what string, got, want result.Estimate) {
	t.Helper()
	near.Check(t, what, got.Estimate, want.Estimate, 1e-8)
	near.Check(t, what+", standard error", got.StdError, want.StdError, 1e-8)
}

// byHand is the cohort's mean change between two periods minus the controls', over units seen in both.
func (all rows) byHand(cohort, from, to float64, control func(cohort float64) bool) result.Number {
	var changes [2][]float64
	for _, a := range all {
		for _, b := range all {
			if a.unit == b.unit && a.period == from && b.period == to && (a.cohort == cohort || control(a.cohort)) {
				side := int(num.Indicator(a.cohort == cohort))
				changes[side] = append(changes[side], b.y-a.y)
			}
		}
	}
	return result.Number(num.Mean(changes[1], nil) - num.Mean(changes[0], nil))
}

func never(cohort float64) bool { return cohort == 0 }

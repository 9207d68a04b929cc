package pipeline_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/spec"
)

// richer adds to the plain world what every design needs, and gaps: x lacks its first 7 values and y its last 3.
func richer(t *testing.T) *table.Table {
	t.Helper()
	const rows = 400
	data, random := world{rows: rows}.draw(3), num.Seed(4).Rand()
	a := data.Column("a").Values()
	columns := num.Map(len(data.Names()), func(j int) *table.Column { return data.Column(data.Names()[j]) })
	add := func(name string, of func(i int) float64) {
		columns = append(columns, table.Numbers(name, num.Map(rows, of)))
	}
	without := func(name string, lacks func(i int) bool) func(int) float64 {
		return func(i int) float64 {
			if lacks(i) {
				return math.NaN()
			}
			return data.Column(name).Values()[i]
		}
	}
	add("uptake", func(i int) float64 { return one(random.Float64() < 0.2+0.6*a[i]) })
	add("period", func(i int) float64 { return float64(i % 2) })
	add("gappy_x", without("x", func(i int) bool { return i < 7 }))
	add("gappy_y", without("y", func(i int) bool { return i >= rows-3 }))
	data, err := table.New(columns...)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// A step is in the paragraph exactly when changing it changes the primary estimate.
func TestTheMethodsTellOfTheStepsThatBearOnTheEstimate(t *testing.T) {
	data := richer(t)
	steps := []struct{ words, changed string }{
		{"cross-fitted", "crossfit.seed=2"},
		{"clipped", "propensity.clip=0.4"},
		{"weights were normalised", "propensity.normalize=false"},
		{"2 covariates", "covariates=[x]"},
	}
	for _, keys := range []string{
		"design=adjustment", "design=adjustment estimand=ato", "design=adjustment matching.distance=propensity",
		"design=experiment allocation=[0.42,0.58]", "design=iv instrument=a treatment=uptake",
		"design=frontdoor mediator=uptake", "design=did outcome_before=before", "design=did time=period start=1",
	} {
		base := strings.Fields(keys)
		d := design.Of(spec.Spec{Design: strings.TrimPrefix(base[0], "design=")})
		for _, e := range d.Estimators {
			matches := e.Name == "matching"
			lacksATO := matches || e.Name == "regression"
			if strings.Contains(keys, "matching") && !matches || strings.Contains(keys, "ato") && lacksATO {
				continue
			}
			set := append(slices.Clip(base), "estimators=["+e.Name+"]", "propensity.clip=0.35")
			if d.Name != "frontdoor" {
				set = append(set, "propensity.normalize=true")
			}
			r := runOn(t, data, pipeline.Options{}, set...).Result
			for _, step := range steps {
				altered := estimatesOn(t, data, append(slices.Clip(set), step.changed)...)
				bears := !near.Equal(altered[0].Estimate, r.Estimates[0].Estimate, 1e-9)
				if told := strings.Contains(r.Question.Methods, step.words); told != bears {
					t.Errorf("%s, %s: %s moves the estimate: %v, but the methods are\n%s",
						keys, e.Name, step.changed, bears, r.Question.Methods)
				}
			}
		}
	}
}

func TestTheMethodsTellWhatBecameOfRowsAndValues(t *testing.T) {
	data := richer(t)
	for keys, want := range map[string]string{
		"outcome=gappy_y missing=drop":          "Of the 400 rows read, we left out 3 that lacked gappy_y.",
		"covariates=[gappy_x] missing=drop":     "We kept 7 rows with gaps in the covariates (gappy_x)",
		"covariates=[gappy_x] missing=complete": "from 393 rows with 1 covariate. Of the 400 rows read, we left out 7",
		"where=period==1":                       "200 that did not meet the condition period==1",
		"winsorize.y=[0.05,0.95]":               "y was winsorized at its quantiles 0.05 and 0.95",
		"propensity.trim=0.3":                   "with a propensity outside 0.3 to 0.7",
		"estimators=[matching]":                 "by Euclidean distance",
	} {
		r := runOn(t, data, pipeline.Options{}, strings.Fields(keys)...).Result
		if !strings.Contains(r.Question.Methods, want) {
			t.Errorf("with %s the methods lack %q:\n%s", keys, want, r.Question.Methods)
		}
		noted := strings.Contains(strings.Join(r.Notes, " "), "with gaps in the covariates")
		if noted != strings.Contains(want, "gaps") {
			t.Errorf("with %s the notes are %q", keys, r.Notes)
		}
	}
}

func TestCompleteRowsGiveWhatAFilterOnTheGapsDoes(t *testing.T) {
	data, keys := richer(t), []string{"outcome=gappy_y", "covariates=[gappy_x, z]"}
	complete := estimatesOn(t, data, append(keys, "missing=complete")...)[0]
	filtered := estimatesOn(t, data, append(keys, "where=gappy_x != nil && gappy_y != nil")...)[0]
	if complete.N != 390 || complete.Interval != filtered.Interval {
		t.Errorf("complete rows give %+v, and the filter %+v", complete, filtered)
	}
}

package pipeline_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

func asJSON[T any](t *testing.T, value T) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Each of these moves a default that the study filled in for itself.
var variantsAlone = [][]string{
	{"weights=null"},
	{"estimand=att", "cluster=cluster"},
	{"design=experiment"},
	{"treatment=arm3", "outcome=y3"},
	{"treated=0"},
	{"estimators=[regression]"},
	{"where=x > 0", "propensity.clip=0.2"},
	{"covariates=[]"},
}

func TestAVariantIsTheStudyRunAloneAndStaysSoInTheFilledStudy(t *testing.T) {
	data, assignments := world{rows: 300, clusterSize: 2}.draw(1), []string{"weights=w"}
	for k, changes := range variantsAlone {
		for _, change := range changes {
			assignments = append(assignments, fmt.Sprintf("variants.v%d.%s", k, change))
		}
	}
	out := runOn(t, data, pipeline.Options{}, assignments...)
	if asJSON(t, out.Result.Estimates) != asJSON(t, estimatesOn(t, data, "weights=w")) {
		t.Error("having variants moves the study's own estimates")
	}
	for k, changes := range variantsAlone {
		alone := runOn(t, data, pipeline.Options{}, append([]string{"weights=w"}, changes...)...).Result
		v := out.Result.Variants[k]
		if asJSON(t, v.Estimates) != asJSON(t, alone.Estimates) || asJSON(t, v.Checks) != asJSON(t, alone.Checks) ||
			v.Data.RowsUsed != alone.Data.RowsUsed {
			t.Errorf("the variant %v differs from that study run alone", changes)
		}
	}
	stored, err := studyfile.Parse("study.yaml", studyfile.Marshal(out.Study))
	if err != nil {
		t.Fatal(err)
	}
	again, err := pipeline.Run(t.Context(), stored.Spec, pipeline.Options{Table: data})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := asJSON(t, again.Result), asJSON(t, out.Result); got != want {
		t.Errorf("the filled study gives another result:\n%s\n%s", again.Result.Study, out.Result.Study)
	}
}

func TestVariantsShareFitsAndThePlanCountsThemSo(t *testing.T) {
	data := world{rows: 200}.draw(2)
	variants := "variants={att: {estimand: att}, other outcome: {outcome: before}}"
	// Five folds of a propensity and two arms' outcomes; another outcome needs the two again.
	const alone, together = 15, 25
	if fits := runOn(t, data, pipeline.Options{}, variants).FitsRun; fits != together {
		t.Errorf("%d fits were run, want %d", fits, together)
	}
	plan := planOn(t, data, variants)
	want := []pipeline.PlannedVariant{{"att", 200, 0}, {"other outcome", 200, together - alone}}
	if plan.Fits != together || !slices.Equal(plan.Variants, want) {
		t.Errorf("the plan has %d fits and %v", plan.Fits, plan.Variants)
	}
}

func TestEveryVariantsProblemIsToldWithItsLineBeforeAnyFit(t *testing.T) {
	file, err := studyfile.Parse("s.yaml", []byte(`treatment: a
outcome: y
covariates: [x]
estimators: [aiptw]
variants:
  typo:
    weihts: w
  no column:
    level: 0.9
    covariates: [x, zz]
  v1.2: {crossfit: {folds: 0}}
  inherits: {design: frontdoor, mediator: side, estimand: ato}
  elsewhere: {data: other.csv}
`))
	if err != nil {
		t.Fatal(err)
	}
	o := pipeline.Options{Table: world{rows: 100}.draw(3), Progress: func(int, int) { t.Error("a fit was asked for") }}
	_, err = pipeline.Run(t.Context(), file.Spec, o)
	if !errors.Is(file.Locate(err), pipeline.ErrInvalid) {
		t.Fatal(err)
	}
	for _, want := range []string{
		`s.yaml:7: variant "typo": unknown key "weihts"`, `s.yaml:10: variant "no column": `,
		`s.yaml:11: variant "v1.2": ` + "`crossfit.folds` must be", `s.yaml:12: variant "inherits": `,
		`s.yaml:13: variant "elsewhere": a variant cannot change`,
	} {
		told := func(p *fault.Error) bool { return strings.HasPrefix(p.Error(), want) }
		if !slices.ContainsFunc(fault.All(err), told) {
			t.Errorf("nothing starts %q in:\n%v", want, err)
		}
	}
}

func TestLabelsChangeNoNameAndNoNumberOfAResult(t *testing.T) {
	data := world{rows: 200}.draw(4)
	plain := runOn(t, data, pipeline.Options{}, "by=side").Result
	labelled := runOn(t, data, pipeline.Options{}, "by=side", "digits=1",
		"labels.y=Pay: in €", "labels.a={label: Course, levels: {1.0: taken}}").Result
	const want = `{"a":{"label":"Course","levels":{"1":"taken"}},"y":{"label":"Pay: in €"}}`
	if got := asJSON(t, labelled.Labels); got != want {
		t.Errorf("the labels are %s", got)
	}
	labelled.Labels, labelled.Digits, labelled.Study = nil, nil, plain.Study
	if asJSON(t, labelled) != asJSON(t, plain) {
		t.Error("labels or digits changed the rest of the result")
	}
	for assignment, want := range map[string]string{
		"labels.yy=Pay": `no column "yy"`, "labels.a.levels.2=twice": `"a" has no level "2"`,
	} {
		err := pipeline.Validate(t.Context(), plainWith(t, assignment), pipeline.Options{Table: data})
		if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", assignment, err)
		}
	}
}

func TestTable1MatchesHandArithmetic(t *testing.T) {
	repeat := func(values ...float64) []float64 { return slices.Repeat(values, 5) }
	data, _ := table.New(
		table.Numbers("a", repeat(1, 1, 0, 0)), table.Numbers("x", repeat(1, 3, 2, 6)),
		table.Numbers("g", repeat(0.25, 0.5, 0.5, 0.75)), table.Numbers("w", repeat(1, 3, 1, 1)),
		table.Numbers("z", repeat(1, 0, 1, math.NaN())),
		table.Numbers("y", num.Map(20, func(i int) float64 { return math.Sin(float64(i)) })),
	)
	r := runOn(t, data, pipeline.Options{},
		"weights=w", "learners.outcome=mean", "learners.treatment={columns: g}").Result
	c := r.Characteristics[0]
	x, z, gaps := c.Covariates[0], c.Covariates[1], c.Covariates[2]
	// The weights are 1, 3 | 1, 1 before, and 4, 6 | 2, 4 after. The arms' variances before are 0.75 and 4.
	pooled := math.Sqrt((0.75 + 4) / 2)
	for name, pair := range map[string][2]result.Number{
		"treated before": {x.Before.Means[0], 2.5}, "control before": {x.Before.Means[1], 4},
		"treated after": {x.After.Means[0], 2.2}, "control after": {x.After.Means[1], 28.0 / 6},
		"control's sample SD": {x.Before.SDs[1], result.Number(math.Sqrt(40.0 / 9))},
		"gap before":          {x.Before.Gap, result.Number(-1.5 / pooled)},
		"gap after":           {x.After.Gap, result.Number((2.2 - 28.0/6) / pooled)},
		"effective size":      {*c.Arms[0].Effective, 50.0 * 50 / (5 * (16 + 36))},
		"share of those seen": {z.Before.Means[1], 1}, "share missing after": {gaps.After.Means[1], 4.0 / 6},
	} {
		if !near.Equal(pair[0], pair[1], 1e-12) {
			t.Errorf("%s is %v, want %v", name, pair[0], pair[1])
		}
	}
	if c.Adjustment != "weighting" || !c.Weighted || c.Arms[0].Size != 10 ||
		z.Kind != "level" || gaps.Kind != "missing" {
		t.Errorf("described as %s", asJSON(t, c))
	}
}

func TestAVariantIsToldHowToShedAKeyOfTheStudys(t *testing.T) {
	o := pipeline.Options{Table: world{rows: 100}.draw(3)}
	for variant, want := range map[string]string{
		"{design: adjustment}":                  "give it `sequential: null`",
		"{design: adjustment, sequential: 500}": "hint: remove it",
	} {
		s := plainWith(t, "design=experiment", "sequential=900", "variants.v="+variant)
		if err := pipeline.Validate(t.Context(), s, o); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v", variant, err)
		}
	}
}

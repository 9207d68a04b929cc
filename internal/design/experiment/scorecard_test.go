package experiment_test

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/studytest"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
	"github.com/causal/causal/reports"
)

const launch studytest.Study = `
design: experiment
treatment: arm
control: old
outcome: [spend, errors]
minimize: [errors]
guardrails: {errors: 5%}
placebo: false
`

// An arm adds to outcomes whose means in the control are 10. Phone is what it adds to the errors on phones alone.
type arm struct {
	name                 string
	rows                 int
	spend, errors, phone float64
}

// exact returns arms in which every outcome is its mean plus or minus 2, equally often. With two arms of 400 rows
// a difference has a standard error of √(2·4/400) = 0.1414, and a relative one of about 1.4%.
func exact(t *testing.T, arms ...arm) *table.Table {
	t.Helper()
	var names, devices []string
	var spend, errors, user []float64
	for _, a := range append([]arm{{name: "old"}}, arms...) {
		for i := range cmp.Or(a.rows, 400) {
			sign := func(bit int) float64 { return float64(4*(i>>bit&1) - 2) }
			phone := i>>2&3 == 0
			names, devices = append(names, a.name), append(devices, map[bool]string{true: "phone", false: "pc"}[phone])
			spend = append(spend, 10+a.spend+sign(0))
			errors = append(errors, 10+a.errors+a.phone*num.Indicator(phone)+sign(1))
			user = append(user, float64(len(user)))
		}
	}
	data, err := table.New(table.Texts("arm", names), table.Texts("device", devices),
		table.Numbers("spend", spend), table.Numbers("errors", errors), table.Numbers("user", user))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestTheDecisionFollowsTheRule(t *testing.T) {
	const half, whole = "sequential=1600", "sequential=800"
	const ship, dont, wait = result.Ship, result.DontShip, result.KeepWaiting
	const green, amber, red, grey = result.Pass, result.Warn, result.Fail, result.Skipped
	for name, c := range map[string]struct {
		arm               arm
		keys, decision    string
		status, guardrail result.Status
		says              string
	}{
		"a gain, safely":        {arm{spend: 1}, "", ship, green, green, "spend is better (+10.0%)"},
		"no gain":               {arm{spend: 0.1}, "", dont, grey, green, "spend is not shown to be better"},
		"a loss":                {arm{spend: -1}, "", dont, red, green, "spend is worse (−10.0%)"},
		"a loss that is wanted": {arm{spend: -1}, "minimize=[spend,errors]", ship, green, green, "is better"},
		"harm past the margin":  {arm{spend: 1, errors: 3.1}, "", dont, red, red, "+31.0%, past its limit of +5%"},
		"harm near the margin":  {arm{spend: 1, errors: 0.5}, "", dont, amber, amber, "perhaps past its limit"},
		"harm that is allowed":  {arm{spend: 1, errors: 1}, "guardrails={errors:\t2}", ship, amber, green, "allowed"},
		"a fall is the harm":    {arm{spend: -1}, "guardrails={spend:\t0.2}", dont, red, red, "at −1, past its"},
		"only guardrails":       {arm{}, "outcome=errors", ship, green, green, "It is safe"},
		"harm with no margin":   {arm{spend: 1, errors: 1}, "guardrails={} goals=spend", dont, red, grey, "is worse"},
		"a gain in no goal":     {arm{errors: -1}, "guardrails={} goals=spend", dont, grey, grey, "not shown"},
		"a gain, too early":     {arm{spend: 0.4}, half, wait, grey, green, "So far"},
		"that gain, as planned": {arm{spend: 0.4}, whole, ship, green, green, "is better"},
		"a large gain, early":   {arm{spend: 1}, half, ship, green, green, "is better"},
		"not yet safe":          {arm{spend: 1, errors: 0.2}, half, wait, grey, amber, "but errors is not shown"},
		"large harm, early":     {arm{errors: 3.1}, "sequential=20000", dont, red, red, "past its limit"},
		"nothing by the end":    {arm{}, whole, dont, grey, green, "planned size is reached"},
		"a sample ratio fails":  {arm{spend: 1, rows: 288}, "allocation=0.5", dont, red, green, "on sample ratio"},
		"a sample ratio warns":  {arm{spend: 1, rows: 320}, "allocation=0.5", ship, amber, green, "is better"},
		"harm in a segment": {
			arm{spend: 1, errors: -0.5, phone: 2}, "by=device id=user", ship, amber, green,
			"(+15.0%) for device = phone",
		},
		"two harms":              {arm{spend: -1, errors: 0.5}, "", dont, red, amber, "perhaps past its limit"},
		"errors may be unwanted": {arm{spend: 1, errors: 3.1}, "minimize=null", dont, amber, amber, "errors is higher"},
		"a guardrail faces away": {arm{spend: 1, errors: 0.2}, "minimize=null", dont, amber, amber, "way is harm"},
		"errors are wanted":      {arm{spend: 1, errors: 3.1}, "minimize=[]", ship, green, green, "is better"},
		"least squares": {
			arm{spend: 1}, "estimators=regression guardrails={errors:\t0.5}", ship, green, green, "better (+1)",
		},
	} {
		c.arm.name = "new"
		keys := strings.FieldsFunc(c.keys, func(r rune) bool { return r == ' ' })
		r := launch.Run(t, exact(t, c.arm), keys...)
		card := r.Scorecard
		said := card.Reason + strings.Join(card.Cautions, " ")
		if card.Decision != c.decision || card.Status != c.status || !strings.Contains(said, c.says) ||
			studytest.Status(r, "guardrail") != c.guardrail {
			t.Errorf("%s: %s, %s, with a guardrail check of %s: %s",
				name, card.Decision, card.Status, studytest.Status(r, "guardrail"), said)
		}
	}
}

func TestTheBoundsMatchHandArithmetic(t *testing.T) {
	data := exact(t, arm{name: "a", spend: 1, errors: 0.1}, arm{name: "b"})
	card := launch.Run(t, data, "guardrails={errors: 0.5}", "by=device").Scorecard
	se, ofPhones := math.Sqrt(2*4.0/399), math.Sqrt(2*4.0/99)
	for name, c := range map[string]struct {
		got  result.Number
		want float64
	}{
		"a goal, among two arms":            {card.Metrics[0].Effect.High, 1 + 2.2414*se},
		"a guardrail, one-sided, among two": {card.Metrics[2].Guardrail.Harm, 0.1 + 1.96*se},
		"a segment, among eight":            {card.Segments[2].Effect.High, 1 + 2.7344*ofPhones},
	} {
		if !near.Equal(float64(c.got), c.want, 0.005) {
			t.Errorf("%s reaches %v, want %v", name, c.got, c.want)
		}
	}
}

func TestOfSeveralArmsOnlyAClearLeaderIsNamedAlone(t *testing.T) {
	for want, arms := range map[string][]arm{
		"Ship arm = b.":      {{name: "a", spend: 1}, {name: "b", spend: 2}},
		"Ship arm = b or a.": {{name: "a", spend: 1}, {name: "b", spend: 1.2}},
		"Ship arm = a.":      {{name: "a", spend: 1}, {name: "b", spend: 2, errors: 3}},
		"Don't ship.":        {{name: "a", spend: 0.1}, {name: "b", spend: 0.2}},
	} {
		r := launch.Run(t, exact(t, arms...))
		if !strings.HasPrefix(r.Answer[0], want) {
			t.Errorf("got %q, want %q", r.Answer, want)
		}
		card := r.Scorecard
		if arms[1].errors > 0 && (card.Status != result.Warn || !strings.Contains(card.Cautions[0], "Stop b")) {
			t.Errorf("one arm's harm stands under %s, with %q", card.Status, card.Cautions)
		}
	}
}

func TestASingleEffectIsChosenOnlyOnEvidence(t *testing.T) {
	for spend, want := range map[float64]string{0.2: "do not show which arm", 1: "choose arm = new"} {
		data := exact(t, arm{name: "new", spend: spend})
		r := launch.Run(t, data, "outcome=spend", "minimize=null", "guardrails=null")
		if r.Scorecard != nil || !strings.Contains(r.Answer[0], want) || !slices.Contains(r.Notes, interpret.OneLook) {
			t.Errorf("a gain of %v is answered by %q, with the notes %q", spend, r.Answer, r.Notes)
		}
	}
}

func TestErrorsThatTheControlNeverHasArePastAnyPercentage(t *testing.T) {
	column := func(name string, f func(i int) bool) *table.Column {
		return table.Numbers(name, num.Map(2000, func(i int) float64 { return num.Indicator(f(i)) }))
	}
	data, err := table.New(column("arm", func(i int) bool { return i%2 == 1 }),
		column("errors", func(i int) bool { return i%20 == 1 }))
	if err != nil {
		t.Fatal(err)
	}
	r := launch.Run(t, data, "control=0", "outcome=errors")
	if studytest.Status(r, "guardrail") != result.Fail {
		t.Errorf("from none to 10%% is judged: %s", r.Scorecard.Reason)
	}
	if _, err := launch.Try(t, data, "control=0", "outcome=errors", "guardrails={errors: 5}"); err == nil {
		t.Error("a rate may rise by 500 points")
	}
}

func TestAnEventThatIsYetToHappenStopsNoRunAndProvesNoGuardrail(t *testing.T) {
	data := exact(t, arm{name: "new", spend: 1})
	for _, outcome := range []string{"crashed", "{name: crashed, numerator: none, denominator: errors}"} {
		keys := []string{
			"derive={crashed: spend > 99, none: spend > 99}", "outcome=[spend, " + outcome + "]", "minimize=[crashed]",
			"guardrails={crashed: 0.5}", "sequential=1600", "covariates=[device]", "learners=linear", "by=device",
			"id=user",
		}
		if outcome != "crashed" {
			keys[0] = "derive={none: spend > 99}"
		}
		card := launch.Run(t, data, keys...).Scorecard
		if card.Decision != result.KeepWaiting || card.Metrics[0].Mark != result.Better ||
			card.Metrics[1].Mark != result.Unsettled || !strings.Contains(card.Reason, "0 in every row") {
			t.Errorf("%s: %s: %s", outcome, card.Decision, card.Reason)
		}
	}
}

func TestEveryEstimateHasASequentialIntervalAtMostAQuarterWider(t *testing.T) {
	for name, change := range map[string]func(*spec.Spec){
		"rows":      func(*spec.Spec) {},
		"clusters":  func(s *spec.Spec) { s.Cluster = "unit" },
		"weights":   func(s *spec.Spec) { s.Weights = "weight" },
		"repeats":   func(s *spec.Spec) { s.Crossfit.Repeats = 3 },
		"bootstrap": func(s *spec.Spec) { s.Bootstrap = 20 },
	} {
		r := trial(t, 500, 3, 1, func(s *spec.Spec) {
			s.Derive = []spec.Derived{{Name: "busy", Expression: "x > 0"}, {Name: "weight", Expression: "1 + visits"}}
			s.Sequential, s.By = &spec.Sequential{PlannedRows: 1500}, []string{"busy"}
			s.Outcome = append(s.Outcome, spec.Outcome{Name: "per_visit", Numerator: "y", Denominator: "visits"})
			change(s)
		})
		for _, e := range r.Estimates {
			for _, i := range []*result.Interval{&e.Interval, e.Relative} {
				ratio := float64((*i.SequentialHigh - *i.SequentialLow) / (i.CIHigh - i.CILow))
				if !near.AtMost(ratio, 1.25) || !near.AtLeast(ratio, 1.2) {
					t.Errorf("%s: %s by %s, %v, is %v times as wide", name, e.Outcome, e.Estimator, e.By, ratio)
				}
			}
		}
	}
}

func TestThePageSaysWhatALiftIsOfAndShowsNoModelThatIsNotUsed(t *testing.T) {
	data := exact(t, arm{name: "new", spend: 1})
	for keys, want := range map[string]string{
		"level=0.9":         "the average effect of new against old",
		"estimand=quantile": "on the percentile named.",
		"outcome=[spend, {name: errors, quantile: 0.9}]": "on the percentile named or else on the average.",
	} {
		files, err := reports.Render(launch.Run(t, data, keys))
		if err != nil {
			t.Fatal(err)
		}
		if page := string(files[0].Data); !strings.Contains(page, want) || strings.Contains(page, "the models fit") {
			t.Errorf("with %s, the page lacks %q or scores a model", keys, want)
		}
	}
}

func TestAutoAsTheTreatmentLearnerIsSaidToKeepTheShares(t *testing.T) {
	data := exact(t, arm{name: "new"})
	for keys, noted := range map[string]bool{"learners={treatment: auto}": true, "learners=auto": false} {
		notes := strings.Join(launch.Run(t, data, keys).Notes, " ")
		if strings.Contains(notes, "same chances") != noted {
			t.Errorf("with %s, the notes are %q", keys, notes)
		}
	}
}

func TestWhatCannotBeDecidedIsRefused(t *testing.T) {
	data := exact(t, arm{name: "new"})
	for keys, want := range map[string]string{
		"guardrails={erors: 5%}":                `did you mean "errors"`,
		"guardrails={errors: '5,5%'}":           "neither a percentage nor a number",
		"guardrails={errors: NaN}":              "neither a percentage nor a number",
		"guardrails={errors: -5%}":              "leave out the sign",
		"goals=spent":                           "is not an outcome",
		"goals=[];guardrails=null":              "nothing to decide by",
		"thresholds={guardrail: 1}":             "no threshold but its margins",
		"estimators=regression":                 "gives no control's value",
		"derive={errors2: errors - 10};" + net:  "no relative effect",
		"sequential={}":                         "needs the planned size",
		"sequential=100;heterogeneity=true":     "assume one look",
		"sequential=100;design=adjustment":      "no use for `sequential`",
		"treatment=user;control=null":           "is a dose",
		"sequential=9;horizon=9;outcome=" + end: "grows with follow-up",
	} {
		_, err := launch.Try(t, data, strings.Split(keys, ";")...)
		if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(told(err), want) {
			t.Errorf("%s gives %q, want %q", keys, told(err), want)
		}
	}
}

const (
	net = "outcome=errors2;minimize=[];guardrails={errors2: 5%}"
	end = "{name: errors, time: spend, event: device}"
)

func told(err error) (text string) {
	for _, problem := range fault.All(err) {
		text += problem.What + " " + problem.Hint + "\n"
	}
	return text
}

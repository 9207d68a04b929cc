package words

import (
	"cmp"
	"testing"

	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/pipeline/result"
)

func labelled() *result.Result {
	r := &result.Result{
		Question: &result.Question{Treatment: "any"},
		Labels: map[string]result.Label{
			"re78": {Label: "Earnings"}, "age": {Label: "Age in years"}, "net income": {Label: "Income"},
			"any":    {Label: "Incentive", Levels: map[string]string{"1": "paid", "10": "paid well", "cashx": "Cash"}},
			"chance": {Label: "Luck"}, "weight": {Label: "Mass"}, "south": {Label: "In the South"},
			"1978": {Label: "Late"},
			"q1":   {Label: "Quarter"}, "q2": {Label: "Quarter"}, "年齢": {Label: "re78"}, "fitted": {Label: "Refitted"},
		},
	}
	r.Data.Columns = []result.Column{{Name: "age group"}, {Name: "region"}}
	r.Data.Dropped = []result.Dropped{{Reason: "where", Detail: "re78 > 0"}}
	return r
}

func TestASentenceGetsLabelsForNamesAndKeepsItsOwnWords(t *testing.T) {
	g := newGlossary(labelled())
	g.treatment = "any"
	for sentence, want := range map[string]string{
		"The effect of any on re78, and on re780 or re78_b.": "The effect of Incentive on Earnings, " +
			"and on re780 or re78_b.",
		"It is stronger than any of the covariates.":        "",
		"Groups differ by chance even so. The weight is 4.": "",
		"The arms differ most in weight, by 0.2.":           "The arms differ most in Mass, by 0.2.",
		"They lacked age, weight and net income.":           "They lacked Age in years, Mass and Income.",
		"With any = 1, any = 10, any = 1.5 or any = 0.": "With Incentive = paid, Incentive = paid well, " +
			"Incentive = 1.5 or Incentive = 0.",
		"For re78 (arm = 1), cashx is best.":           "For Earnings (arm = paid), Cash is best.",
		"By age group, where region = south.":          "",
		"Set `covariates: [re78]`; see re78.csv.":      "",
		"Models were cross-fitted in 1978.":            "",
		"They did not meet the condition re78 > 0.":    "",
		`In units of "re78", not of "re78 b" or q1.`:   `In units of "Earnings", not of "re78 b" or Quarter (q1).`,
		"A label is never labelled again: 年齢, q2 ` \"": "A label is never labelled again: re78, Quarter (q2) ` \"",
	} {
		if got := g.prose(sentence); got != cmp.Or(want, sentence) {
			t.Errorf("%q reads %q", sentence, got)
		}
	}
}

func TestALabelCannotTurnAGroupIntoAnArmOrJoinTwoOutcomes(t *testing.T) {
	r := &result.Result{
		Labels: map[string]result.Label{"site": {Label: "arm"}, "y1": {Label: "y2"}},
		Estimates: []result.Estimate{
			{Outcome: "y1", Primary: true, By: result.By{"site": result.Num(1)}}, {Outcome: "y2", Primary: true},
		},
	}
	Apply(r)
	if e := r.Estimates[0]; interpret.IsHeadline(e) || e.Outcome != "y2 (y1)" || r.Estimates[1].Outcome != "y2" {
		t.Errorf("the estimates read %+v", r.Estimates)
	}
}

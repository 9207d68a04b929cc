package interpret

import (
	"math"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

func keyed(keys ...string) result.Estimate {
	e := result.Estimate{By: result.By{}}
	for _, key := range keys {
		e.By[key] = result.Num(1)
	}
	return e
}

func TestOnlyAnArmLeavesAnEstimateOverall(t *testing.T) {
	if !IsForAll(keyed()) || !IsForAll(keyed("arm")) {
		t.Error("an estimate for everyone is not overall")
	}
	if IsForAll(keyed("region")) || IsForAll(keyed("arm", "region")) {
		t.Error("an estimate for a region is overall")
	}
}

func TestACohortIsADetailOnlyBesideEventTimes(t *testing.T) {
	cohort := keyed("cohort")
	if IsDetail(&result.Result{Estimates: []result.Estimate{cohort}}, cohort) {
		t.Error("a user's column called cohort is a detail")
	}
	staggered := &result.Result{Estimates: []result.Estimate{cohort, keyed("event_time")}}
	if !IsDetail(staggered, cohort) || IsDetail(staggered, keyed("region")) {
		t.Error("beside event times, a cohort should be a detail and a region should not")
	}
}

func TestAStoredSetOfEveryShapeIsPutIntoWords(t *testing.T) {
	null := result.Number(math.NaN())
	for _, c := range []struct {
		stored []result.Range
		words  string
		hasEnd bool
	}{
		{nil, "no value", false},
		{[]result.Range{{Low: null, High: null}}, "any value", false},
		{[]result.Range{{Low: 1, High: 2}}, "1 to 2", true},
		{[]result.Range{{Low: null, High: 1}, {Low: 2, High: null}}, "below 1 or above 2", true},
	} {
		r := &result.Result{Question: &result.Question{}, Instrument: []result.Instrument{
			{Outcome: "hours"}, {Outcome: "wage", Weak: true, AndersonRubin: c.stored},
		}}
		if ConfidenceSet(r, result.Estimate{Outcome: "hours"}) != nil {
			t.Error("a strong instrument's interval does not stand")
		}
		set := ConfidenceSet(r, result.Estimate{Outcome: "wage"})
		if words := set.Describe(num.Format); words != c.words || set.HasEnd() != c.hasEnd {
			t.Errorf("%v reads %q, and HasEnd is %v", c.stored, words, set.HasEnd())
		}
	}
}

package events

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/stat/survival"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// FollowUp asks whether every kind of row could have been followed to the horizon. Its value is the share of rows
// that had next to no chance of that. In a study of any other outcome, it looks for follow-up that was ignored.
var FollowUp = study.Check{
	Name: "follow_up", Limits: study.Limits{Warn: 0.02, Fail: 0.1},
	Run: func(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
		found, timed := in.Evidence.([]evidence)
		if !timed {
			return ignored(ctx, in), nil
		}
		gravity := []result.Status{result.Pass, result.Warn, result.Fail}
		verdicts := num.Map(len(found), func(k int) study.Verdict { return judge(in, k, found[k], l) })
		return slices.MaxFunc(verdicts, func(a, b study.Verdict) int {
			return slices.Index(gravity, a.Status) - slices.Index(gravity, b.Status)
		}), nil
	},
}

const (
	slimChance = 0.05
	fewRows    = 10
)

func judge(in study.Case, k int, e evidence, l study.Limits) study.Verdict {
	s, o := in.Study, in.Study.Spec.Outcome[k]
	fates := num.Map(len(studied(s)), func(j int) fate {
		return fateOf(e.data, membersOf(s, nil, studied(s)[j]), s.Spec.Horizon)
	})
	shares := num.Map(len(fates), func(j int) string {
		f := fates[j]
		share := float64(f.censored) / float64(f.cause+f.competing+f.censored+f.followed)
		return num.Percent(share) + " of the rows with " + armName(s, studied(s)[j])
	})
	message := fmt.Sprintf("The follow-up of %s ended before the horizon, with no event, for %s.",
		o.Name, num.Listed(shares))
	slim := 0.0
	censors := slices.ContainsFunc(fates, func(f fate) bool { return f.censored > 0 })
	if !censors {
		message = fmt.Sprintf("Every row was followed to the horizon or to an event, so %s is known for all.", o.Name)
	} else if e.uncensored != nil {
		slim = slimShare(s, e.uncensored)
		message += fmt.Sprintf(" Going by their covariates, %s of an arm's rows at most had under a %s chance of "+
			"remaining uncensored that long.", num.Percent(slim), num.Percent(slimChance))
	}
	v := l.Judge(slim, message, "For such rows the risk is extrapolated, not observed. Choose an earlier `horizon`, "+
		"or keep with `where` to the rows that could be followed, such as those that started early enough.")
	v.Section = "risk-over-time"
	warn := func(advice, format string, args ...any) {
		v.Message += " " + fmt.Sprintf(format, args...)
		if v.Status == result.Pass {
			v.Status, v.Advice = result.Warn, advice
		}
	}
	for j, f := range fates {
		unseen := e.data.Unseen(s.Weights.Values(), membersOf(s, nil, studied(s)[j]), s.Spec.Horizon)
		if unseen > l.Fail {
			v.Status, v.Advice = result.Fail, "Choose a `horizon` that many rows of each arm reach."
			v.Message += fmt.Sprintf(" With %s, no row reaches the horizon, and nothing shows what became of the %s "+
				"that would have outlasted its follow-up.", armName(s, studied(s)[j]), num.Percent(unseen))
		} else if f.censored > 0 && f.followed < fewRows {
			warn("The end of the curve rests on very few rows, and its interval may be too narrow. "+
				"Choose an earlier `horizon`.", "With %s, the horizon is reached by only %s.",
				armName(s, studied(s)[j]), num.Counted(f.followed, "row"))
		}
	}
	if o.Censored == "" && !slices.Contains(e.data.Exit, survival.Censored) &&
		slices.Contains(e.data.Exit, survival.Competing) {
		warn("If a level means no event, as 1 does where 2 is a death, name it as `censored` and the event as "+
			"`cause`. If every row had an event, give `censored` as 0.",
			"But %s is never 0, so every level other than the cause was taken for a competing event.", o.Event)
	}
	if censors && gapToRobust(in, o.Name) > 2 {
		warn("Who was censored may depend on the covariates. List aiptw first in `estimators`.",
			"The primary estimator does not allow for who was censored, and aiptw, which does, "+
				"is %.1f standard errors from it.", gapToRobust(in, o.Name))
	}
	return v
}

// slimShare returns the largest share of an arm that had a slim chance of remaining uncensored.
func slimShare(s study.Study, uncensored []float64) (most float64) {
	for _, arm := range studied(s) {
		members := membersOf(s, nil, arm)
		most = max(most, num.MeanOf(len(members), num.Take(s.Weights.Values(), members), func(j int) float64 {
			return num.Indicator(uncensored[members[j]] < slimChance)
		}))
	}
	return most
}

// gapToRobust returns how far, in its standard errors, a headline from exact times is from that of aiptw, or else 0.
func gapToRobust(in study.Case, outcome string) (widest float64) {
	for _, e := range in.Estimates {
		if !interpret.IsHeadline(e) || e.Outcome != outcome || inSteps(e.Estimator) {
			continue
		}
		for _, other := range in.Estimates {
			if other.Estimator == robust && other.Outcome == outcome && maps.Equal(other.By, e.By) {
				widest = max(widest, math.Abs(float64((e.Estimate-other.Estimate)/e.StdError)))
			}
		}
	}
	return widest
}

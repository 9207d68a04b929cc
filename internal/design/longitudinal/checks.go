package longitudinal

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

var checks = []study.Check{
	{
		Name: "followers", Limits: study.Limits{Warn: 50, Fail: 15, Below: true}, Run: followers,
		Absent: "The study compares no regimes over time.",
	},
	{Name: "overlap", Limits: study.Limits{Warn: 0.02, Fail: 0.1}, Run: overlap},
	{Name: "attrition", Limits: study.Limits{Warn: 0.03, Fail: 0.15}, Run: attrition},
}

// followers asks whether enough units kept to each regime. Its value is the least effective number at the end.
func followers(_ context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	s, c, all := in.Study, courseOf(in.Study), in.Evidence.([]following)
	last := len(c.periods) - 1
	least := slices.MinFunc(all, func(a, b following) int {
		return cmp.Compare(a.steps[last].effective, b.steps[last].effective)
	})
	worth := least.steps[last].effective
	message := fmt.Sprintf("The regime with the least evidence is %s: %s of %s followed it to the outcome, "+
		"and once weighted they are worth %s.", least.Name, num.Count(len(c.followers(least.regime)[last+1])),
		num.Counted(s.Len(), "unit"), num.Counted(int(math.Round(worth)), "equal unit"))
	const advice = "The estimate leans on the models more than on units that did this, and its interval may be " +
		"too narrow. List `regimes` that are nearer to what was done, or study fewer periods."
	return l.Judge(worth, message, advice, followersSection(s, all)), nil
}

func followersSection(s study.Study, all []following) result.Section {
	const mostTicks = 8
	c := courseOf(s)
	figure := &result.Figure{
		Name: "followers", Title: "Units that have kept to each regime", Layout: result.Plane,
		Caption: "A unit counts for as long as it has a row and every treatment so far is the regime's.",
		X:       result.Axis{Label: c.time}, Y: result.Axis{Label: "Units", Min: new(result.Number(0))},
	}
	counts := &result.Table{
		Caption: "In brackets is what the followers that stay are worth, in equally weighted units.",
		Columns: []string{c.time, "Units present"},
	}
	for t, p := range c.periods {
		counts.Rows = append(counts.Rows, study.Row(p.label.String(), num.Sum(p.present)))
		if t%((len(c.periods)-1)/mostTicks+1) == 0 {
			figure.X.Ticks = append(figure.X.Ticks, result.Tick{At: result.Number(t), Label: p.label.String()})
		}
	}
	counts.Rows = append(counts.Rows, study.Row("with the outcome", num.Sum(c.finished())))
	for _, f := range all {
		series := result.Series{Name: f.Name, Mark: result.Line}
		for t, units := range c.followers(f.regime) {
			cell := num.Count(len(units))
			if t < len(c.periods) {
				series.Points = append(series.Points, result.Point{X: result.Number(t), Y: result.Number(len(units))})
				cell += " (" + num.Count(int(math.Round(f.steps[t].effective))) + ")"
			}
			counts.Rows[t] = append(counts.Rows[t], result.Text(cell))
		}
		figure.Series, counts.Columns = append(figure.Series, series), append(counts.Columns, f.Name)
	}
	const text = "What a regime would do is learned from the units whose treatments happened to match it, " +
		"weighted to stand for everyone. They thin out with each period."
	blocks := []result.Block{{Text: text}, {Figure: figure}, {Table: counts}}
	return result.Section{ID: "followers", Title: "Who follows each regime", Blocks: blocks}
}

// overlap asks whether every kind of unit could have kept to each regime. Its value is the largest
// share of everyone that, under a regime, would reach a period with next to no chance of going on,
// or that is of a kind which hardly ever gets to the end.
func overlap(_ context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	const manyClipped = 0.25
	c, all := courseOf(in.Study), in.Evidence.([]following)
	worst := func(of func(step) float64) (share float64, where string) {
		for _, f := range all {
			through, most := 1.0, 0
			for t, now := range f.steps {
				through *= 1 - of(now)
				if of(now) > of(f.steps[most]) {
					most = t
				}
			}
			if 1-through > share {
				share = 1 - through
				where = fmt.Sprintf("Under the regime %s, and most of all in %s,", f.Name, c.name(most))
			}
		}
		return share, where
	}
	share, where := worst(func(now step) float64 { return now.barred })
	message := "Every unit that had followed a regime had some chance of going on with it."
	if share > 0 {
		message = fmt.Sprintf("%s %.1f%% of units would have under a %s chance of going on with it.",
			where, 100*share, num.Percent(slight))
	}
	if size, words := unfollowed(in.Study, all); size > share {
		share, message = size, words
	}
	const advice = "Too few units like them show what the regime does. " +
		"Write it as a rule that spares them, and check that no covariate is a result or a copy of the treatment."
	v := l.Judge(share, message, advice)
	share, where = worst(func(now step) float64 { return now.clipped })
	if share > manyClipped && v.Status == result.Pass {
		v.Status, v.Advice = result.Warn, advice
		v.Message = fmt.Sprintf("%s %.0f%% of units would have a chance of going on with it that is under the clip, "+
			"so the weights come as much from the clip as from the data.", where, 100*share)
	}
	return v, nil
}

// attrition judges the share of units that end without an outcome. Far more may be adjusted for than dropped.
func attrition(_ context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	s, c := in.Study, courseOf(in.Study)
	units := s.Len() + c.dropped
	lost := units - int(num.Sum(c.finished()))
	share := float64(lost) / float64(units)
	message := fmt.Sprintf("%s of %s (%.1f%%) ended without an outcome",
		num.Count(lost), num.Counted(units, "unit"), 100*share)
	v := l.Judge(0, "No unit was lost to follow-up.", "")
	if c.dropped > 0 {
		v = l.Judge(share, message+", and were left out.",
			"If the treatments or the covariates decide who is lost, that biases the effect. Use `missing: adjust`.")
	} else if lost > 0 {
		v = l.AtLeast(0.3, 0.7).Judge(share, message+", and like units that stayed stand in for them.",
			"With so many lost, check that the covariates hold every reason for leaving that bears on the outcome.")
	}
	for _, d := range s.Dropped { // The units dropped for other gaps are not counted above.
		share := float64(d.Rows) / float64(d.Rows+s.Rows().Len())
		if d.Reason == "missing" && d.Detail != finalOutcome && share > float64(v.Value) && v.Status != result.Fail {
			v = l.Judge(share, fmt.Sprintf("%s (%.1f%%) were dropped with the units that lack %s.",
				num.Counted(d.Rows, "row"), 100*share, d.Detail),
				"If the treatments decide whose values are missing, that biases the effect. Find out why they are.")
		}
	}
	for _, name := range slices.Concat(c.changing, outcomeNames(s)) {
		if slices.Contains(s.FilterReads, name) && v.Status != result.Fail {
			v.Status = result.Warn
			v.Advice = "Filter only on the time, and on what was fixed before the first treatment."
			v.Message = fmt.Sprintf("The filter `where` reads %s, so the treatment may decide which rows are kept. %s",
				name, v.Message)
			break
		}
	}
	return v, nil
}

func outcomeNames(s study.Study) []string {
	columns := s.OutcomeColumns()
	return num.Map(len(columns), func(k int) string { return columns[k].Name() })
}

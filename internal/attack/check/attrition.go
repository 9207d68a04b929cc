package check

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// attrition asks whether the arms lose rows to missing values unevenly. Its
// value is the gap between the rates of loss of the two arms that most plainly differ,
// and its limits rise to what chance would give. It also warns of a filter that reads an outcome,
// of an outcome that many rows lack, and of a result that the rows kept without one could easily undo.
func attrition(_ context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	f := unevenLoss(in.Study, l)
	if heavy := heavyLoss(in.Study, l); heavy.Advice != "" && f.Status != result.Fail {
		heavy.Message += " " + f.Message
		f = heavy
	} else if heavy.Advice != "" {
		f.Message, f.Advice = heavy.Message+" "+f.Message, heavy.Advice
	}
	if len(withGaps(in)) > 0 {
		f = judgeLost(in, l)
	}
	for _, o := range in.Study.Spec.Outcome {
		for _, name := range append(study.ColumnsOf(o), o.Name) {
			if slices.Contains(in.Study.FilterReads, name) && f.Status != result.Fail {
				f.Status = result.Warn
				f.Message = fmt.Sprintf("The filter `where` reads the outcome %s, "+
					"so the treatment may decide which rows are kept. %s", name, f.Message)
				f.Advice = "Filter only on what was fixed before treatment. To tame extreme outcomes, use `winsorize`."
				return f, nil
			}
		}
	}
	return f, nil
}

// heavyLoss judges the share of rows that were dropped for want of an outcome. However evenly the arms lose
// them, the treatment may decide which rows those are. A study that states limits for the gap has said
// what may stop it, so it is only warned.
func heavyLoss(s study.Study, ofGap study.Limits) study.Verdict {
	lost, column := 0, ""
	for _, d := range s.Dropped {
		isOutcome := slices.ContainsFunc(s.Spec.Outcome, func(o spec.Outcome) bool {
			return slices.Contains(study.ColumnsOf(o), d.Detail)
		})
		if d.Reason == "missing" && isOutcome {
			lost, column = lost+d.Rows, cmp.Or(column, d.Detail)
		}
	}
	share := float64(lost) / float64(lost+s.Count())
	message := fmt.Sprintf("%s (%s) were dropped for want of the outcome %s, so the effect is only among the rest.",
		num.Counted(lost, "row"), percent(share), column)
	advice := fmt.Sprintf("If the gaps mean zero, as in the revenue of those who bought nothing, %s. "+
		"If they are unknown, the result holds only if the treatment does not decide whose outcome is seen.",
		study.FillWithZeros(column)) + offerAdjusting(s)
	l := study.Limits{Warn: 0.2, Fail: 0.5}
	if ofGap.Stated() {
		l.Fail = study.Never
	}
	return l.Judge(share, message, advice)
}

// offerAdjusting ends the advice on dropped outcomes, where the design could keep them.
func offerAdjusting(s study.Study) string {
	lacksOutcome := func(d result.Dropped) bool {
		named := func(o spec.Outcome) bool { return o.Name == d.Detail }
		return d.Reason == "missing" && slices.ContainsFunc(s.Spec.Outcome, named)
	}
	if s.Design.AdjustGaps == nil || !s.Primary().Gaps || !slices.ContainsFunc(s.Dropped, lacksOutcome) {
		return ""
	}
	return " `missing: adjust` keeps those rows, and allows for what the covariates tell of who is lost."
}

// A loss is the rows that one arm had, and those of them that lacked a value.
type loss struct {
	arm       string
	had, lost int
}

func (l loss) rate() float64 { return float64(l.lost) / float64(l.had) }

func unevenLoss(s study.Study, l study.Limits) study.Verdict {
	var arms []loss
	tally := func(counts []result.Count, lost bool) {
		for _, c := range counts {
			k := slices.IndexFunc(arms, func(a loss) bool { return a.arm == c.Arm })
			if k < 0 {
				k, arms = len(arms), append(arms, loss{arm: c.Arm})
			}
			arms[k].had += c.Rows
			arms[k].lost += c.Rows * int(num.Indicator(lost))
		}
	}
	s.Frame = s.Rows()
	tally(s.CountArms(nil), false)
	missing := 0
	for _, d := range s.Dropped {
		if d.Reason == "missing" {
			missing += d.Rows
		}
		if d.Reason != "where" {
			tally(d.Arms, d.Reason == "missing")
		}
	}
	arms = slices.DeleteFunc(arms, func(a loss) bool { return a.had == 0 })
	switch {
	case missing == 0:
		return l.Judge(0, "No row was lost to missing values.", "")
	case len(arms) < 2:
		lacking := num.Counted(missing, "row")
		return study.Skipped(lacking + " lacked a value, but there are no arms to compare the loss between.")
	}
	if s.Spec.Treatment != "" && s.Treatment.Arms == nil {
		arms = halves(arms)
	}
	least, most, chance := plainestGap(arms, l.Warn)
	l = l.AtLeast(chance, 2*chance)
	column := s.Design.UseWith(s.Spec, study.Assigns).Column
	message := fmt.Sprintf("Missing values took %s of the rows with %s = %s, and %s of those with %[2]s = %[5]s.",
		percent(most.rate()), column, most.arm, percent(least.rate()), least.arm)
	if s.Design.CountRows != nil {
		message = fmt.Sprintf("Missing values took %s of the rows %s, and %s of those %s.",
			percent(most.rate()), most.arm, percent(least.rate()), least.arm)
	}
	const advice = "The rows that remain may no longer be comparable. " +
		"Find out why values are missing, " +
		"and see how the effect moves when they are filled with high and with low values."
	return l.Judge(most.rate()-least.rate(), message, advice+offerAdjusting(s))
}

// halves pools the values of a dose, each of which may have few rows, into a lower and an upper part of
// about equal size.
func halves(doses []loss) []loss {
	value := func(l loss) float64 {
		v, _ := strconv.ParseFloat(l.arm, 64)
		return v
	}
	slices.SortStableFunc(doses, func(a, b loss) int { return cmp.Compare(value(a), value(b)) })
	low, high := 0, len(doses)-1
	lower, upper := doses[low], doses[high]
	for low+1 < high {
		if lower.had < upper.had {
			low++
			lower = loss{doses[low].arm + " or less", lower.had + doses[low].had, lower.lost + doses[low].lost}
		} else {
			high--
			upper = loss{doses[high].arm + " or more", upper.had + doses[high].had, upper.lost + doses[high].lost}
		}
	}
	return []loss{lower, upper}
}

// plainestGap returns the two arms whose gap is greatest beside the limit, or beside what chance would give
// if that is more. The widest gap may be a small arm's, and would then hide a sure one between large arms.
func plainestGap(arms []loss, limit float64) (least, most loss, chance float64) {
	slices.SortStableFunc(arms, func(a, b loss) int { return cmp.Compare(a.rate(), b.rate()) })
	critical, best := num.Critical(1-0.01/float64(len(arms)*(len(arms)-1)/2), 0), math.Inf(-1)
	for k, a := range arms {
		for _, b := range arms[k+1:] {
			pooled := loss{had: a.had + b.had, lost: a.lost + b.lost}.rate()
			noise := critical * math.Sqrt(pooled*(1-pooled)*(1/float64(a.had)+1/float64(b.had)))
			if size := orZero((b.rate() - a.rate()) / max(limit, noise)); size > best {
				least, most, chance, best = a, b, noise, size
			}
		}
	}
	return least, most, chance
}

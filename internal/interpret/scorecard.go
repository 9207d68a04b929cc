package interpret

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

// OneLook is the caveat of an experiment that is not sequential.
const OneLook = "The intervals assume one look, at a size fixed beforehand. " +
	"To read an experiment while it runs, set `sequential`."

// Headline words a scorecard's decision.
func Headline(card *result.Scorecard, treatment string) string {
	switch card.Decision {
	case result.KeepWaiting:
		return "Keep waiting"
	case result.DontShip:
		return "Don't ship"
	}
	arms := strings.Join(num.Map(len(card.Ship), func(k int) string { return card.Ship[k].String() }), " or ")
	return "Ship " + treatment + " = " + arms
}

// Shown returns the change that stands for a metric, which is the relative one if there is one, and how to write it.
func Shown(m result.Metric) (result.Lift, func(result.Number) string) {
	if m.Relative != nil {
		return *m.Relative, Percent
	}
	return m.Effect, inUnits(m)
}

// Lift writes a metric's estimate, as in "+4.2%".
func Lift(m result.Metric) string {
	change, write := Shown(m)
	return write(change.Estimate)
}

// Limit writes a guardrail's margin and the bound on its harm, each as a change in the metric.
func Limit(m result.Metric) (limit, worst string) {
	g, sign, write := m.Guardrail, result.Number(-1), inUnits(m)
	if m.Minimize {
		sign = 1
	}
	limit = write(sign * g.Margin)
	if g.Relative {
		limit, write = signed(float64(sign*g.Margin), num.Percent(float64(g.Margin))), Percent
	}
	if !num.Finite(float64(g.Harm)) {
		return limit, "unbounded"
	}
	return limit, write(sign * g.Harm)
}

// Percent writes a share with its sign. One that is near zero gets the further digit that shows which side it is on.
func Percent(x result.Number) string {
	size := math.Abs(100 * float64(x))
	switch {
	case size >= 99.95 || math.IsNaN(size):
		return signed(float64(x), num.Format(math.Round(size))+"%")
	case size < 0.095 && size > 0:
		return signed(float64(x), strconv.FormatFloat(size, 'g', 1, 64)+"%")
	}
	return signed(float64(x), strconv.FormatFloat(size, 'f', 1, 64)+"%")
}

func inUnits(m result.Metric) func(result.Number) string {
	return func(x result.Number) string {
		size := math.Abs(float64(x))
		if m.Rate {
			return signed(float64(x), num.Format(100*size)+" pp")
		}
		return signed(float64(x), num.Format(size))
	}
}

func signed(x float64, size string) string {
	switch {
	case !num.Finite(x):
		return "n/a"
	case x > 0:
		return "+" + size
	case x < 0:
		return "−" + size
	}
	return size
}

// underScorecard gives each primary estimate the scorecard's interval for its band, so that a report has one verdict
// on it. Holm's p-values go, unless they are adjusted over the same estimates.
func underScorecard(estimates []result.Estimate, card *result.Scorecard) {
	lines := map[string]result.Metric{}
	oneRole := true
	for _, m := range slices.Backward(slices.Concat(card.Metrics, card.Segments)) {
		lines[m.Outcome+"\x00"+m.By.String()] = m
		oneRole = oneRole && m.Role == result.GoalRole
	}
	for k := range estimates {
		e := &estimates[k]
		m, found := lines[e.Outcome+"\x00"+e.By.String()]
		if !found || !e.Primary || e.Aside {
			continue
		}
		e.BandLow, e.BandHigh = &m.Effect.Low, &m.Effect.High
		if m.Segment != "" || !oneRole {
			e.PAdjusted = nil
		}
	}
}

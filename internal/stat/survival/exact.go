// Package survival estimates the risk of an event by some time, from follow-up that may end before it.
// It fits no learner: the estimators in steps take each row's hazards as given.
package survival

import (
	"math"
	"slices"
	"sort"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
)

// An Exit is how a row's follow-up ended.
type Exit uint8

// The exits. At equal times, events come before censoring.
const (
	Censored  Exit = iota // nothing had happened yet
	Cause                 // the event studied
	Competing             // another event, which rules it out
)

// FollowUp holds when and how each unit left.
type FollowUp struct {
	Time []float64
	Exit []Exit
}

// eventTimes returns, in order and with repeats, the times of the units' events up to the horizon.
func (f FollowUp) eventTimes(w []float64, units []int32, horizon float64) (times []float64) {
	for _, i := range units {
		if f.Exit[i] != Censored && f.Time[i] <= horizon && num.Weight(w, i) > 0 {
			times = append(times, f.Time[i])
		}
	}
	slices.Sort(times)
	return times
}

// upTo counts those of the sorted times that are at most t.
func upTo(times []float64, t float64) int {
	return sort.Search(len(times), func(j int) bool { return times[j] > t })
}

// A tally holds, for each of some times, the weight of some units that was at risk and that had an event.
type tally struct {
	times                []float64
	atRisk, cause, event []float64
	units                []int32
	lived                []int32 // for each of units, at how many of the times it was at risk
}

func (f FollowUp) tally(w []float64, units []int32, times []float64) tally {
	m := len(times)
	t := tally{times, make([]float64, m), make([]float64, m), make([]float64, m), units, make([]int32, len(units))}
	for k, i := range units {
		t.lived[k] = int32(upTo(times, f.Time[i]))
		if last := t.lived[k] - 1; last >= 0 {
			exit := f.exitAt(i, times[last])
			t.atRisk[last] += num.Weight(w, i)
			t.cause[last] += num.Weight(w, i) * num.Indicator(exit == Cause)
			t.event[last] += num.Weight(w, i) * num.Indicator(exit != Censored)
		}
	}
	for j := m - 2; j >= 0; j-- {
		t.atRisk[j] += t.atRisk[j+1]
	}
	return t
}

// exitAt returns the event that unit i had at that very time, or else Censored.
func (f FollowUp) exitAt(i int32, time float64) Exit {
	if f.Time[i] != time {
		return Censored
	}
	return f.Exit[i]
}

// A Curve is the estimator of Aalen and Johansen (1978), which with one cause is that of Kaplan and Meier.
type Curve struct {
	tally
	data    FollowUp
	w       []float64
	horizon float64
	free    []float64 // the chance of no event before each time, and lastly by the horizon
}

// Curve follows the units, which must increase, up to the horizon. Nil weights are equal.
func (f FollowUp) Curve(w []float64, units []int32, horizon float64) Curve {
	c := Curve{data: f, w: w, horizon: horizon, free: []float64{1}}
	c.tally = f.tally(w, units, slices.Compact(f.eventTimes(w, units, horizon)))
	for j := range c.times {
		c.free = append(c.free, c.free[j]*(1-c.event[j]/c.atRisk[j]))
	}
	return c
}

// Risk estimates the chance of the cause by a time, inclusive.
func (c Curve) Risk(by float64) estimators.Estimate {
	return c.mean(func(t float64) float64 { return num.Indicator(t <= by) })
}

// TimeFree estimates the mean time, up to the horizon, that is free of the cause.
func (c Curve) TimeFree() estimators.Estimate {
	e := c.mean(func(t float64) float64 { return t - c.horizon })
	e.Value += c.horizon
	return e
}

// mean estimates the mean of what is worth(t) if the cause comes at t, and otherwise zero.
func (c Curve) mean(worth func(t float64) float64) estimators.Estimate {
	m, later := len(c.times), 0.0
	// How far a unit of weight moves the estimate by having the cause at a time, and by having any event then.
	byCause, byEvent := make([]float64, m), make([]float64, m)
	for j := m - 1; j >= 0; j-- {
		byCause[j] = c.free[j] * worth(c.times[j]) / c.atRisk[j]
		if left := c.atRisk[j] - c.event[j]; left > 0 {
			byEvent[j] = -later / left
		}
		later += byCause[j] * c.cause[j]
	}
	expected := make([]float64, m+1)
	for j := range m {
		expected[j+1] = expected[j] + (byCause[j]*c.cause[j]+byEvent[j]*c.event[j])/c.atRisk[j]
	}
	return estimators.New(later, c.units, num.Map(len(c.units), func(k int) float64 {
		i, last := c.units[k], c.lived[k]-1
		if last < 0 {
			return 0
		}
		exit := c.data.exitAt(i, c.times[last])
		moved := byCause[last]*num.Indicator(exit == Cause) + byEvent[last]*num.Indicator(exit != Censored)
		return num.Weight(c.w, i) * (moved - expected[last+1])
	}))
}

// Redistribute sets each unit's share of the curve: nothing if it was censored before the horizon,
// and otherwise its own weight and its part of theirs.
func (c Curve) Redistribute(shares []float64) {
	seenThrough := 0.0
	through := func(i int32) bool {
		return c.data.Time[i] > c.horizon || c.data.Time[i] == c.horizon && c.data.Exit[i] == Censored
	}
	for _, i := range c.units {
		seenThrough += num.Weight(c.w, i) * num.Indicator(through(i))
	}
	for k, i := range c.units {
		switch w, last := num.Weight(c.w, i), c.lived[k]-1; {
		case w == 0:
		case through(i):
			shares[i] = w * c.free[len(c.times)] / seenThrough
		case c.data.Exit[i] != Censored:
			shares[i] = w * c.free[last] / c.atRisk[last]
		}
	}
}

// Last returns the last of the units to leave, or -1 if none has weight.
func (f FollowUp) Last(w []float64, units []int32) int {
	last := -1
	for _, i := range units {
		later := last < 0 || f.Time[i] > f.Time[last] || f.Time[i] == f.Time[last] && f.Exit[i] == Censored
		if later && num.Weight(w, i) > 0 {
			last = int(i)
		}
	}
	return last
}

// EndsEarly returns the last of the units to leave, if it is censored before the horizon, and otherwise -1.
// Nothing is then known of the time that remains.
func (f FollowUp) EndsEarly(w []float64, units []int32, horizon float64) int {
	last := f.Last(w, units)
	if last < 0 || f.Time[last] >= horizon || f.Exit[last] != Censored {
		return -1
	}
	return last
}

// An Ending is a time before the horizon by which every unit that was not censored has had an event.
type Ending struct {
	Time     float64 // infinite if there is none
	Competes bool    // some of the events were not the cause
}

// Ending returns when the units' last event leaves none at risk.
func (f FollowUp) Ending(w []float64, units []int32, horizon float64) Ending {
	last := f.Last(w, units)
	if last < 0 || f.Exit[last] == Censored || f.Time[last] >= horizon {
		return Ending{Time: math.Inf(1)}
	}
	competes := func(i int32) bool { return f.Exit[i] == Competing && num.Weight(w, i) > 0 }
	return Ending{f.Time[last], slices.ContainsFunc(units, competes)}
}

// Unseen returns the share of the units that, if an event ends their curve before the horizon, are taken to
// have had it too: those censored earlier who would have lasted until then. Nothing shows what became of them.
func (f FollowUp) Unseen(w []float64, units []int32, horizon float64) float64 {
	if math.IsInf(f.Ending(w, units, horizon).Time, 1) {
		return 0
	}
	c := f.Curve(w, units, horizon)
	last, all := len(c.times)-1, num.Sum(num.Map(len(units), func(k int) float64 { return num.Weight(w, units[k]) }))
	return c.free[last] - c.atRisk[last]/all
}

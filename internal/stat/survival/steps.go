package survival

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// MostChosenSteps bounds the steps that [FollowUp.ChooseSteps] gives to the events.
const MostChosenSteps = 30

// Steps cut the time up to a horizon into pieces, each of which includes its end.
type Steps struct {
	Ends []float64 // the last is the horizon

	typical []float64 // the mean time of the cause in each step
	middles []float64 // if not nil, a row censored before its step's middle counts as censored in the step before
}

// GivenSteps end at the grid's times and at the horizon. A row is at risk through the whole step that holds its time.
func (f FollowUp) GivenSteps(grid []float64, horizon float64) Steps {
	s := Steps{Ends: slices.Compact(append(slices.Clone(grid), horizon))}
	sums, counts := make([]float64, len(s.Ends)), make([]float64, len(s.Ends))
	for i, t := range f.Time {
		if k, exit := s.Place(t, f.Exit[i]); exit == Cause {
			sums[k] += t
			counts[k]++
		}
	}
	s.typical = num.Map(len(s.Ends), func(k int) float64 {
		if counts[k] == 0 {
			return s.Ends[k]
		}
		return sums[k] / counts[k]
	})
	return s
}

// ChooseSteps gives each step about as many events, of which there must be some by the horizon.
//
// A row that is censored before half of its step's hazard has passed is not at risk in that step, as in an actuary's
// table. The error of K steps then falls as 1/K², not as 1/K, and is nil where a step's events share one time.
func (f FollowUp) ChooseSteps(horizon float64) Steps {
	const fewest = 5
	times := f.eventTimes(nil, num.Every(len(f.Time)), horizon)
	count := int(num.Clamp(math.Sqrt(float64(len(times)))/2, fewest, MostChosenSteps))
	grid := slices.Compact(slices.Clone(times))
	if len(grid) > min(2*count, MostChosenSteps) {
		grid = slices.Compact(num.Map(count, func(k int) float64 { return times[((k+1)*len(times)-1)/count] }))
	}
	grid[len(grid)-1] = horizon
	middles := f.tally(nil, num.Every(len(f.Time)), slices.Compact(times)).middles(grid)
	// Rows that are not at risk even in the first step get one before it, which has no events.
	for i, t := range f.Time {
		if f.Exit[i] == Censored && t < middles[0] {
			grid, middles = slices.Insert(grid, 0, -1), slices.Insert(middles, 0, -1)
			break
		}
	}
	s := f.GivenSteps(grid, horizon)
	s.middles = middles
	return s
}

// middles returns, for the step that each of the ends closes, the time by which half of its hazard has passed.
func (t tally) middles(ends []float64) []float64 {
	summed := make([]float64, len(t.times)+1)
	for j := range t.times {
		summed[j+1] = summed[j] + t.event[j]/t.atRisk[j]
	}
	first := 0
	return num.Map(len(ends), func(k int) float64 {
		next := upTo(t.times, ends[k])
		j, _ := slices.BinarySearch(summed[1:], (summed[first]+summed[next])/2)
		first = next
		return t.times[j]
	})
}

// Place returns the last step in which a row is at risk, and how it leaves that step.
func (s Steps) Place(time float64, exit Exit) (int, Exit) {
	k, _ := slices.BinarySearch(s.Ends, time)
	switch {
	case k == len(s.Ends):
		return k - 1, Censored
	case exit == Censored && s.middles != nil && time < s.middles[k]:
		return k - 1, Censored
	}
	return k, exit
}

// TimeFree returns the time that is free of the cause, given its risk by the end of each step.
func (s Steps) TimeFree(risks []float64) float64 {
	horizon := s.Ends[len(s.Ends)-1]
	free, before := horizon, 0.0
	for k, risk := range risks {
		free, before = free-(risk-before)*(horizon-s.typical[k]), risk
	}
	return free
}

// Close holds the risks still from an ending on, at 1 if nothing competes, and returns the time free of the cause.
func (s Steps) Close(risks []float64, end Ending) float64 {
	k, _ := slices.BinarySearch(s.Ends, end.Time)
	if k == len(s.Ends) {
		return s.TimeFree(risks)
	}
	before, final := 0.0, 1.0
	if k > 0 {
		before = risks[k-1]
	}
	if end.Competes {
		final = risks[k]
	}
	for j := k; j < len(risks); j++ {
		risks[j] = final
	}
	return s.TimeFree(risks) - (final-before)*max(0, s.typical[k]-end.Time)
}

// Hazards are one row's chances in each step, under one arm. Each is among those whom the ones before it spare.
type Hazards struct{ Cause, Competing, Censoring []float64 }

func (h Hazards) ofAny(k int) float64 { return h.Cause[k] + (1-h.Cause[k])*h.Competing[k] }

// Risks sets the chance of the cause by the end of each step.
func (h Hazards) Risks(risks []float64) {
	free, risk := 1.0, 0.0
	for k := range risks {
		risk += free * h.Cause[k]
		free *= 1 - h.ofAny(k)
		risks[k] = risk
	}
}

// Correct makes a row's risks doubly robust (Benkeser, Carone and Gilbert, 2018). The row was in the hazards' arm,
// with that weight, and left it in the last step. It returns the least chance of being uncensored that the row
// was divided by, before that was raised to the clip.
func (h Hazards) Correct(risks []float64, weight float64, last int, exit Exit, clip float64) (least float64) {
	// surplus is the events so far beyond those expected, thinned by the events that would have followed anyway.
	uncensored, surplus, correction := 1.0, 0.0, 0.0
	for k := range risks {
		correction -= surplus * h.Cause[k]
		surplus *= 1 - h.ofAny(k)
		if k <= last {
			w := weight / max(uncensored, clip)
			correction += w * (num.Indicator(k == last && exit == Cause) - h.Cause[k])
			surplus += w * (num.Indicator(k == last && exit != Censored) - h.ofAny(k))
			least, uncensored = uncensored, uncensored*(1-h.Censoring[k])
		}
		risks[k] += correction
	}
	return least
}

// Uncensored returns the chance of not being censored before the last step.
func (h Hazards) Uncensored() float64 {
	chance := 1.0
	for _, c := range h.Censoring[:len(h.Censoring)-1] {
		chance *= 1 - c
	}
	return chance
}

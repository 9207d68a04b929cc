package interrupted

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
)

// spare is the fewest periods, beyond one for each term, from which a forecast can be made.
const spare = 4

// A term is one regressor, by period.
type term struct {
	name   string
	values []float64
}

// termsOf lists the level, the trend, the seasons' harmonics and the control series.
func termsOf(s study.Study, t timeline) []term {
	const mostWhole, smooth = 24, 6 // A longer cycle gets only its first harmonics.
	over := func(f func(place float64) float64) []float64 {
		return num.Map(len(t.places), func(p int) float64 { return f(t.places[p]) })
	}
	terms := []term{{"the level", num.Filled(len(t.places), 1)}}
	if s.Spec.Trend == linearTrend {
		terms = append(terms, term{"the trend", over(func(place float64) float64 { return place/t.past() - 1 })})
	}
	for _, length := range s.Spec.Seasons {
		name, harmonics := fmt.Sprintf("the cycle of %v periods", length), length/2
		if length > mostWhole {
			harmonics = smooth
		}
		for h := 1.0; h <= harmonics; h++ {
			for _, wave := range []func(float64) float64{math.Cos, math.Sin} {
				// Rounding leaves exact zeros where a wave falls between the periods.
				at := func(place float64) float64 { return math.Round(1e9*wave(2*math.Pi*h*place/length)) / 1e9 }
				terms = append(terms, term{name, over(at)})
			}
		}
	}
	for _, c := range s.X {
		terms = append(terms, term{fmt.Sprintf("the control series %q", c.Name()), fromFirst(t.means(c))})
	}
	return terms
}

// fromFirst measures a series from its first value, so that a high level costs no digits.
func fromFirst(x []float64) []float64 {
	return num.Map(len(x), func(p int) float64 { return x[p] - x[0] })
}

// redundant returns the places of the terms that earlier ones explain over the first periods.
func redundant(terms []term, periods int) []int {
	k := len(terms)
	gram := make([]float64, k*k)
	for i, a := range terms {
		for j, b := range terms[:i+1] {
			gram[i*k+j] = num.Dot(a.values[:periods], b.values)
		}
	}
	return num.NewSolver(gram, k).Dropped
}

func independent(terms []term, periods int) []term {
	dropped := redundant(terms, periods)
	return num.Take(terms, num.Where(len(terms), func(j int) bool { return !slices.Contains(dropped, j) }))
}

// unlearnable names a term that is redundant before the start but not up to the end, or is empty.
func unlearnable(terms []term, start, end int) string {
	always := redundant(terms, end)
	for _, j := range redundant(terms, start) {
		if !slices.Contains(always, j) {
			return terms[j].name
		}
	}
	return ""
}

// repeats reports whether the past holds a cycle twice, or all but.
func (t timeline) repeats(length float64) bool { return t.past() >= 1.98*length }

// cycles are the lengths of the calendar's cycles, by the number of periods in a year.
var cycles = []struct {
	year    float64
	lengths []float64
}{
	{4, []float64{4}}, {12, []float64{12}}, {52.18, []float64{52.18}},
	{365.25, []float64{7, 365.25}}, {8766, []float64{24, 168, 8766}},
}

// calendarCycles returns the cycles that the dates imply, the year last.
func (t timeline) calendarCycles() []float64 {
	for _, c := range cycles {
		if math.Abs(t.year/c.year-1) < 0.03 {
			return c.lengths
		}
	}
	return nil
}

// seasonsOf chooses the calendar's cycles that the past holds twice or, without dates, a usual one that it shows.
func seasonsOf(s study.Study, t timeline) []float64 {
	seasons := []float64{}
	for _, length := range t.calendarCycles() {
		if t.repeats(length) {
			seasons = append(seasons, length)
		}
	}
	if t.year > 0 {
		return seasons
	}
	best := 0.0
	for _, o := range s.Outcomes {
		y := t.means(o.Y)
		rest := t.lessControls(y, s.X)
		for _, length := range []float64{4, 7, 12, 24, 52} {
			gain := t.seasonGain(y, length)
			if unmasked := t.seasonGain(rest, length); unmasked > gain {
				gain = unmasked
			}
			if gain > best && t.repeats(length) {
				best, seasons = gain, []float64{length}
			}
		}
	}
	return seasons
}

// lessControls takes from a series what its past steps share with the control series', which could hide a cycle.
func (t timeline) lessControls(y []float64, controls []*table.Column) []float64 {
	steps := func(x []float64) []float64 {
		return num.Map(t.start-1, func(p int) float64 { return x[p+1] - x[p] })
	}
	rest := y
	for _, c := range controls {
		x := t.means(c)
		dx := steps(x)
		if size := num.Dot(dx, dx); size > 0 {
			slope, last := num.Dot(dx, steps(rest))/size, rest
			rest = num.Map(len(y), func(p int) float64 { return last[p] - slope*x[p] })
		}
	}
	return rest
}

// seasonGain is how far a cycle lowers the BIC of the past's residuals from a line, or of its steps if that is more.
func (t timeline) seasonGain(y []float64, length float64) float64 {
	places, y := t.places[:t.start], y[:t.start]
	middle := num.Mean(places, nil)
	slope := num.Dot(num.Map(len(y), func(p int) float64 { return places[p] - middle }), y) / squares(places)
	gain := func(x, places []float64) float64 {
		phases := make([][]float64, int(length))
		for p, v := range x {
			phase := int(math.Mod(places[p], length))
			phases[phase] = append(phases[phase], v)
		}
		n, within := float64(len(x)), 0.0
		for _, values := range phases {
			within += squares(values)
		}
		return n*math.Log(squares(x)/within) - (length-1)*math.Log(n)
	}
	residuals := num.Map(len(y), func(p int) float64 { return y[p] - slope*places[p] })
	steps := num.Map(len(y)-1, func(p int) float64 { return residuals[p+1] - residuals[p] })
	return max(gain(residuals, places), gain(steps, places[1:]))
}

// squares sums the squared deviations from the mean.
func squares(x []float64) (sum float64) {
	mean := num.Sum(x) / float64(len(x))
	for _, v := range x {
		sum += (v - mean) * (v - mean)
	}
	return sum
}

package panel

import (
	"math"

	"github.com/causal/causal/internal/base/num"
)

// Baselines returns, for each unit untreated until the period base, its mean of y up to then.
// A unit with gaps gets the mean that the periods' effects say it would have had. The others get NaN.
func (l *Layout) Baselines(y []float64, base int32) []float64 {
	units := num.Where(len(l.First), func(u int) bool { return l.First[u] == l.Never() || l.Base(l.First[u]) >= base })
	paths := num.Map(len(units), func(j int) []float64 {
		return num.Map(int(base)+1, func(t int) float64 {
			if row := l.Rows[t][units[j]]; row >= 0 {
				return y[row]
			}
			return math.NaN()
		})
	})
	baselines := num.Filled(len(l.First), math.NaN())
	for j, level := range removeEffects(paths) {
		baselines[units[j]] = level
	}
	return baselines
}

// removeEffects takes from the paths a level for each, which it returns, and an effect for each period, by least
// squares. With gaps, which are NaN, the two are fitted by turns.
func removeEffects(paths [][]float64) (levels []float64) {
	const mostRounds, settled = 200, 1e-8
	levels = make([]float64, len(paths))
	first := 0.0
	for round := range mostRounds {
		moved := 0.0
		for j, path := range paths {
			levels[j] += centre(len(path), func(t int) *float64 { return &path[t] })
		}
		for t := range paths[0] {
			if effect := centre(len(paths), func(j int) *float64 { return &paths[j][t] }); math.Abs(effect) > moved {
				moved = math.Abs(effect)
			}
		}
		if round == 0 {
			first = moved
		}
		if moved <= settled*first {
			break
		}
	}
	return levels
}

// centre takes their mean from the values that are not NaN, and returns it.
func centre(count int, at func(int) *float64) float64 {
	var m moments
	for k := range count {
		m.add(*at(k))
	}
	for k := range count {
		*at(k) -= m.sum / m.count
	}
	return m.sum / m.count
}

// moments sums the values that are not NaN.
type moments struct{ count, sum, squares float64 }

func (m *moments) add(v float64) {
	if !math.IsNaN(v) {
		m.count, m.sum, m.squares = m.count+1, m.sum+v, m.squares+v*v
	}
}

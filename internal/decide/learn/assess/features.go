package assess

import (
	"cmp"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/learn/agent"
)

// Features are functions of a state and an action: a constant, some networks' values,
// and products of a function of the state with one of the action.
type Features struct {
	*Sample
	state  vec.Matrix   // by state; the first is 1
	values []vec.Matrix // by state and action
	pairs  []pair
	// blind features ignore the action. They value the logging policy, with no model of it.
	blind bool

	whitened map[float64]*whitened // by ridge
}

// mostFeatures bounds the cost, which grows with its square.
const mostFeatures = 320

type pair struct {
	state, action int
	size          float64
}

// NewFeatures returns features for valuing policies that are like those whose values the critics learned.
func (s *Sample) NewFeatures(critics ...agent.Network) *Features { return s.features(critics, false) }

// LoggingFeatures returns features for valuing the logging policy, given a network of its values.
func (s *Sample) LoggingFeatures(critic agent.Network) *Features {
	return s.features([]agent.Network{critic}, true)
}

func (s *Sample) features(critics []agent.Network, blind bool) *Features {
	f := &Features{Sample: s, blind: blind, whitened: map[float64]*whitened{}}
	parts := []vec.Matrix{s.X}
	for _, critic := range critics {
		parts, f.values = append(parts, critic.Features(s.X)), append(f.values, critic.Predict(s.X))
	}
	most, actions := min(mostFeatures, max(16, len(s.Rows)/10)), s.Basis.Rows
	if blind {
		actions = 1
	}
	sizes := f.reduce(parts, most)
	for a := range actions {
		row := s.Basis.Row(a)[:s.Actions.Count()]
		reach := float64(max(slices.Max(row), -slices.Min(row)))
		for j, size := range sizes {
			f.pairs = append(f.pairs, pair{j, a, size * reach})
		}
	}
	slices.SortStableFunc(f.pairs[1:], func(a, b pair) int { return cmp.Compare(b.size, a.size) })
	f.pairs = f.pairs[:min(len(f.pairs), most-len(critics))]
	return f
}

// reduce sets the functions of the state: uncorrelated combinations of the
// parts' columns, which are the smaller the less they add. It returns their sizes.
func (f *Features) reduce(parts []vec.Matrix, most int) []float64 {
	width := 0
	for _, part := range parts {
		width += part.Cols
	}
	all, j := vec.New(f.Len(), vec.Pad(width)), 0
	for _, part := range parts {
		for c := range part.Cols {
			column := num.Map(len(f.Rows), func(k int) float64 { return float64(part.Row(int(f.Rows[k]))[c]) })
			mean, spread := num.Mean(column, nil), max(0.05, math.Sqrt(num.Variance(column, nil)))
			for i := range all.Rows {
				all.Row(i)[j] = float32((float64(part.Row(i)[c]) - mean) / spread)
			}
			j++
		}
	}
	held, n := agent.Rows(all, f.Rows), float64(len(f.Rows))
	weights, lengths := orthonormal(cross(held, held), all.Cols, most, 1e-4*n)
	combine, sizes := vec.New(all.Cols, vec.Pad(1+len(weights))), []float64{2}
	for k, w := range weights {
		sizes = append(sizes, math.Sqrt(lengths[k]/math.Sqrt(n)))
		for j, v := range w {
			combine.Row(j)[1+k] = float32(v * math.Sqrt(n) * sizes[1+k])
		}
	}
	f.state = product(all, combine)
	for i := range f.state.Rows {
		f.state.Row(i)[0] = 1
	}
	return sizes
}

// at returns the features of some states, each with the action at its place in places. An end has zeros.
func (f *Features) at(states []int32, places []float32) vec.Matrix {
	x, action := vec.New(len(states), vec.Pad(len(f.pairs)+len(f.values))), make([]float32, f.Basis.Rows)
	action[0] = 1
	for k, i := range states {
		if i == decide.Ended {
			continue
		}
		row, state := x.Row(k), f.state.Row(int(i))
		if !f.blind {
			f.Describe(action, places[i])
		}
		for j, p := range f.pairs {
			row[j] = state[p.state] * action[p.action]
		}
		for j, q := range f.values {
			row[len(f.pairs)+j] = valueScale * f.value(q, int(i), places)
		}
	}
	return x
}

// valueScale enlarges the networks' values, so that the ridge holds their weights less tightly.
const valueScale = 4

func (f *Features) value(q vec.Matrix, i int, places []float32) float32 {
	if !f.blind {
		return agent.At(q.Row(i), places[i])
	}
	return agent.Dot(q.Row(i), f.Shares.Row(i))
}

// Whitened are the rows' features in coordinates in which their inner products, with a ridge, are the identity.
type whitened struct {
	to       vec.Matrix // from features to those coordinates
	z        vec.Matrix
	leverage []float64
}

func (f *Features) whiten(ridge float64) *whitened {
	if w := f.whitened[ridge]; w != nil {
		return w
	}
	x := f.at(f.Rows, f.Taken)
	gram, d := cross(x, x), x.Cols
	for j := 1; j < d; j++ { // The constant is free.
		gram[j*d+j] += ridge + 1e-6*gram[j*d+j]
	}
	weights, _ := orthonormal(gram, d, d, 0)
	w := &whitened{to: vec.New(d, d)}
	for k, column := range weights {
		for j, v := range column {
			w.to.Row(j)[k] = float32(v)
		}
	}
	w.z = product(x, w.to)
	w.leverage = squares(w.z)
	f.whitened[ridge] = w
	return w
}

func squares(z vec.Matrix) []float64 {
	return num.Map(z.Rows, func(i int) (total float64) {
		for _, v := range z.Row(i) {
			total += float64(v) * float64(v)
		}
		return total
	})
}

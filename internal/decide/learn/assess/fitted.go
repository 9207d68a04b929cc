package assess

import (
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide"
)

// A Fit is the fitted Q evaluation of one policy (Le, Voloshin and Yue, 2019).
type Fit struct {
	Estimate
	*whitened
	errors  vec.Matrix // of each row's equation, at each stage
	inflate []float64  // undoes the shrinking of a row's error by its own part in the fit
	// Damped says that the iteration ran away until the ridge was raised, and Diverged that it did even so.
	Damped, Diverged bool
}

// leastRidge says that each feature's weight is thought to be about as large as one step's error.
const leastRidge = 1.0

// Fit values the policy whose action in each state is at its place in places. Logging features take nil.
func (f *Features) Fit(places []float32) *Fit {
	for _, ridge := range []float64{leastRidge, 30, 1e3, 1e5, 1e8} {
		if fit := f.solve(places, ridge); fit != nil {
			fit.Damped = ridge > leastRidge
			return fit
		}
	}
	influence := num.Filled(len(f.Cluster), math.NaN())
	return &Fit{Estimate: Estimate{Value: math.NaN(), influence: influence}, Diverged: true}
}

// A course is the solution of the equations, in whitened coordinates. Each matrix has a column for each stage.
type course struct {
	first      []float64  // the values' weights at the first step
	now, later vec.Matrix // the values' weights at a step, and at the next
	visits     vec.Matrix // the discounted sum of the features that the policy meets
}

func (f *Features) solve(places []float32, ridge float64) *Fit {
	w := f.whiten(ridge)
	next, starts := product(f.at(num.Take(f.Next, f.Rows), places), w.to), product(f.at(f.Starts, places), w.to)
	// An iteration is θ ← earned + step·θ.
	step := cross(w.z, next)
	for k := range step {
		step[k] *= f.Discount
	}
	earned, start := make([]float64, w.z.Cols), make([]float64, w.z.Cols)
	for j, v := range w.to.Row(len(f.pairs)) { // The ridge pulls towards the first network's values.
		earned[j] = ridge * float64(v) / valueScale
	}
	for k, i := range f.Rows {
		for j, v := range w.z.Row(k) {
			earned[j] += float64(v) * float64(f.Reward[i])
		}
	}
	for k := range starts.Rows {
		for j, v := range starts.Row(k) {
			start[j] += float64(v) / float64(starts.Rows)
		}
	}
	c, stable := f.follow(step, earned, start)
	if !stable {
		return nil
	}
	fit := &Fit{whitened: w, errors: product(w.z, c.now)}
	fit.Value = num.Dot(start, c.first)
	weights, later, noise := product(w.z, c.visits), product(next, c.later), 0.0
	for k, i := range f.Rows {
		errors, influence := fit.errors.Row(k), 0.0
		for g, now := range errors {
			errors[g] = f.Reward[i] + float32(f.Discount)*later.Row(k)[g] - now
			influence += float64(weights.Row(k)[g]) * float64(errors[g])
		}
		fit.inflate = append(fit.inflate, 1/(1-min(0.9, w.leverage[k])))
		fit.influence = append(fit.influence, influence*fit.inflate[k])
		noise += float64(errors[0]) * float64(errors[0]) / float64(len(f.Rows))
	}
	n := float64(starts.Rows)
	for k := range starts.Rows {
		value := num.Dot(num.Map(starts.Cols, func(j int) float64 { return float64(starts.Row(k)[j]) }), c.first)
		fit.influence = append(fit.influence, (value-fit.Value)/math.Sqrt(n*max(1, n-1)))
	}
	// The rows' weights miss the features that the policy meets by the ridge times this.
	missed := totals(product(w.to, c.visits))[1:]
	fit.unseen = noise * ridge * ridge / leastRidge * num.Dot(missed, missed)
	return fit
}

// follow solves the equations, or returns false if iterating them would run away.
func (s *Sample) follow(step, earned, start []float64) (course, bool) {
	d := len(earned)
	c := course{now: vec.New(d, stages), later: vec.New(d, stages), visits: vec.New(d, stages)}
	forward := transposed(step, d)
	add := func(m vec.Matrix, stage int, x []float64) {
		for j, v := range x {
			m.Row(j)[stage] += float32(v)
		}
	}
	if !s.stable(forward, start) {
		return c, false
	}
	if s.Horizon == 0 {
		system := num.Map(d*d, func(k int) float64 { return num.Indicator(k%(d+1) == 0) - step[k] })
		values, solved := decide.Solve(system, earned)
		visits, alsoSolved := decide.Solve(transposed(system, d), start)
		c.first = values
		add(c.now, 0, values)
		add(c.later, 0, values)
		add(c.visits, 0, visits)
		return c, solved && alsoSolved
	}
	c.first = make([]float64, d)
	for t := s.Horizon - 1; t >= 0; t-- {
		later, g, count := c.first, s.stage(t), min(stages, s.Horizon)
		c.first = num.Added(times(step, later), earned)
		if t == ((2*g+1)*s.Horizon)/(2*count) || s.Horizon < 2*stages && (t == 0 || s.stage(t-1) != g) {
			for j := range d {
				c.now.Row(j)[g], c.later.Row(j)[g] = float32(c.first[j]), float32(later[j])
			}
		}
	}
	for t, at := 0, start; t < s.Horizon; t, at = t+1, times(forward, at) {
		add(c.visits, s.stage(t), at)
	}
	return c, true
}

// stable reports whether the features that the policy meets fade, or at least do not grow, as the steps go by.
func (s *Sample) stable(forward, start []float64) bool {
	steps := int(num.Clamp(2/(1-s.Discount), 40, 200))
	length := func(x []float64) float64 { return math.Sqrt(num.Dot(x, x)) }
	at, before := start, 0.0
	for t := range 2 * steps {
		if t == steps {
			before = length(at)
		}
		at = times(forward, at)
	}
	return length(at) <= 1e-6*length(start) || length(at) <= before*math.Pow((1.01+s.Discount)/2, float64(steps))
}

// Evidence returns, for each of the states, about how many rows speak for the value of the policy's action there.
func (f *Features) Evidence(states []int32, places []float32) []float64 {
	leverage := squares(product(f.at(states, places), f.whiten(leastRidge).to))
	return num.Map(len(states), func(k int) float64 { return 1 / leverage[k] })
}

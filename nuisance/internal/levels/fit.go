package levels

import (
	"math"

	"github.com/causal/causal/internal/base/num"
)

const (
	sweeps = 4
	plain  = 2.5 // standard errors of evidence that levels differ
)

// Data is a regression whose learners have not seen the factors.
type Data struct {
	Factors []Factor
	// These are by the table's row. W may be nil.
	Y, W, Predicted []float64
	Arm             func(row int32) int
	Arms            int // at least 1
	Binary          bool
	// Unshrunk gives levels that plainly differ their whole mean residual, as fixed
	// effects. Otherwise each gets its best linear prediction, as a random effect.
	Unshrunk bool
}

// Effects are what the levels add to a prediction.
type Effects struct {
	binary bool
	terms  []term
}

// A term is an effect for each level of a factor, of the arm, or of both.
type term struct {
	factor   *Factor // nil for the arm alone
	arms     int     // 1 if the effect is the same in every arm
	unshrunk bool
	effects  []float64
}

// place returns where a row's effect under an arm is kept, or -1 if it has none.
func (t *term) place(row int32, arm int) int {
	switch {
	case t.factor == nil:
		return arm
	case t.factor.Of[row] < 0:
		return -1
	}
	return int(t.factor.Of[row])*t.arms + arm%t.arms
}

// Fit learns the effects from some rows, by backfitting. The arms are fitted
// beside the levels, since the learners will have confused the two.
func Fit(d Data, rows []int32) Effects {
	e := Effects{binary: d.Binary}
	for k := range d.Factors {
		f := &d.Factors[k]
		e.terms = append(e.terms, term{factor: f, arms: 1, unshrunk: d.Unshrunk, effects: make([]float64, f.Count)})
	}
	if d.Arms > 1 {
		e.terms = append(e.terms, term{arms: d.Arms, effects: make([]float64, d.Arms)})
		for k := range d.Factors {
			f := &d.Factors[k]
			e.terms = append(e.terms, term{factor: f, arms: d.Arms, effects: make([]float64, f.Count*d.Arms)})
		}
	}
	for sweep := range sweeps {
		for k := range e.terms {
			// A level's effect in one arm takes only what its common effect has settled on leaving.
			if t := &e.terms[k]; t.factor == nil || t.arms == 1 || sweep == sweeps-1 {
				e.refit(t, d, rows)
			}
		}
	}
	return e
}

// refit fits one term to what the others leave.
func (e Effects) refit(t *term, d Data, rows []int32) {
	clear(t.effects)
	sums := make(totals, len(t.effects))
	for _, i := range rows {
		arm := d.Arm(i)
		if place := t.place(i, arm); place >= 0 {
			w, slope := num.Weight(d.W, i), e.slope(d.Predicted[i])
			sums[place].add(w*(d.Y[i]-d.Predicted[i]-slope*e.sum(i, arm)), w*slope)
		}
	}
	prior, evidence := sums.prior()
	if t.factor == nil || t.unshrunk && evidence > plain {
		prior = 0
	}
	for place, s := range sums {
		if s.curvature > 0 {
			t.effects[place] = s.score / (s.curvature + prior)
		}
	}
}

func (e Effects) sum(row int32, arm int) (total float64) {
	for k := range e.terms {
		if place := e.terms[k].place(row, arm); place >= 0 {
			total += e.terms[k].effects[place]
		}
	}
	return total
}

// slope is how far an effect of 1 moves a prediction. For a probability, effects are in log odds.
func (e Effects) slope(predicted float64) float64 {
	if e.binary {
		return predicted * (1 - predicted)
	}
	return 1
}

// Apply returns a row's prediction under an arm, with its levels' effects.
func (e Effects) Apply(predicted float64, row int32, arm int) float64 {
	moved := predicted + e.slope(predicted)*e.sum(row, arm)
	if e.binary {
		const kept = 0.05 // of the distance to certainty
		return num.Clamp(moved, kept*predicted, 1-kept*(1-predicted))
	}
	return moved
}

// A total sums a level's weighted residuals and their curvatures, with the powers that say how they vary.
type total struct{ score, score2, score4, curvature, curvature2 float64 }

type totals []total

func (t *total) add(score, curvature float64) {
	square := score * score
	t.score += score
	t.score2 += square
	t.score4 += square * square
	t.curvature += curvature
	t.curvature2 += curvature * curvature
}

func (f Factor) total(rows []int32, of func(row int32) (score, curvature float64)) totals {
	sums := make(totals, f.Count)
	for _, i := range rows {
		if f.Of[i] >= 0 {
			sums[f.Of[i]].add(of(i))
		}
	}
	return sums
}

// prior returns the variance within levels over that between them, in units of
// curvature, from the products of pairs of residuals that share a level. The
// evidence is those products' sum, in its standard errors if the levels are alike.
func (sums totals) prior() (prior, evidence float64) {
	var products, pairs, spread, squares, mass, own float64
	for _, s := range sums {
		products += s.score*s.score - s.score2
		pairs += s.curvature*s.curvature - s.curvature2
		spread += 2 * (s.score2*s.score2 - s.score4)
		squares, mass, own = squares+s.score2, mass+s.curvature, own+s.curvature2
	}
	between := products / pairs
	if evidence = products / math.Sqrt(spread); !(evidence > 0 && between > 0) || !num.Finite(evidence*between) {
		return math.Inf(1), 0
	}
	return max(squares-between*own, 0) / mass / between, evidence
}

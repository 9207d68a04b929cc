package estimators

import (
	"fmt"
	"iter"
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/tally"
)

// A Sample is the observed data, with one entry in each slice for every unit.
type Sample struct {
	Y     []float64 // the outcome
	A     []float64 // 1 for treated and 0 for control; any other value is a third arm
	W     []float64 // sampling weights on any scale; nil is equal weights
	Units []int32   // the units to use, increasing; nil is all

	slot
}

// The rest of the module fills this through [tally.Attach].
type slot = tally.Slot

// page is nil unless the table is streamed.
func (s Sample) page() *tally.Page { return tally.In(s.slot) }

// Predictions are each unit's out-of-fold predictions. An estimator reads only
// those in its formula, and only at the sample's units.
type Predictions struct {
	Q0, Q1 []float64 // the outcome under control and under treatment; for the ATT, a nil Q1 is Y
	G      []float64 // the probability of treatment
	G0     []float64 // the probability of control, where there is a third arm; nil is 1-G

	// Seen0 and Seen1 are the probabilities that the outcome is observed, under control and under treatment.
	// If they are given, a Y of NaN is a lost outcome, and the observed ones are weighted to stand for it.
	Seen0, Seen1 []float64

	// Correction, if not nil, makes the variance count the error of the models
	// behind the predictions. It receives the derivative of an estimate with
	// respect to each prediction, and returns the influence that each unit has
	// through the models' fitted coefficients.
	Correction func(gradient Predictions) (Estimate, error)
}

// An Estimand says whose average effect is estimated.
type Estimand string

// The estimands.
const (
	ATE Estimand = "ate" // everyone's
	ATT Estimand = "att" // the treated's
	ATC Estimand = "atc" // the controls'
	ATO Estimand = "ato" // everyone's, weighted by G(1-G)
)

// Options choose among an estimator's variants. The zero value is the textbook ATE.
type Options struct {
	Estimand Estimand
	// Normalize rescales each arm's weights in AIPTW, so that they sum as they should on average.
	Normalize bool
	// VarianceFloor keeps the variance of AIPTW and TMLE from falling below what the
	// propensities imply, which also counts regions where one arm has no units.
	// For the ATO it also counts the error of the weights, which are otherwise taken as given.
	VarianceFloor bool
}

// An Effect is the difference between two arms' mean outcomes.
type Effect struct {
	Estimate
	Treated, Control Estimate
}

func (s Sample) size() int {
	if s.Units == nil {
		return len(s.Y)
	}
	return len(s.Units)
}

// all yields each unit's position in the sample and its index in the slices.
func (s Sample) all() iter.Seq2[int, int] {
	return func(yield func(k, i int) bool) {
		for k := range s.size() {
			i := k
			if s.Units != nil {
				i = int(s.Units[k])
			}
			if !yield(k, i) {
				return
			}
		}
	}
}

// A vector is a named input that must have a finite value for every unit.
type vector struct {
	name   string
	values []float64
}

func (s Sample) validate(more ...vector) error { return s.validateWithGaps(false, more...) }

// validateWithGaps lets Y be NaN if gaps is true.
func (s Sample) validateWithGaps(gaps bool, more ...vector) error {
	if s.page() != nil {
		return nil // A block's values were checked as they were read.
	}
	for k, i := range s.Units {
		if i < 0 || int(i) >= len(s.Y) || k > 0 && i <= s.Units[k-1] {
			return fmt.Errorf("units must increase and lie below %d, but Units[%d] is %d", len(s.Y), k, i)
		}
	}
	vectors := append([]vector{{"Y", s.Y}, {"A", s.A}}, more...)
	if s.W != nil {
		vectors = append(vectors, vector{"W", s.W})
	}
	for _, v := range vectors {
		if len(v.values) != len(s.Y) {
			return fmt.Errorf("%s has %d values, but Y has %d", v.name, len(v.values), len(s.Y))
		}
		gappy, signed := gaps && v.name == "Y", v.name != "W"
		for _, i := range s.all() {
			if x := v.values[i]; !num.Finite(x) && (!gappy || !math.IsNaN(x)) || !signed && x < 0 {
				return fmt.Errorf("%s[%d] is %v", v.name, i, x)
			}
		}
	}
	return nil
}

// Package nuisance cross-fits the regressions that an estimator needs: every
// row is predicted by a model that never saw it.
//
// Deal rows with [NewFolds], describe each regression as a [Model], and pass
// them to [Engine.Fit].
package nuisance

import (
	"github.com/causal/causal/internal/stat/doubt"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// A Model is one regression to cross-fit. All its columns have one value for
// each row of the folds.
type Model struct {
	Label   string          // for messages; never part of a key or a seed
	X       []*table.Column // may be empty, and may have gaps and categories
	Y       *table.Column   // a Binary column is predicted as a probability
	W       *table.Column   // nil for equal weights; rows of weight zero are not learned from
	Learner spec.Learner
	// Unshrunk asks auto for little bias rather than the least error, as suits the
	// outcome in an estimate of an effect. Other learners ignore it.
	Unshrunk bool
	// Absorb names columns of X whose every level gets an effect of its own, however few its rows. Those
	// effects and a linear term for each other column are fitted in sample, and only the rest out of fold.
	Absorb []string
	// LeastSquares lets a model that absorbs levels predict a Binary column outside 0 to 1, as a slope needs.
	LeastSquares bool

	// Train and On are the rows to learn from and to predict, increasing. Nil is all.
	Train, On []int32

	// Arm, if not nil, numbers each row's arm from 0 to Arms-1, and Y is predicted
	// under every arm. The learner decides between one model for each arm and
	// one for all.
	Arm  *table.Column
	Arms int
	// Randomized says that every row had the same chance of each arm, so that none is sparse anywhere.
	Randomized bool

	// At asks for one vector of predictions for each setting of columns of X,
	// by name, as in Q(a, m, x). Empty is one vector, for the rows as they are.
	At []map[string]float64

	whole   []*table.Column // X as it was before auto took its rare levels away
	request                 //nolint:unused // Package scorer calls its methods.
}

// The rest of the module reaches this through [doubt.Of].
type signs = doubt.Slot //nolint:unused // See Prediction.

// A Prediction is a Model's out-of-fold answer.
type Prediction struct {
	// Values holds a vector for each arm and, within it, each setting of At.
	// A vector has an entry for every row, which is NaN outside On.
	Values [][]float64
	// Learner is the kind of learner, and Chosen what auto or a stack settled on.
	Learner, Chosen string
	// Refit is a learner that can stand in for this one when the model is
	// refitted many times with small changes. Only auto names a cheaper one.
	Refit spec.Learner
	// Notes say what the fit left out or changed.
	Notes []string
	// Correction is not nil for an unpenalised linear model without At. Given
	// an estimate's derivative with respect to every entry of Values, with nil
	// for a vector that it does not read, it returns each row's influence on the
	// estimate through the fitted coefficients.
	Correction func(gradient [][]float64) ([]float64, error)

	scorers scorers
	reply
	signs //nolint:unused // Package doubt calls its method.
}

// Package learn states what a learner is, and holds the views of columns that learners share.
package learn

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/io/table"
)

// A Learner fits one regression and predicts from it in one call. Knowing the rows
// to predict, it can carry them through its fit, and keeps a model only on request.
type Learner interface {
	// Predict learns from the training rows of d and answers q. The same
	// arguments give the same bits at any thread count. It returns soon after ctx ends.
	Predict(ctx context.Context, d Data, q Query, seed num.Seed) (Output, error)
	// Bytes bounds the scratch memory of Predict, for rows trained on or predicted.
	Bytes(rows, cols int) int64
}

// Data is one regression. Every slice but Train is indexed by the table's row.
type Data struct {
	X       []*table.Column // may be empty, and may have gaps and categories
	Y       []float64       // a learner reads it only at Train
	W       []float64       // nil for equal weights; positive at Train, on any scale
	Cluster []int32         // nil for none; a learner's own splits keep a cluster together
	Train   []int32         // increasing and not empty
	Binary  bool            // Y is 0 or 1, and predictions are probabilities
	Pooled  bool            // the last column of X is the arm, whose effect the fit must not shrink away
	Ranked  bool            // a long-tailed number, other than the arm, is read by its rank
	Hasty   bool            // the fit is one of many refits, and may cut its search short
	Cross   Cross
	Scout   Scout
}

// A Cross is the folds of a large regression, whose fits share work.
type Cross struct {
	Fold  []int32 // by the table's row; nil if the fit stands alone
	Folds int
	// Every asks for all the fits at once. Train and the query's rows then have every fold's,
	// and the answer is [Output.ByFold]. Only a learner that says so in the learner table is asked.
	Every bool
}

// Without returns a copy of rows, less those of one fold.
func (c Cross) Without(rows []int32, fold int) []int32 {
	return num.Sift(slices.Clone(rows), func(i int32) bool { return int(c.Fold[i]) != fold })
}

// ByFold parts rows by their fold. Some parts may be empty.
func (c Cross) ByFold(rows []int32) [][]int32 {
	sizes := make([]int, c.Folds)
	for _, i := range rows {
		sizes[c.Fold[i]]++
	}
	parts := num.Map(c.Folds, func(fold int) []int32 { return make([]int32, 0, sizes[fold]) })
	for _, i := range rows {
		parts[c.Fold[i]] = append(parts[c.Fold[i]], i)
	}
	return parts
}

// A Scout is some of the training rows, which other fits of the same regression have too.
// What a learner finds on them alone it may keep for those fits.
type Scout struct {
	Rows []int32 // nil for none
	Key  string  // equal only where the rows, the columns and the learner are
	Fits int     // how many fits have them
}

// Seed returns the seed of a search on the scout's rows, which no one fit's seed may steer.
func (s Scout) Seed() num.Seed { return num.Seed(0).At(len(s.Rows)) }

// A Query asks for predictions.
type Query struct {
	Rows []int32     // increasing; may overlap the training rows
	At   [][]Setting // one vector of predictions for each; never empty, and a nil entry is the rows as they are
	Keep bool        // asks for a scorer as well, which must change no prediction
}

// Cut parts a vector of all the predictions, setting after setting, into one for each setting.
func (q Query) Cut(values []float64) [][]float64 {
	n := len(q.Rows)
	return num.Map(len(q.At), func(k int) []float64 { return values[k*n : (k+1)*n : (k+1)*n] })
}

// A Setting gives one column of X the same value in every row.
type Setting struct {
	Column int
	Value  float64
}

// Output answers a Query.
type Output struct {
	Values [][]float64 // Values[k][j] is the prediction for Rows[j] under At[k]
	Notes  []Note
	// Scorer, if the query keeps one, gives the same predictions from the columns of X, and any other row's.
	Scorer *scorer.Formula
	// ByFold, in place of the rest, has each fold's answer for its own rows, from the fit to the other folds.
	ByFold []Output
}

// Answers returns each fold's output, or o itself if it is that of one fit.
func (o Output) Answers() []Output {
	if o.ByFold != nil {
		return o.ByFold
	}
	return []Output{o}
}

// Flat answers q with one value.
func (q Query) Flat(value float64) Output {
	out := Output{Values: num.Map(len(q.At), func(int) []float64 { return num.Filled(len(q.Rows), value) })}
	if q.Keep {
		out.Scorer = &scorer.Formula{Constant: value}
	}
	return out
}

// A Note is something the results must say about a fit, such as a column left
// out. It names a column by position, since names are not part of a fit's key.
type Note struct {
	Column int    // an index into X, or -1
	Text   string // follows the column's name, as in "is constant and was left out"
}

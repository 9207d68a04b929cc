package decide

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// FewestRows is the number of rows that an action needs for a model of its own.
const FewestRows = 5

// MostModelled is the number of actions that any method fits models for.
const MostModelled = 200

// InSample returns the folds of a fit that learns from its training rows and predicts any row.
func InSample(rows int, clusters []int32, seed num.Seed) nuisance.Folds {
	return nuisance.Folds{Of: make([]int32, rows), Count: 1, Clusters: clusters, Seed: uint64(seed)}
}

// A Regression predicts a value under each action.
type Regression struct {
	Label   string
	X       []*table.Column
	Taken   []int32 // each training row's action
	Actions int
	Learner spec.Learner
	Folds   nuisance.Folds
}

// Fitted is a Regression's answer. Values holds a vector for each action.
type Fitted struct {
	nuisance.Prediction
	// Shared lists the actions with too few rows, which got a model of all rows that ignores the action.
	Shared []int32
}

// Fit learns y from the rows in train, which increase, and predicts every row. With none, it predicts zero.
func (g Regression) Fit(ctx context.Context, f study.Fitter, y []float64, train []int32) (Fitted, error) {
	byAction := make([][]int32, g.Actions)
	for _, i := range train {
		byAction[g.Taken[i]] = append(byAction[g.Taken[i]], i)
	}
	own := num.Where(g.Actions, func(a int) bool { return len(byAction[a]) >= FewestRows && g.spans(byAction[a]) })
	fitted := Fitted{Shared: num.Where(g.Actions, func(a int) bool { return !slices.Contains(own, int32(a)) })}
	all := nuisance.Model{Label: g.Label, X: g.X, Y: table.Numbers("value", y), Learner: g.Learner, Train: train}
	var models []nuisance.Model
	if len(own) > 0 {
		m, arms := all, make([]float64, len(y))
		m.Train = nil
		for arm, action := range own {
			for _, i := range byAction[action] {
				arms[i], m.Train = float64(arm), append(m.Train, i)
			}
		}
		slices.Sort(m.Train)
		if len(own) > 1 {
			m.Arm, m.Arms = table.Numbers("(action)", arms), len(own)
		}
		models = append(models, m)
	}
	if len(fitted.Shared) > 0 && g.spans(train) {
		if len(train) < FewestRows {
			all.Learner = spec.Learner{Kind: "mean"}
		}
		models = append(models, all)
	}
	values := slices.Repeat([][]float64{make([]float64, len(y))}, g.Actions)
	predictions, err := f.Fit(ctx, g.Folds, models...)
	if err != nil {
		return fitted, err
	}
	if len(predictions) > 0 {
		fitted.Prediction = predictions[0]
		for _, action := range fitted.Shared {
			values[action] = predictions[len(predictions)-1].Values[0]
		}
		for arm, action := range own {
			values[action] = predictions[0].Values[arm]
		}
	}
	fitted.Values = values
	return fitted, nil
}

// spans reports whether some of rows are left to learn from whichever fold is held out.
func (g Regression) spans(rows []int32) bool {
	return slices.ContainsFunc(rows, func(i int32) bool {
		return g.Folds.Count == 1 || g.Folds.Of[i] != g.Folds.Of[rows[0]]
	})
}

// Take returns the given rows of each column.
func Take(columns []*table.Column, rows []int32) []*table.Column {
	return num.Map(len(columns), func(j int) *table.Column { return columns[j].Take(rows) })
}

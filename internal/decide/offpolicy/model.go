package offpolicy

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
)

// A stage is the rows at one step of the episodes that last so long.
type stage struct {
	decide.Regression
	rows, episodes []int32
}

func (p problem) stages() []stage {
	var stages []stage
	for e, rows := range p.episodes {
		for t, i := range rows {
			if t == len(stages) {
				stages = append(stages, stage{})
			}
			stages[t].rows, stages[t].episodes = append(stages[t].rows, i), append(stages[t].episodes, int32(e))
		}
	}
	for t, s := range stages {
		stages[t].Regression = decide.Regression{
			Label: "model of the reward", X: decide.Take(p.x, s.rows),
			Taken: num.Take(p.Actions.Of, s.rows), Actions: len(p.Actions.Names),
			Learner: p.Learner, Folds: decide.InSample(len(s.rows), num.Take(p.clusters, s.episodes), p.Seed.At(t)),
		}
	}
	return stages
}

// everyRow returns all the steps as one stage, with each row in its episode's fold.
func (p problem) everyRow(g decide.Regression, dealt nuisance.Folds) stage {
	s := stage{Regression: g, rows: num.Every(len(p.reward)), episodes: make([]int32, len(p.reward))}
	for e, rows := range p.episodes {
		for _, i := range rows {
			s.episodes[i] = int32(e)
		}
	}
	s.X, s.Taken, s.Folds = p.x, p.Actions.Of, dealt
	s.Folds.Of, s.Folds.Clusters = num.Take(dealt.Of, s.episodes), num.Take(p.clusters, s.episodes)
	if p.clusters == nil && p.Episode != "" {
		s.Folds.Clusters = s.episodes
	}
	return s
}

// underTarget returns the target's mean of the predictions for a stage's k-th row.
func (p problem) underTarget(s stage, q [][]float64, k int) float64 {
	total := 0.0
	for action := range q {
		total += p.Target(s.rows[k], int32(action)) * q[action][k]
	}
	return total
}

// fit predicts, out of fold, what each row's episode earns from there on under
// the target: q after the logged action, and v before any.
func (p problem) fit(ctx context.Context, f study.Fitter, r *Result) (q, v []float64, err error) {
	stages, n := p.stages(), len(p.reward)
	dealt := nuisance.NewFolds(p.Folds, stages[0].Taken, p.clusters, uint64(p.Seed))
	all := p.everyRow(stages[0].Regression, dealt)
	fitted, err := all.Fit(ctx, f, p.reward, all.rows)
	if err != nil {
		return nil, nil, err
	}
	q, v = make([]float64, n), make([]float64, n)
	if len(stages) > 1 {
		// The fit of single rewards has settled which learner to use at every step. An action
		// may matter later though it does not now, so only the user can ask for a pooled model.
		fitted.Refit.Pooled = p.Learner.Pooled
		for t := range stages {
			stages[t].Learner = fitted.Refit
		}
		r.Note("The reward to come was modelled by the %s learner at each of %d steps, from the last back. "+
			"An action with fewer than %d rows at a step gets that step's model of all rows.",
			cmp.Or(fitted.Refit.Kind, fitted.Learner), len(stages), decide.FewestRows)
		return q, v, num.Each(ctx, p.Folds, num.Threads(ctx), func(ctx context.Context, fold int) error {
			return p.recurse(ctx, f, stages, func(e int32) bool { return int(dealt.Of[e]) == fold }, q, v)
		})
	}
	for i, action := range p.Actions.Of {
		q[i], v[i] = fitted.Values[action][i], p.underTarget(all, fitted.Values, i)
	}
	mse := num.MeanOf(len(q), nil, func(i int) float64 { return (p.reward[i] - q[i]) * (p.reward[i] - q[i]) })
	r.Nuisance = append(r.Nuisance, result.Nuisance{
		Role: "outcome", Target: p.Reward, Learner: fitted.Learner, Chosen: fitted.Chosen,
		RMSE: new(result.Number(math.Sqrt(mse))), R2: new(result.Number(1 - mse/num.Variance(p.reward, nil))),
	})
	r.Notes = append(r.Notes, fitted.Notes...)
	if len(fitted.Shared) > 0 {
		r.Note("The log has too few rows to model the reward of %s, so the model of all rows stands in.",
			fault.List(num.Take(p.Actions.Names, fitted.Shared)))
	}
	return q, v, nil
}

// recurse fills in q and v for the held-out episodes. A step's target is made of
// the next step's predictions, so the whole recursion is run without them: no
// reward of theirs reaches their own predictions by way of another fold's targets.
func (p problem) recurse(
	ctx context.Context, f study.Fitter, stages []stage, heldOut func(episode int32) bool, q, v []float64,
) error {
	later := make([]float64, len(p.episodes))
	for _, s := range slices.Backward(stages) {
		y := num.Map(len(s.rows), func(k int) float64 { return p.reward[s.rows[k]] + p.Discount*later[s.episodes[k]] })
		fitted, err := s.Fit(ctx, f, y, num.Where(len(y), func(k int) bool { return !heldOut(s.episodes[k]) }))
		if err != nil {
			return err
		}
		for k, e := range s.episodes {
			later[e] = p.underTarget(s, fitted.Values, k)
			if heldOut(e) {
				q[s.rows[k]], v[s.rows[k]] = fitted.Values[s.Taken[k]][k], later[e]
			}
		}
	}
	return nil
}

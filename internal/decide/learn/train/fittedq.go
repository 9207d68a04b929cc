package train

import (
	"context"

	"github.com/causal/causal/internal/decide/learn/agent"
)

// fittedQ is fitted Q iteration with a network (Riedmiller, 2005). It starts from values
// of zero, and each iteration regresses on targets that look one step further ahead.
func fittedQ(ctx context.Context, j *Job) Learned {
	if j.Trees != nil {
		return j.copyTrees(ctx)
	}
	c := j.newCritic(j.baseline(ctx).reach(), j.Seed.For("fitted-q"))
	c.backup = greedy
	each := max(refreshEvery, j.steps(criticSteps)/j.Iterations)
	steps := each * j.Iterations
	for step := 0; step < steps && ctx.Err() == nil; step++ {
		if step > 0 && step%each == 0 {
			copy(c.target.All, c.W.All)
		}
		c.regress(j.Data, j.Rows, float64(step)/float64(steps))
	}
	return j.greedyRule(c)
}

// copyTrees teaches a network the choices of fitted Q with another learner, since a policy is stored as networks.
func (j *Job) copyTrees(ctx context.Context) Learned {
	choices, err := j.Trees(ctx)
	if err != nil {
		return Learned{Err: err}
	}
	n := j.newScorer(1, j.Seed.For("trees"))
	n.fit(ctx, j.X, j.Rows, j.steps(5000), func(_ int, i int32, out, blame []float32) {
		copy(blame, out)
		agent.Softmax(blame)
		blame[choices[i]]--
	})
	return Learned{Rule: agent.Rule{Networks: []agent.Network{n.trained()}}}
}

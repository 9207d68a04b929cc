package assess

import (
	"math"
	"testing"

	"github.com/causal/causal/internal/base/neural"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide/internal/logtest"
	"github.com/causal/causal/internal/decide/learn/agent"
	"github.com/causal/causal/internal/decide/learn/train"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/io/table"
)

// sample has 60 episodes of 10 steps from state 0. The reward is the state, 0 or 1, plus noise. The next state is 1
// with probability 0.2 after action 0, and 0.9 after action 1, which the log takes 30% of the time.
func sample(t *testing.T, seed num.Seed, horizon int) *Sample {
	const episodes, steps = 60, 10
	r, d := seed.Rand(), &train.Data{Frame: &agent.Frame{}}
	s := &Sample{Data: d, Rows: num.Every(episodes * steps), Discount: 0.8, Horizon: horizon, Seed: seed}
	states, actions := make([]float64, episodes*(steps+1)), make([]float64, episodes*steps)
	for i := range int32(episodes * steps) {
		next := i + 1
		if next%steps == 0 {
			next = episodes*steps + i/steps
		}
		actions[i] = num.Indicator(r.Float64() < 0.3)
		states[next] = num.Indicator(r.Float64() < 0.2+0.7*actions[i])
		d.Reward, d.Prob = append(d.Reward, float32(states[i]+0.5*r.NormFloat64())), append(d.Prob, 0.7-0.4*actions[i])
		d.Next, d.Linked = append(d.Next, next), append(d.Linked, (i+1)%steps > 0)
		s.Cluster = append(s.Cluster, i/steps)
	}
	for e := range int32(episodes) {
		s.Starts, s.Cluster = append(s.Starts, e*steps), append(s.Cluster, e)
	}
	columns := []*table.Column{table.Numbers("state", states)}
	var err error
	if d.State, err = agent.NewEncoder(columns); err != nil {
		t.Fatal(err)
	}
	d.Actions, d.Taken = agent.NewActions(table.Numbers("action", actions))
	d.Basis, d.X, d.Raw = train.NewBasis(d.Actions), d.State.Inputs(d.State.Raw(columns)), d.State.Raw(columns)
	d.Shares, s.Place = vec.New(len(states), 2), d.X
	return s
}

// ignorant is a critic that knows nothing, so that the rows alone must give the answer.
var ignorant = agent.Network{Weights: neural.Shape{Inputs: 2, Units: 16, Outputs: 2}.Zero()}

func alwaysOne(s *Sample) []float32 {
	return num.Map(s.Len(), func(int) float32 { return 1 })
}

func TestEachEstimatorCoversTheValueAndTheGain(t *testing.T) {
	for _, horizon := range []int{0, 3, 40} {
		// After the first step the reward averages 0.9 under action 1, and 0.41 under the log.
		later := 0.8 / 0.2
		if horizon > 0 {
			later *= 1 - math.Pow(0.8, float64(horizon-1))
		}
		var values, gains [3]logtest.Tally
		for seed := range logtest.Runs(20) {
			s := sample(t, seed, horizon)
			places := alwaysOne(s)
			own, logging := s.NewFeatures(ignorant).Fit(places), s.LoggingFeatures(ignorant).Fit(nil)
			ownRatios, _ := s.Sequential(places)
			loggingRatios, _ := s.Sequential(nil)
			for k, pair := range [][2]Estimate{
				{own.Estimate, logging.Estimate},
				{own.Corrected(ownRatios), logging.Corrected(loggingRatios)},
				{own.Corrected(s.Visitation(places)), logging.Corrected(s.Visitation(nil))},
			} {
				add := func(tally *logtest.Tally, e Estimate, truth float64) {
					variance, df := s.Variance(e)
					tally.Add(infer.Reported(infer.Around(e.Value, variance, df, 0.95)), truth)
				}
				add(&values[k], pair[0], 0.9*later)
				add(&gains[k], pair[0].Minus(pair[1]), 0.49*later)
			}
		}
		for k, name := range []string{"fqe", "dr", "visitation"} {
			values[k].Honest(t, name+"'s value")
			gains[k].Honest(t, name+"'s gain")
		}
	}
}

func TestVisitationRatiosAreThePolicysDiscountedVisits(t *testing.T) {
	s := sample(t, 1, 0)
	var visits [2][2]float64 // by state and action
	for i, weight := range totals(s.Visitation(alwaysOne(s))) {
		visits[int(num.Indicator(s.Raw.Data[i] > 0))][int(s.Taken[i])] += weight
	}
	// The first step is in state 0, and of the other four, discounted, 90% are in state 1.
	if !near.Equal(visits[0][1], 1.4, 0.2) || !near.Equal(visits[1][1], 3.6, 0.2) || visits[0][0]+visits[1][0] != 0 {
		t.Errorf("visits = %v, want 1.4 and 3.6, all with action 1", visits)
	}
}

func TestTheCorrectionsMendAFitThatCannotSeeTheState(t *testing.T) {
	var plain, sequential, visitation float64
	const runs = 40
	for seed := range num.Seed(runs) {
		s := sample(t, seed, 3)
		s.X = vec.New(s.Len(), 1)
		places := alwaysOne(s)
		fit := s.NewFeatures(ignorant).Fit(places)
		ratios, _ := s.Sequential(places)
		plain += fit.Value / runs
		sequential += fit.Corrected(ratios).Value / runs
		visitation += fit.Corrected(s.Visitation(places)).Value / runs
	}
	const truth = 0.9 * (0.8 + 0.64)
	if near.Equal(plain, truth, 0.3) || !near.Equal(sequential, truth, 0.2) || !near.Equal(visitation, truth, 0.1) {
		t.Errorf("fqe %v should miss %v, and dr %v and visitation %v should not", plain, truth, sequential, visitation)
	}
}

func TestAnActionNeverTriedInAStateHasNoEvidenceAndAWideInterval(t *testing.T) {
	s := sample(t, 2, 0)
	spread := func() float64 {
		variance, _ := s.Variance(s.NewFeatures(ignorant).Fit(alwaysOne(s)).Estimate)
		return math.Sqrt(variance)
	}
	before, high := spread(), int32(0)
	for _, i := range s.Rows {
		if s.Raw.Data[i] > 0 {
			s.Taken[i], high = 0, i
		}
	}
	evidence := s.NewFeatures(ignorant).Evidence([]int32{0, high}, alwaysOne(s))
	if !(evidence[0] > 50 && evidence[1] < 1 && spread() > 5*before) {
		t.Errorf("evidence = %v, and the standard error went from %v to %v", evidence, before, spread())
	}
}

func TestAnIterationThatGrowsIsUnstable(t *testing.T) {
	s := &Sample{Discount: 0.9}
	if !s.stable([]float64{0.9, 5, 0, 0.5}, []float64{1, 1}) ||
		s.stable([]float64{1.02, 0, 0, 0.5}, []float64{0.1, 1}) {
		t.Error("stability should follow the largest eigenvalue")
	}
}

// Package agent is the stored form of a policy that was learned from a log, whatever the method.
package agent

import (
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide"
)

// Format is the version of the stored form. A change to what any field means needs the next, and a migration.
const Format = 1

// File is the policy's name in the output folder.
const File = "policy.json"

// A Policy chooses an action in any state.
type Policy struct {
	Format int    `json:"format"`
	Method string `json:"method"`
	// Verdict is what the held-out episodes said of it.
	Verdict Verdict        `json:"verdict"`
	Reading decide.Reading `json:"reading"`
	Frame
	Rule Rule `json:"rule"`
}

// A Verdict says whether a policy should replace the one that made the log.
type Verdict string

// The verdicts.
const (
	Change   Verdict = "change"   // the interval of its gain lies above zero
	Keep     Verdict = "keep"     // it does not, or cannot be trusted
	Imitates Verdict = "imitates" // the log has no reward to judge by
)

// A Frame is what all the policies that are learned from one log share.
type Frame struct {
	State   Encoder `json:"state"`
	Actions Actions `json:"actions"`
	// Logged models the logging policy: see [Actions.Shares].
	Logged Network `json:"logged"`
	// MinShare is the least share of the log's choices in a state that an action needs.
	MinShare float64 `json:"min_share"`
}

// A Rule gives each action a score, and takes the highest among the actions that the log took often enough.
type Rule struct {
	// The score is the mean of the networks' outputs, plus a linear formula in the plain
	// inputs and a constant, plus Nearness times the logarithm of the action's share in the log.
	Networks []Network   `json:"networks,omitempty"`
	Linear   [][]float32 `json:"linear,omitempty"`
	Nearness float32     `json:"nearness,omitempty"`
	// Direct says that there is one score, which is the action itself: -1 is the least, and 1 the greatest.
	Direct bool `json:"direct,omitempty"`
}

// States are some states, each with the log's share of every action there.
type States struct{ Raw, X, Shares vec.Matrix }

// Len returns the number of states.
func (s States) Len() int { return s.Raw.Rows }

// Take returns some of the states.
func (s States) Take(rows []int32) States {
	return States{Rows(s.Raw, rows), Rows(s.X, rows), Rows(s.Shares, rows)}
}

// Join returns the states of the parts in turn.
func Join(parts ...States) (all States) {
	below := func(top, bottom vec.Matrix) vec.Matrix {
		return vec.View(append(top.Data, bottom.Data...), top.Rows+bottom.Rows, bottom.Cols)
	}
	for _, s := range parts {
		all = States{below(all.Raw, s.Raw), below(all.X, s.X), below(all.Shares, s.Shares)}
	}
	return all
}

// Rows returns a copy of some rows of a matrix.
func Rows(m vec.Matrix, rows []int32) vec.Matrix {
	taken := vec.New(len(rows), m.Cols)
	for k, i := range rows {
		copy(taken.Row(k), m.Row(int(i)))
	}
	return taken
}

// See prepares raw states for a rule.
func (f *Frame) See(raw vec.Matrix) States {
	s := States{Raw: raw, X: f.State.Inputs(raw), Shares: vec.New(raw.Rows, f.Actions.Count())}
	out := f.Logged.Predict(s.X)
	for i := range raw.Rows {
		f.Actions.Shares(s.Shares.Row(i), out.Row(i))
	}
	return s
}

// Shares turns the outputs of the model of the log into probabilities. There is a logit for each action.
// Ordered actions have two more outputs, the middle and the log of the sharpness of a bell that is added to those.
func (a Actions) Shares(shares, out []float32) {
	copy(shares, out)
	if a.Ordered() {
		middle, sharpness := a.Bell(out)
		step := a.Signed(1) + 1
		for k := range shares {
			away := float32(k)*step - 1 - middle
			shares[k] -= float32(sharpness * away * away / 2)
		}
	}
	Softmax(shares)
}

// LoggedOutputs returns the number of outputs of the model of the log.
func (a Actions) LoggedOutputs() int { return a.Count() + 2*int(num.Indicator(a.Ordered())) }

// Bell returns the middle and the sharpness in the outputs of the model of the log.
func (a Actions) Bell(out []float32) (middle, sharpness float32) {
	return out[a.Count()], Exp(min(out[a.Count()+1], 8))
}

// Signed moves a place into the range from -1 to 1.
func (a Actions) Signed(place float32) float32 { return 2*place/float32(a.Count()-1) - 1 }

// Floor returns the least share that an action needs in a state. The commonest action always has it.
func (f *Frame) Floor(shares []float32) float32 {
	var most float32
	for _, share := range shares {
		if share >= float32(f.MinShare) {
			return float32(f.MinShare)
		}
		most = max(most, share)
	}
	return most
}

// Best returns the action with the highest score, among those that the log took often enough.
func (f *Frame) Best(scores, shares []float32) (best int) {
	floor, highest := f.Floor(shares), float32(math.Inf(-1))
	for a, share := range shares {
		if share >= floor && scores[a] > highest {
			best, highest = a, scores[a]
		}
	}
	return best
}

// Act returns the place of the rule's action in each state.
func (f *Frame) Act(r Rule, s States) []float32 {
	scores := f.scores(r, s)
	return num.Map(s.Len(), func(i int) float32 {
		if r.Direct {
			return f.Allowed(f.Direct(scores.Row(i)[0]), s.Shares.Row(i))
		}
		return f.peak(scores.Row(i), s.Shares.Row(i))
	})
}

func (f *Frame) scores(r Rule, s States) vec.Matrix {
	scores := vec.New(s.Len(), f.Actions.Count())
	for _, n := range r.Networks {
		out := n.Predict(s.X)
		for i := range s.Len() {
			row := scores.Row(i)
			for a, v := range out.Row(i) {
				row[a] += v / float32(len(r.Networks))
			}
		}
	}
	if r.Linear != nil {
		x := f.State.Plain().Inputs(s.Raw)
		for i := range s.Len() {
			for a, weights := range r.Linear {
				scores.Row(i)[a] += Dot(x.Row(i), weights) + weights[x.Cols]
			}
		}
	}
	if r.Nearness != 0 {
		for k, share := range s.Shares.Data {
			scores.Data[k] += r.Nearness * float32(math.Log(float64(share)+1e-30))
		}
	}
	return scores
}

// Direct returns the place of the action that a direct rule's score stands for.
func (f *Frame) Direct(score float32) float32 {
	low, high := f.Actions.Values[0], f.Actions.Values[f.Actions.Count()-1]
	return f.Actions.Place(low + (high-low)*(float64(score)+1)/2)
}

// Score is the inverse of [Frame.Direct].
func (f *Frame) Score(place float32) float32 {
	low, high := f.Actions.Values[0], f.Actions.Values[f.Actions.Count()-1]
	return float32(2*(valueAt(f.Actions.Values, float64(place))-low)/(high-low) - 1)
}

// Allowed returns a place itself if the log took that action often enough, and otherwise the nearest that it did.
func (f *Frame) Allowed(place float32, shares []float32) float32 {
	floor := f.Floor(shares)
	if shares[Nearest(place)] >= floor {
		return place
	}
	best, least := place, math.Inf(1)
	for a, share := range shares {
		if away := math.Abs(float64(a) - float64(place)); share >= floor && away < least {
			best, least = float32(a), away
		}
	}
	return f.exact(best)
}

// peak is [Frame.Best], moved for continuous actions to the top of the parabola through its neighbours.
func (f *Frame) peak(scores, shares []float32) float32 {
	a := f.Best(scores, shares)
	if f.Actions.Continuous() && a > 0 && a+1 < len(shares) {
		if left, right := scores[a]-scores[a-1], scores[a]-scores[a+1]; left > 0 && right > 0 {
			return f.exact(float32(a) + (left-right)/(2*(left+right)))
		}
	}
	return f.exact(float32(a))
}

// exact moves a place to that of the action which would be recommended.
func (f *Frame) exact(place float32) float32 {
	if f.Actions.Whole {
		return f.Actions.Place(f.Actions.Value(place))
	}
	return place
}

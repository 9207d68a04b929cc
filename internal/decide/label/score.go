package label

import (
	"context"
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
)

const members = 12

// A forecast is what the ensemble says of one row.
type forecast struct {
	members []float64
	binary  bool    // the members are chances
	noise   float64 // for a number, the variance that no model removes
}

var methods = []struct {
	name, words string
	score       func(forecast) float64
}{
	{"disagreement", "the models of an ensemble disagree most", disagreement},
	{"uncertainty", "the outcome is least certain", uncertainty},
	{"information", "a label is expected to teach a model most", information},
}

// Methods lists the methods' names. The first is the default.
func Methods() []string { return num.Map(len(methods), func(k int) string { return methods[k].name }) }

func entropy(p float64) float64 {
	if p <= 0 || p >= 1 {
		return 0
	}
	return -p*math.Log(p) - (1-p)*math.Log(1-p)
}

// uncertainty is the entropy of the mean chance, or the standard deviation of a number, with its noise.
func uncertainty(f forecast) float64 {
	if f.binary {
		return entropy(num.Mean(f.members, nil))
	}
	return math.Sqrt(num.Variance(f.members, nil) + f.noise)
}

// disagreement is the entropy of the members' votes, or the standard deviation of their numbers.
// Votes often tie, so a little of the chances' spread orders them.
func disagreement(f forecast) float64 {
	const tieBreak = 0.01
	spread := math.Sqrt(num.Variance(f.members, nil))
	if !f.binary {
		return spread
	}
	votes := num.MeanOf(len(f.members), nil, func(m int) float64 { return num.Indicator(f.members[m] > 0.5) })
	return entropy(votes) + tieBreak*spread
}

// information is the mutual information of the label and the member that is right (Houlsby et al., 2011).
// It is the uncertainty less the part that knowing the model would leave. For a number both are taken as normal.
func information(f forecast) float64 {
	if f.binary {
		left := num.MeanOf(len(f.members), nil, func(m int) float64 { return entropy(f.members[m]) })
		return max(0, uncertainty(f)-left)
	}
	return math.Log1p(num.Variance(f.members, nil)/f.noise) / 2
}

// An ensemble holds each member's prediction for every row.
type ensemble struct {
	predictions [][]float64
	noise       []float64 // nil for a 0/1 outcome
}

func (e ensemble) forecast(i int) forecast {
	f := forecast{members: num.Map(members, func(m int) float64 { return e.predictions[m][i] }), binary: e.noise == nil}
	if !f.binary {
		f.noise = e.noise[i]
	}
	return f
}

// fitEnsemble fits each member to a bootstrap sample of the labelled rows. For a number it then
// learns the noise, from how far each label is from the members that did not see it.
func fitEnsemble(ctx context.Context, f study.Fitter, x []*table.Column, y *table.Column, o Options) (ensemble, error) {
	labeled, folds := study.Observed(y), decide.InSample(y.Len(), nil, o.Seed)
	model := nuisance.Model{Label: "member of the ensemble", X: x, Y: y, Learner: o.learner(), Train: labeled}
	models := num.Map(members, func(m int) nuisance.Model {
		random, copies, member := o.Seed.For("member").At(m).Rand(), make([]float64, y.Len()), model
		for range labeled {
			copies[labeled[random.IntN(len(labeled))]]++
		}
		member.W = table.Numbers("copies", copies)
		return member
	})
	fitted, err := f.Fit(ctx, folds, models...)
	if err != nil {
		return ensemble{}, err
	}
	e := ensemble{predictions: num.Map(members, func(m int) []float64 { return fitted[m].Values[0] })}
	if y.Kind() == table.Binary {
		return e, nil
	}
	misses := make([]float64, y.Len())
	for _, i := range labeled {
		unseen := num.Map(members, func(m int) float64 { return num.Indicator(models[m].W.Values()[i] == 0) })
		if num.Sum(unseen) == 0 {
			unseen = nil
		}
		misses[i] = math.Abs(y.Values()[i] - num.Mean(e.forecast(int(i)).members, unseen))
	}
	model.Label, model.Y = "model of the noise", table.Numbers("miss", misses)
	if fitted, err = f.Fit(ctx, folds, model); err != nil {
		return e, err
	}
	// Few labels tell little of the noise in any one place, so each row's is averaged with everyone's.
	usual := max(num.Mean(num.Take(misses, labeled), nil), 1e-100)
	e.noise = num.Map(y.Len(), func(i int) float64 {
		miss := (max(0, fitted[0].Values[0][i]) + usual) / 2
		return math.Pi / 2 * miss * miss
	})
	return e, nil
}

package mediation

import (
	"context"
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/feature"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
)

// fits are one split's predictions.
type fits struct {
	g, informed study.Assignment // the chance of treatment given the covariates, and given the mediator too
	// weights[a][b] make the rows of arm a stand for everyone, with the mediator of arm b. They are 0 in the other arm.
	weights  [2][2][]float64
	outcomes map[*table.Column]outcomeFits
}

// outcomeFits predict one column under each arm.
type outcomeFits struct {
	total   [][]float64 // from the covariates
	given   [][]float64 // μ: from the covariates and the mediator
	crossed [][]float64 // ν: the mean of μ over the mediator of the other arm
	// The likely bias that each of the first two leaves in a difference between the arms.
	totalDoubt, givenDoubt float64
}

func fit(ctx context.Context, f study.Fitter, a *study.Analysis) (fits, error) {
	s, t := a.Study, a.Study.Treatment
	columns, withMediator := s.OutcomeColumns(), slices.Concat(s.X, mediatorsOf(s))
	informed := s.Model(mediatorRole, t.Column)
	informed.X, informed.Label = withMediator, informed.Label+" given the mediator"
	requests := []study.Request{s.Model(study.TreatmentRole, t.Column), informed}
	for _, y := range columns {
		given := s.ArmModel(study.OutcomeRole, table.Numbers(y.Name()+" given the mediator", y.Values()), t)
		given.X = withMediator
		requests = append(requests, s.ArmModel(study.OutcomeRole, y, t), given)
	}
	fitted, err := a.Fit(ctx, f, requests...)
	if err != nil {
		return fits{}, err
	}
	chances, err := arms.Calibrate(ctx, f, a, requests[:2], fitted[:2])
	if err != nil {
		return fits{}, err
	}
	all := fits{outcomes: map[*table.Column]outcomeFits{}}
	if err := all.weigh(a, chances); err != nil {
		return all, err
	}
	for k, y := range columns {
		o := outcomeFits{total: fitted[2+2*k].Values, given: fitted[3+2*k].Values}
		o.totalDoubt, o.givenDoubt = all.g.Doubt(fitted[2+2*k]), all.informed.Doubt(fitted[3+2*k])
		if o.crossed, err = cross(ctx, f, a, y.Name(), o.given); err != nil {
			return all, err
		}
		all.outcomes[y] = o
		for arm, name := range []string{"control", "treated"} {
			a.Keep(study.Suffixed("q_"+name, y.Name(), len(columns) > 1), o.total[arm])
			a.Keep(study.Suffixed("q_"+name+"_crossed", y.Name(), len(columns) > 1), o.crossed[arm])
		}
	}
	return all, keepMisses(ctx, f, a)
}

// fitMediators predicts each of the mediators' terms under each arm. Only the checks need that.
func fitMediators(ctx context.Context, f study.Fitter, s study.Study) ([]study.Request, []nuisance.Prediction, error) {
	var requests []study.Request
	for _, c := range mediatorsOf(s) {
		for _, x := range feature.Expand(c, feature.Contrasts) {
			requests = append(requests, s.ArmModel(study.OutcomeRole, table.Numbers(x.Name, x.Values), s.Treatment))
		}
	}
	fitted, err := (&study.Analysis{Study: s}).Fit(ctx, f, requests...)
	return requests, fitted, err
}

// keepMisses records what the covariates leave of the mediators, if `by` has groups that they cannot see.
func keepMisses(ctx context.Context, f study.Fitter, a *study.Analysis) error {
	if !a.Study.HasHiddenGroups() {
		return nil
	}
	requests, fitted, err := fitMediators(ctx, f, a.Study)
	if err != nil {
		return err
	}
	for k, r := range requests {
		a.KeepMisses(r.Y.Name(), func(i, arm int) float64 { return r.Y.Values()[i] - fitted[k].Values[arm][i] })
	}
	return nil
}

// cross regresses each arm's μ on the covariates among the rows of the other arm, on the same folds.
func cross(ctx context.Context, f study.Fitter, a *study.Analysis, name string, mu [][]float64) ([][]float64, error) {
	s := a.Study
	fitted, err := a.Fit(ctx, f, num.Map(2, func(arm int) study.Request {
		target := fmt.Sprintf("%s as predicted under %s = %s", name, s.Spec.Treatment, s.Treatment.Arms[arm])
		r := s.Model(study.OutcomeRole, table.Numbers(target, mu[arm]))
		r.Train = num.Where(s.Len(), func(i int) bool { return int(s.Treatment.Column.Values()[i]) != arm })
		return r
	})...)
	if err != nil {
		return nil, err
	}
	return [][]float64{fitted[0].Values[0], fitted[1].Values[0]}, nil
}

// weigh clips both chances of treatment, and turns them into weights.
func (f *fits) weigh(a *study.Analysis, chances []nuisance.Prediction) error {
	const vast = 1e8
	s := a.Study
	f.g = arms.Assign(s, s.Treatment, 1, estimators.ATE, chances[:1])
	f.informed = arms.Assign(s, s.Treatment, 1, estimators.ATE, chances[1:])
	if err := arms.Accept(a, f.g); err != nil {
		return err
	}
	if f.informed.Clipped > 0 {
		a.Note("Given the mediator, the chance of %s = %s was clipped to %s in %s of %s.", f.g.Name, f.g.Treated,
			f.informed.Bounds(), num.Count(f.informed.Clipped), num.Counted(s.Len(), "row"))
	}
	for arm := range 2 {
		f.weights[arm] = [2][]float64{make([]float64, s.Len()), make([]float64, s.Len())}
	}
	for i, arm := range f.g.A {
		own, other := int(arm), 1-int(arm)
		f.weights[own][own][i], f.weights[own][other][i] = f.weight(world{own, own}, i), f.weight(world{own, other}, i)
		if m := f.informed.G[i]; min(m, 1-m)*vast < 1 {
			return fault.New("in row %d, the mediator and the covariates leave no chance of one arm of %q, "+
				"so the other has no like row to learn from", s.Position(i)+1, f.g.Name).In("propensity").
				Try("set `propensity: {clip: 0.01}`, or merge rare values of the mediator with `derive`")
		}
	}
	a.Keep("propensity", f.g.G)
	a.Keep("propensity_given_mediator", f.informed.G)
	a.Keep("weight", f.g.Weights(s.Weights.Values()))
	return nil
}

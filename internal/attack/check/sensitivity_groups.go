package check

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/glob"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/spec"
)

// mostDefaultGroups bounds the refits when the study names no groups.
const mostDefaultGroups = 6

func validateGroups(s study.Study) error {
	var problems []error
	for _, g := range s.Spec.Sensitivity.Groups {
		key := "sensitivity.groups." + g.Name
		if len(g.Covariates) == 0 {
			problems = append(problems, fault.New("the group %q is empty", g.Name).In(key).Try("list its covariates"))
		}
		for _, pattern := range g.Covariates {
			if len(glob.Match(pattern, s.Spec.Covariates)) == 0 {
				problem := fault.New("the group %q names %q, which is not a covariate", g.Name, pattern)
				problems = append(problems, problem.In(key).Try("%s", fault.Suggest(pattern, s.Spec.Covariates)))
			}
		}
	}
	return errors.Join(problems...)
}

// benchmarkGroups returns the groups of covariates to place on the plot, and how
// many covariates went unplaced for want of room. With none in the study, each
// covariate is a group; on wide data, those most tied to both treatment and outcome are.
func benchmarkGroups(ctx context.Context, in study.Case) (groups []spec.Group, omitted int, err error) {
	s := in.Study
	if s.Supplied(study.OutcomeRole, study.TreatmentRole) || len(s.X) == 0 {
		return nil, 0, nil
	}
	for _, g := range s.Spec.Sensitivity.Groups {
		var names []string
		for _, pattern := range g.Covariates {
			names = append(names, glob.Match(pattern, s.Spec.Covariates)...)
		}
		groups = append(groups, spec.Group{Name: g.Name, Covariates: names})
	}
	if groups != nil {
		return groups, 0, nil
	}
	shares, err := explained(ctx, s.X, [][]float64{in.Outcomes[0].Assignment.A, in.Outcomes[0].Y})
	if err != nil {
		return nil, 0, err
	}
	const slight = 1e-3 // so that a tie to only one of the two still counts for something
	strength := func(j int) float64 { return math.Sqrt((shares[j][0] + slight) * (shares[j][1] + slight)) }
	order := num.Map(len(s.X), func(j int) int { return j })
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(strength(b), strength(a)) })
	for _, j := range order[:min(len(order), mostDefaultGroups)] {
		groups = append(groups, spec.Group{Name: s.X[j].Name(), Covariates: []string{s.X[j].Name()}})
	}
	return groups, len(order) - len(groups), nil
}

// unlessInput drops an error that the data caused, and keeps one of the surroundings.
func unlessInput(err error) error {
	if errors.Is(err, fault.ErrInput) {
		return nil
	}
	return err
}

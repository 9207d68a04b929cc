package design

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/spec"
)

// experiment is adjustment with a propensity that the design fixes.
func experiment() Design {
	d := adjustment()
	d.Name, d.Keys = "experiment", []string{"control", "allocation", "minimize", "heterogeneity"}
	d.Estimators = []string{"aiptw", difference, "outcome", "iptw", "hajek", "tmle"}
	d.Validate, d.Bind, d.Finish, d.Describe = validateExperiment, bindExperiment, finishExperiment, describeExperiment
	return d
}

// An Allocation is the planned share of each arm.
type Allocation struct {
	Shares []float64 // in the order of the treatment's arms, summing to one
	Empty  []string  // planned arms that have no rows, and no part in Shares

	EmptyShares []float64 // what was planned for those, on the scale of Shares
}

func validateExperiment(s spec.Spec) error {
	problems := []error{needTreatment(s), validateAllocation(s.Allocation)}
	outcomes := num.Map(len(s.Outcome), func(k int) string { return s.Outcome[k].Name })
	for _, name := range s.Minimize {
		if !slices.Contains(outcomes, name) {
			problems = append(problems, fault.New("minimize: %q is not an outcome", name).In("minimize").Try("%s", fault.Suggest(name, outcomes)))
		}
	}
	return errors.Join(problems...)
}

func validateAllocation(plan []spec.Share) error {
	const rounding = 0.0101 // lets three arms have 0.33 each
	total := 0.0
	for _, p := range plan {
		if total += p.Share; !(p.Share > 0 && p.Share < 1) {
			return fault.New("allocation: %v is not a share between 0 and 1", p.Share).In("allocation").
				Try("write a split of 80 to 20 as {control: 0.8, new: 0.2}, with your arms' names, and leave out arms that got nothing")
		}
	}
	if len(plan) > 1 && math.Abs(total-1) > rounding {
		return fault.New("allocation: the shares sum to %.6g, not 1", total).In("allocation").Try("give every arm's share of the rows in the experiment")
	}
	return nil
}

func bindExperiment(s Study) (Study, error) {
	defaults := []string{"aiptw", difference}
	if len(s.X) == 0 && !s.Supplied(OutcomeRole) {
		defaults = defaults[1:]
	}
	s, err := bindArms(s, defaults...)
	if err == nil && len(s.Spec.Allocation) > 0 {
		err = s.bindAllocation()
	}
	if err != nil {
		return s, err
	}
	// One learner for all roles is not a choice of a treatment learner, and nor is auto.
	if l := s.Spec.Learners; len(l.Treatment.Columns) > 0 || l.Treatment.Kind != "" && l.Treatment.Kind != autoLearner && !reflect.DeepEqual(l.Treatment, l.Mediator) {
		if s.Allocation != nil {
			s.note("The study names a treatment learner, so the propensities come from it, and the allocation serves only to check the arms' sizes.")
		}
		return s, nil
	}
	s.Spec.Learners = spec.Learners{Outcome: s.Spec.Learners.Outcome}
	if s.Allocation != nil {
		s.Shares = s.Allocation.Shares
		return s, nil
	}
	arms := s.Treatment.Column.Values()
	s.Shares = num.Map(len(s.Treatment.Arms), func(arm int) float64 {
		return num.MeanOf(s.Len(), s.Weights.Values(), func(i int) float64 { return num.Indicator(int(arms[i]) == arm) })
	})
	return s, nil
}

// bindAllocation matches the planned shares to the arms. A list has the
// control's first, and a single share is one arm's of two, by default the treated's.
func (s *Study) bindAllocation() error {
	plan, c := s.Spec.Allocation, s.Table.Column(s.Spec.Treatment)
	levels := num.Map(len(s.Treatment.Arms), func(k int) string { return s.Treatment.Arms[k].String() })
	example := "{" + strings.Join(num.Map(len(levels), func(k int) string { return fmt.Sprintf("%s: %.4g", levels[k], 1/float64(len(levels))) }), ", ") + "}"
	single := len(plan) == 1 && len(levels) == 2
	if plan[0].Arm == "" && len(plan) != len(levels) && !single {
		return fault.New("allocation: %q has the arms %s, but the list has %s", c.Name(), fault.List(levels), num.Counted(len(plan), "share")).In("allocation").
			Try("name each arm, as in %s", example)
	}
	a := &Allocation{Shares: make([]float64, len(levels))}
	for k, p := range plan {
		arm, err := findLevel(c, levels, "allocation", p.Arm)
		switch {
		case err != nil:
			a.Empty, a.EmptyShares = append(a.Empty, p.Arm), append(a.EmptyShares, p.Share)
			continue
		case arm < 0:
			arm = k + len(levels) - len(plan)
		case a.Shares[arm] > 0:
			return fault.New("allocation: the arm %q has two shares", levels[arm]).In("allocation").Try("remove one")
		}
		if a.Shares[arm] = p.Share; single {
			a.Shares[1-arm] = 1 - p.Share
		}
	}
	if arm := slices.Index(a.Shares, 0); arm >= 0 {
		return fault.New("allocation: the arm %q has no share", levels[arm]).In("allocation").Try("name each arm as the data spells it, as in %s", example)
	}
	total := num.Sum(a.Shares)
	for arm := range a.Shares {
		a.Shares[arm] /= total
	}
	for k := range a.EmptyShares {
		a.EmptyShares[k] /= total
	}
	s.Allocation = a
	switch {
	case a.Empty != nil:
		s.note(fmt.Sprintf("No row used is in the planned arm %s, so the others' shares were scaled up: %s.", fault.List(a.Empty), s.plannedShares()))
	case math.Abs(total-1) > 1e-9 || plan[0].Arm == "" && slices.Max(a.Shares) > slices.Min(a.Shares):
		s.note(fmt.Sprintf("The allocation was read as %s.", s.plannedShares()))
	}
	return nil
}

func (s Study) plannedShares() string {
	return strings.Join(num.Map(len(s.Treatment.Arms), func(k int) string {
		return fmt.Sprintf("%s for %s", num.Percent(s.Allocation.Shares[k]), s.Treatment.Arms[k])
	}), ", ")
}

func describeExperiment(s Study) Description {
	d := describeAdjustment(s)
	d.Assumptions = []string{"The arms were assigned at random, with the same chances for every row.", noInterference}
	switch {
	case s.Shares == nil:
		d.Assumptions[0] = "The arms were assigned at random, with chances that depend on the covariates at most."
	case s.Allocation != nil:
		d.Method += " The propensities were the planned shares: " + s.plannedShares() + "."
	default:
		d.Method += " The propensities were the arms' observed shares."
	}
	if len(s.X) > 0 {
		d.Assumptions = append(d.Assumptions, "The covariates were not themselves changed by the treatment.")
	}
	return d
}

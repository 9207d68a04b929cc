package experiment

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/pipeline/spec"
)

// An allocation is the plan that the arms were drawn by.
type allocation struct {
	shares []float64 // in the order of the treatment's arms, summing to one

	empty       []string  // planned arms that have no rows, and no part in shares
	emptyShares []float64 // what was planned for those, on the scale of shares
}

// Take implements [study.Part]. A plan is the same for any units.
func (a *allocation) Take([]int32) (study.Part, []int32) { return a, nil }

// allocationOf returns the study's plan, or nil if it gives none.
func allocationOf(s study.Study) *allocation {
	a, _ := s.Own.(*allocation)
	return a
}

func validateAllocation(plan []spec.Share) error {
	const rounding = 0.0101 // lets three arms have 0.33 each
	total := 0.0
	for _, p := range plan {
		if !(p.Share > 0 && p.Share < 1) {
			return fault.New("allocation: %v is not a share between 0 and 1", p.Share).In("allocation").
				Try("write a split of 80 to 20 as {control: 0.8, new: 0.2}, with your arms' names, " +
					"and leave out arms that got nothing")
		}
		total += p.Share
	}
	if len(plan) > 1 && math.Abs(total-1) > rounding {
		return fault.New("allocation: the shares sum to %.6g, not 1", total).In("allocation").
			Try("give every arm's share of the rows in the experiment")
	}
	return nil
}

// bindAllocation gives the study its plan, with shares that sum to one, and says how it was read.
func bindAllocation(s *study.Study) error {
	a, err := matchShares(*s)
	if err != nil {
		return err
	}
	total := num.Sum(a.shares)
	for _, shares := range [][]float64{a.shares, a.emptyShares} {
		for k := range shares {
			shares[k] /= total
		}
	}
	s.Own = a
	unequalList := s.Spec.Allocation[0].Arm == "" && slices.Max(a.shares) > slices.Min(a.shares)
	switch {
	case a.empty != nil:
		s.Note("No row used is in the planned arm %s, so the others' shares were scaled up: %s.",
			fault.List(a.empty), a.describe(s.Treatment))
	case math.Abs(total-1) > 1e-9 || unequalList:
		s.Note("The allocation was read as %s.", a.describe(s.Treatment))
	}
	return nil
}

// matchShares matches the planned shares to the arms. A list has the control's
// first, and a single share is one arm's of two, by default the treated's.
func matchShares(s study.Study) (*allocation, error) {
	plan, c, levels := s.Spec.Allocation, s.Table.Column(s.Spec.Treatment), armNames(s.Treatment)
	single := len(plan) == 1 && len(levels) == 2
	if plan[0].Arm == "" && len(plan) != len(levels) && !single {
		return nil, fault.New("allocation: %q has the arms %s, but the list has %s",
			c.Name(), fault.List(levels), num.Counted(len(plan), "share")).In("allocation").
			Try("name each arm, as in %s", equalShares(levels))
	}
	a := &allocation{shares: make([]float64, len(levels))}
	for k, p := range plan {
		arm, err := arms.FindLevel(c, levels, "allocation", p.Arm)
		switch {
		case err != nil:
			a.empty, a.emptyShares = append(a.empty, p.Arm), append(a.emptyShares, p.Share)
			continue
		case arm < 0:
			arm = k + len(levels) - len(plan)
		case a.shares[arm] > 0:
			return nil, fault.New("allocation: the arm %q has two shares", levels[arm]).In("allocation").
				Try("remove one")
		}
		a.shares[arm] = p.Share
		if single {
			a.shares[1-arm] = 1 - p.Share
		}
	}
	if arm := slices.Index(a.shares, 0); arm >= 0 {
		return nil, fault.New("allocation: the arm %q has no share", levels[arm]).In("allocation").
			Try("name each arm as the data spells it, as in %s", equalShares(levels))
	}
	return a, nil
}

func armNames(t study.Treatment) []string {
	return num.Map(len(t.Arms), func(k int) string { return t.Arms[k].String() })
}

// equalShares writes an allocation, as an example.
func equalShares(levels []string) string {
	entries := num.Map(len(levels), func(k int) string {
		return fmt.Sprintf("%s: %.4g", levels[k], 1/float64(len(levels)))
	})
	return "{" + strings.Join(entries, ", ") + "}"
}

func (a *allocation) describe(t study.Treatment) string {
	return strings.Join(num.Map(len(t.Arms), func(k int) string {
		return fmt.Sprintf("%s for %s", num.Percent(a.shares[k]), t.Arms[k])
	}), ", ")
}

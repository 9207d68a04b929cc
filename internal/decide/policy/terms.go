package policy

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	celltext "github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
)

// mostArms bounds the arms beside the control, since the search tries every pair of them.
const mostArms = 12

// Costs are those of one treatment, in the outcome's units: by arm, or else the same for all. They are a flag's value.
type Costs struct {
	All   float64
	ByArm []ArmCost
}

// An ArmCost is one arm's, named as the user wrote it.
type ArmCost struct {
	Arm  string
	Cost float64
}

// Type implements a flag's value.
func (*Costs) Type() string { return "COST" }

func (c *Costs) String() string { return "" }

// Set takes one number, or a list of ARM=COST.
func (c *Costs) Set(text string) (err error) {
	if !strings.Contains(text, "=") {
		if c.All, err = strconv.ParseFloat(strings.TrimSpace(text), 64); err != nil {
			return errors.New("give a number, or each arm's as ARM=COST,ARM=COST")
		}
		return nil
	}
	pending := "" // An arm's name may hold a comma, or an equals sign.
	for item := range strings.SplitSeq(text, ",") {
		pending += item
		at := strings.LastIndex(pending, "=")
		cost, err := strconv.ParseFloat(strings.TrimSpace(pending[at+1:]), 64)
		if at < 0 || err != nil {
			pending += ","
			continue
		}
		c.ByArm, pending = append(c.ByArm, ArmCost{strings.TrimSpace(pending[:at]), cost}), ""
	}
	if strings.Trim(pending, ", ") != "" {
		return fmt.Errorf("%q is not ARM=COST", strings.TrimSuffix(pending, ","))
	}
	return nil
}

func (c Costs) all() []float64 {
	return append(num.Map(len(c.ByArm), func(k int) float64 { return c.ByArm[k].Cost }), c.All)
}

// An arm is one that is compared with the control.
type arm struct {
	name string
	cost float64
}

// armsOf gives each compared arm of a study its cost.
func (c Costs) armsOf(s study.Study) ([]arm, error) {
	t := s.Treatment
	arms := num.Map(len(t.Compared), func(k int) arm { return arm{t.Arms[t.Compared[k]].String(), c.All} })
	if c.ByArm == nil {
		return arms, nil
	}
	names := num.Map(len(arms), func(k int) string { return arms[k].name })
	levels, priced := level.Of(s.Table.Column(s.Spec.Treatment)), make([]bool, len(arms))
	for _, given := range c.ByArm {
		place := -1 // among the treatment's arms
		if l, _ := levels.Find(given.Arm); l >= 0 {
			place = int(t.Column.Values()[levels.First[l]])
		} else if truth, ok := celltext.Truth(given.Arm); ok && levels.Column.Kind() == table.Binary {
			place = int(t.Column.Values()[levels.First[int(truth)]])
		}
		switch k := slices.Index(t.Compared, place); {
		case place == 0 && given.Cost == 0:
		case place == 0:
			return nil, fault.New("--cost names the control, %q", given.Arm).
				Try("give each other arm's cost beyond the control's")
		case k < 0:
			return nil, fault.New("--cost names %q, which is not an arm that is compared", given.Arm).
				Try("%s", fault.Suggest(given.Arm, names))
		case priced[k]:
			return nil, fault.New("--cost names %q twice", given.Arm)
		default:
			arms[k].cost, priced[k] = given.Cost, true
		}
	}
	if k := slices.Index(priced, false); k >= 0 {
		return nil, fault.New("--cost gives the arm %q no cost", names[k]).Try("if it is free, add %s=0", names[k])
	}
	return arms, nil
}

// terms are what turns effects into gains, and limits them.
type terms struct {
	arms     []arm
	minimize bool
	budget   float64 // the largest share to treat
	spend    float64 // the largest mean cost; zero is no limit
}

func (r *Result) terms() terms {
	t := terms{minimize: r.Minimize, budget: float64(r.Budget), spend: float64(r.Spend)}
	for _, a := range r.Arms {
		t.arms = append(t.arms, arm{a.Arm, float64(a.Cost)})
	}
	return t
}

func (t terms) sign() float64 {
	if t.minimize {
		return -1
	}
	return 1
}

// gains returns each arm's effects on a scale where more is better, after its cost.
func (t terms) gains(effects [][]float64) [][]float64 {
	return num.Map(len(effects), func(a int) []float64 {
		return num.Map(len(effects[a]), func(i int) float64 { return t.sign()*effects[a][i] - t.arms[a].cost })
	})
}

func (t terms) cost(action int) float64 {
	if action == 0 {
		return 0
	}
	return t.arms[action-1].cost
}

func (t terms) allowance() allowance {
	if t.spend > 0 {
		return allowance{num.Map(len(t.arms)+1, t.cost), t.spend}
	}
	return allowance{num.Map(len(t.arms)+1, func(action int) float64 { return num.Indicator(action > 0) }), t.budget}
}

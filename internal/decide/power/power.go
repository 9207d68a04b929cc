// Package power plans an experiment: its size, its power, and the smallest effect that it can detect.
package power

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/stat/infer"
)

// Options describe the experiment that is planned.
type Options struct {
	Effect     string    // a number in the outcome's units, or a percentage of its mean; or empty
	Rows       int       // in all arms together; or 0
	Allocation []float64 // the control's share first; nil is two equal arms
	PerDay     float64   // the rows that a day brings; or 0
	Power      float64
	Level      float64
}

// Numbers describe an outcome where there is no past table.
type Numbers struct {
	Mean, SD          float64 // with no SD it is a rate
	ClusterSize, ICC  float64
	VarianceReduction float64
}

// A noise is what a plan needs to know of one outcome.
type noise struct {
	name     string
	baseline float64
	// variance is what a row adds: an arm of n rows is estimated with a variance of variance/n.
	variance float64
	rate     bool    // its variance moves with its mean
	falls    bool    // a fall is what is hoped for
	cluster  float64 // the rows in each, or 0 without clusters
	removed  float64 // the share of the variance that the covariates have already taken away
	// relative says that an effect can be told as a share of the baseline.
	relative bool
	goal     bool
	margin   string // as the study has it, if the outcome is a guardrail
}

func (o Options) shares() []float64 {
	if o.Allocation == nil {
		return []float64{0.5, 0.5}
	}
	total := num.Sum(o.Allocation)
	return num.Map(len(o.Allocation), func(k int) float64 { return o.Allocation[k] / total })
}

// parseEffect reads "0.5" or "2%". The size is NaN if the text is neither.
func parseEffect(text string) (size float64, relative bool) {
	digits, relative := strings.CutSuffix(strings.TrimSpace(text), "%")
	size, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if err != nil || !num.Finite(size) {
		return math.NaN(), relative
	}
	if relative {
		size /= 100
	}
	return size, relative
}

type problems []error

func (p *problems) need(ok bool, format string, args ...any) {
	if !ok {
		*p = append(*p, fault.New(format, args...))
	}
}

func (o Options) validate() error {
	p := problems{decide.CheckLevel(o.Level)}
	size, _ := parseEffect(o.Effect)
	p.need(o.Effect == "" || math.Abs(size) > 0,
		"--effect is %.40q, and must be a number other than 0, or a percentage of the mean such as 2%%", o.Effect)
	p.need(o.Rows >= 0, "--rows is %d, and must be positive", o.Rows)
	p.need(o.PerDay >= 0 && num.Finite(o.PerDay), "--per-day is %v, and must be positive", o.PerDay)
	p.need(o.Power >= 0.5 && o.Power < 1, "--power is %v, and must be at least 0.5 and below 1", o.Power)
	unusable := func(share float64) bool { return !(share >= 1e-6 && share <= 1e6) }
	p.need(o.Allocation == nil || len(o.Allocation) > 1 && !slices.ContainsFunc(o.Allocation, unusable),
		"--allocation needs a positive share for each arm, the control first, as in 0.9,0.1")
	return errors.Join(p...)
}

// FromNumbers plans for an outcome that is described by numbers.
func FromNumbers(n Numbers, o Options) (*Result, error) {
	p, rate := problems{o.validate()}, n.SD == 0
	p.need(o.Effect != "" || o.Rows != 0, "give --effect to get a size, --rows to get an effect, or both for the power")
	p.need(!rate || n.Mean > 0 && n.Mean < 1,
		"--mean is %v, which is not a rate between 0 and 1: write 5%% as 0.05, or for an amount add --sd", n.Mean)
	p.need(rate || n.SD > 1e-50 && n.SD < 1e50 && num.Finite(n.Mean), "--sd must be positive, and --mean a number")
	p.need(n.ClusterSize >= 1 && n.ClusterSize < 1e12, "--cluster-size is %v, and must be at least 1", n.ClusterSize)
	p.need(n.ICC >= 0 && n.ICC <= 1, "--icc is %v, and must lie between 0 and 1", n.ICC)
	p.need(n.VarianceReduction >= 0 && n.VarianceReduction < 1,
		"--variance-reduction is %v, and must be a share from 0 to below 1", n.VarianceReduction)
	if err := errors.Join(p...); err != nil {
		return nil, err
	}
	y := noise{
		name: "the outcome", baseline: n.Mean, variance: n.SD * n.SD,
		rate: rate, relative: n.Mean > 0, removed: n.VarianceReduction, goal: true,
	}
	if rate {
		y.variance = n.Mean * (1 - n.Mean)
	}
	y.variance *= (1 + (n.ClusterSize-1)*n.ICC) * (1 - n.VarianceReduction)
	r := &Result{Report: decide.NewReport(title)}
	if n.ClusterSize > 1 {
		y.cluster = n.ClusterSize
		r.Note("The clusters are taken to be of one size. Unequal ones need more rows, which a past table would show.")
	}
	return r, r.plan([]noise{y}, o)
}

// A test is one outcome's comparison of the smallest arm with the control.
type test struct {
	noise
	control, treated float64 // their shares of the rows
	alpha            float64 // the chance of passing either critical value with no effect
}

func (t test) stdError(rows, effect float64) float64 {
	treated := t.variance
	if t.rate {
		after := t.baseline + effect
		treated *= after * (1 - after) / (t.baseline * (1 - t.baseline))
	}
	return math.Sqrt((t.variance/t.control + treated/t.treated) / rows)
}

// power is the chance that the interval lies on the effect's side of zero. With clusters it is by Student's t, shifted.
func (t test) power(rows, effect float64) float64 {
	clusters := rows / max(1, t.cluster)
	if min(t.control, t.treated)*clusters < 2 {
		return 0
	}
	shift := math.Abs(effect) / t.stdError(rows, effect)
	if t.cluster == 0 {
		return distuv.UnitNormal.CDF(shift - num.Critical(1-t.alpha, 0))
	}
	const normalEnough = 1e5
	df := min(clusters*(t.control+t.treated)-2, normalEnough)
	return distuv.StudentsT{Sigma: 1, Nu: df}.CDF(shift - num.Critical(1-t.alpha, df))
}

// least returns the least x up to most from which on enough holds, or NaN if there is none.
func least(most float64, enough func(x float64) bool) float64 {
	if !enough(most) {
		return math.NaN()
	}
	_, high := num.Bisect(math.Log(most)-100, math.Log(most), 60, func(x float64) bool { return enough(math.Exp(x)) })
	return math.Exp(high)
}

// rows returns the size that has the power.
func (t test) rows(effect, power float64) float64 {
	const most = 1e15
	return math.Ceil(least(most, func(rows float64) bool { return t.power(rows, effect) >= power }))
}

// detectable returns the smallest effect that has the power, in the direction that is hoped for.
func (t test) detectable(rows, power float64) float64 {
	sign, most := 1-2*num.Indicator(t.falls), 1e6*t.stdError(rows, 0)
	if t.rate {
		most = math.Abs(num.Indicator(!t.falls) - t.baseline)
	}
	return sign * least(most, func(size float64) bool { return t.power(rows, sign*size) >= power })
}

// atAnyLook returns the test whose interval is the sequential one at its planned size.
func (t test) atAnyLook() test {
	t.alpha = num.PValue(infer.Look{Share: 1}.Critical(t.alpha), 0)
	return t
}

// Package lstd values a policy from logged transitions, taking the value of a
// state to be linear in its features: least-squares temporal differences
// (Bradtke and Barto, 1996; Boyan, 2002).
package lstd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/features"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/pipeline/result"
)

// Options name a log's columns. Without a target, the logging policy is valued.
type Options struct {
	decide.Steps
	decide.Policies
	Lambda, Level float64
}

// Need says what to load.
func (o Options) Need() decide.Need {
	return decide.Need{Columns: slices.Concat(o.Patterns(), o.Columns())}
}

// A Result is a policy's value, and the function of the state behind it.
type Result struct {
	decide.Report
	Discount     result.Number    `json:"discount"`
	Lambda       result.Number    `json:"lambda"`
	Value        result.Interval  `json:"value"`
	Logging      result.Interval  `json:"logging_value"`
	Gain         *result.Interval `json:"gain,omitempty"` // of a target, over the logging policy
	Coefficients []Coefficient    `json:"coefficients"`
}

// A Coefficient is what a unit of one feature adds to a state's value.
type Coefficient struct {
	Feature string `json:"feature"`
	result.Interval
}

// A system is the equations Aθ = b, with A = Σz(φ − γφ')ᵀ and b = Σzr for the trace z = ρ(γλz + φ).
type system struct {
	*decide.Transitions
	set    features.Set
	lambda float64
	ratios []float64 // nil on policy
}

// walk visits each step of an episode with its trace and φ − γφ'.
func (s system) walk(ctx context.Context, visit func(episode int, z, drop []float64, reward float64)) error {
	width := s.set.Width()
	z, drop, next := make([]float64, width), make([]float64, width), make([]float64, width)
	for e, rows := range s.Episodes {
		if e%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		clear(z)
		for _, i := range rows {
			s.set.Fill(drop, i)
			clear(next)
			if s.Next[i] != decide.Ended {
				s.set.Fill(next, s.Next[i])
			}
			for j := range z {
				z[j] = num.Weight(s.ratios, i) * (s.Discount*s.lambda*z[j] + drop[j])
				drop[j] -= s.Discount * next[j]
			}
			visit(e, z, drop, s.Reward[i])
		}
	}
	return nil
}

// A fit is the solution θ, with Aᵀ and each episode's Σzδ, from which its influence follows.
type fit struct {
	system
	theta, transposed []float64
	scores            [][]float64
}

func (s system) solve(ctx context.Context) (fit, error) {
	width := s.set.Width()
	a, b := make([]float64, width*width), make([]float64, width)
	err := s.walk(ctx, func(_ int, z, drop []float64, reward float64) {
		for j, zj := range z {
			b[j] += zj * reward
			for k, d := range drop {
				a[j*width+k] += zj * d
			}
		}
	})
	if err != nil {
		return fit{}, err
	}
	theta, ok := decide.Solve(a, b)
	if !ok {
		return fit{}, fault.New("the transitions do not determine the states' values").
			Try("lower --discount, use fewer --state columns, " +
				"or value a policy whose actions the log took in every kind of state")
	}
	scores := slices.Collect(slices.Chunk(make([]float64, len(s.Episodes)*width), width))
	f := fit{system: s, theta: theta, scores: scores}
	f.transposed = num.Map(len(a), func(k int) float64 { return a[k%width*width+k/width] })
	return f, s.walk(ctx, func(e int, z, drop []float64, reward float64) {
		surprise := reward - num.Dot(drop, theta)
		for j, zj := range z {
			f.scores[e][j] += zj * surprise
		}
	})
}

// combination estimates cᵀθ. An episode's influence on it is cᵀA⁻¹Σzδ.
func (f fit) combination(c []float64) estimators.Estimate {
	weights, ok := decide.Solve(f.transposed, c)
	if !ok {
		weights = num.Filled(len(c), float64(decide.None()))
	}
	influence := num.Map(len(f.scores), func(e int) float64 { return num.Dot(weights, f.scores[e]) })
	e := estimators.New(num.Dot(c, f.theta), nil, influence)
	e.Basis = estimators.Sandwich
	return e
}

// value estimates the mean value of the episodes' first states.
func (f fit) value() estimators.Estimate {
	mean, x := make([]float64, f.set.Width()), make([]float64, f.set.Width())
	starts := estimators.Mean(num.Map(len(f.Episodes), func(e int) float64 {
		f.set.Fill(x, f.Episodes[e][0])
		for j, v := range x {
			mean[j] += v / float64(len(f.Episodes))
		}
		return num.Dot(x, f.theta)
	}), nil, nil)
	starts.Value = 0 // Only their sampling error is added.
	return f.combination(mean).Plus(starts)
}

// coefficients undoes the features' scaling.
func (f fit) coefficients(level float64) []Coefficient {
	constant := make([]float64, f.set.Width())
	constant[0] = 1
	all := make([]Coefficient, f.set.Width())
	for j, feature := range f.set {
		c := make([]float64, f.set.Width())
		c[j+1], constant[j+1] = 1/feature.Scale, -feature.Centre/feature.Scale
		all[j+1] = Coefficient{feature.Name, decide.Infer(f.combination(c), nil, level).Interval}
	}
	all[0] = Coefficient{"(constant)", decide.Infer(f.combination(constant), nil, level).Interval}
	return all
}

func (o Options) validate() error {
	switch {
	case !(o.Lambda >= 0 && o.Lambda <= 1):
		return fault.New("--lambda is %v, and must lie between 0 and 1", o.Lambda)
	case o.Lambda > 0 && o.Episode == "":
		return fault.New("--lambda needs the order of the steps").Try("add --episode and --step")
	}
	return decide.CheckLevel(o.Level)
}

// Run values the target policy or, if there is none, the logging policy.
func Run(ctx context.Context, log decide.Log, o Options) (*Result, error) {
	t, report, err := log.Transitions("What is the policy worth?", o.Steps, o.Columns()...)
	if err := errors.Join(o.validate(), err); err != nil {
		return nil, err
	}
	r := &Result{Report: report, Discount: result.Number(o.Discount), Lambda: result.Number(o.Lambda)}
	s := system{Transitions: t, lambda: o.Lambda}
	if s.set, err = features.New(t.State, slices.Concat(t.Episodes...), &r.Report); err != nil {
		return nil, err
	}
	if r.Data.RowsUsed <= s.set.Width() {
		transitions := num.Counted(r.Data.RowsUsed, "transition")
		return nil, fault.New("%s cannot support %d features", transitions, s.set.Width()).
			At("%s", log.Name).Try("use fewer --state columns")
	}
	f, err := s.solve(ctx)
	if err != nil {
		return nil, err
	}
	logging := f.value()
	value := logging
	if len(o.Columns()) > 0 {
		weights, err := log.Weigh(o.Action, o.Policies)
		if err != nil {
			return nil, err
		}
		weights.Check(&r.Report, weights.Ratio, "row")
		s.ratios = weights.Ratio
		if f, err = s.solve(ctx); err != nil {
			return nil, err
		}
		value = f.value()
		r.Gain = new(decide.Infer(value.Minus(logging), nil, o.Level).Interval)
	}
	r.Value, r.Logging = decide.Infer(value, nil, o.Level).Interval, decide.Infer(logging, nil, o.Level).Interval
	r.Coefficients = f.coefficients(o.Level)
	r.describe(t, o)
	return r, nil
}

func (r *Result) describe(t *decide.Transitions, o Options) {
	subject, lines := "logging", []decide.Line{{Name: "Logging policy", Interval: r.Logging}}
	if r.Gain != nil {
		subject, lines = "target", append(lines, decide.Line{Name: "Target policy", Interval: r.Value})
	}
	r.Say("The %s policy is worth %s %s, at a discount of %v.",
		subject, infer.Span(r.Value, o.Level), t.Start(), o.Discount)
	if r.Gain != nil {
		r.Say("Its gain over the logging policy is %s.", infer.Span(*r.Gain, o.Level))
	}
	r.Say("This takes a state's value to be linear in its features; the interval does not allow for that being wrong.")
	r.Show("value", "The policy's value",
		decide.IntervalTable("Policy", fmt.Sprintf("The discounted total %s.", t.Start()), lines),
		decide.IntervalPlot("value", "Value of the policy", result.Axis{Label: "Discounted total"}, lines))
	r.Show("coefficients", "What a state is worth", decide.IntervalTable("Feature",
		"A state's value is the constant plus each feature times its coefficient. "+
			"A category's first level has none, and a missing number counts as its column's mean.",
		num.Map(len(r.Coefficients), func(j int) decide.Line {
			return decide.Line{Name: r.Coefficients[j].Feature, Interval: r.Coefficients[j].Interval}
		})))
}

// Package policy learns whom to treat: a shallow tree that maximises the sum of
// doubly robust scores (Athey and Wager, 2021), valued on rows that had no part in choosing it.
package policy

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/attack/check"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/glob"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/prepare"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// Options say what kind of rule to learn.
type Options struct {
	Cost     float64 // of one treatment, in the outcome's units
	Budget   float64 // the largest share to treat
	Minimize bool
	Depth    int
	MinLeaf  int      // zero is 20 rows, or a hundredth of them if that is more
	Holdout  float64  // the share of rows that value the rule
	SplitOn  []string // the covariates that the rule may use; nil is all
}

func (o Options) validate(s spec.Spec) error {
	var problems []error
	need := func(ok bool, problem *fault.Error) {
		if !ok {
			problems = append(problems, problem)
		}
	}
	need(math.Abs(o.Cost) < 1e100, fault.New("--cost is %v, which is not a usable number", o.Cost))
	need(o.Budget > 0 && o.Budget <= 1,
		fault.New("--budget is %v, and must be a share above 0 and at most 1", o.Budget).
			Try("to treat at most 30%% of the rows, give 0.3"))
	need(o.Depth >= 1 && o.Depth <= 4, fault.New("--depth is %d, and must be from 1 to 4", o.Depth))
	need(o.MinLeaf >= 0, fault.New("--min-leaf is %d, and cannot be negative", o.MinLeaf))
	need(o.Holdout >= 0.1 && o.Holdout <= 0.9, fault.New("--holdout is %v, and must be from 0.1 to 0.9", o.Holdout))
	oneOutcome := len(s.Outcome) == 0 || len(s.Outcome) == 1 && !study.HasRatio(s) && !study.HasTimes(s)
	need(oneOutcome, fault.New("a rule needs one outcome, which is not a ratio or a time to an event").In("outcome").
		Try("name it with --outcome"))
	need(!study.HasQuantiles(s), fault.New("a rule raises a mean, and cannot aim at a quantile").In("outcome"))
	need(cmp.Or(s.Estimand, "ate") == "ate",
		fault.New("a rule is for everyone, so the estimand cannot be %s", s.Estimand).In("estimand").
			Try("add --estimand ate"))
	need(design.Of(s).ByRow || study.HasTimes(s),
		fault.New("a rule needs the adjustment or the experiment design, not %s", s.Design).In("design"))
	return errors.Join(problems...)
}

// A problem is a study with each row's scores, on a scale where more is better.
type problem struct {
	Options
	study         study.Study
	x             *table.Table
	assignment    study.Assignment
	seen          *study.Seen
	base, gain    []float64 // the outcome if untreated, and what treating adds to it after the cost
	choose, value []int32   // the rows for each
}

// Run learns a rule from a study of the log, whose derived columns and filter are already in place.
func Run(ctx context.Context, f study.Fitter, log decide.Log, s spec.Spec, o Options) (*Result, error) {
	r := &Result{Cost: result.Number(o.Cost), Budget: result.Number(o.Budget)}
	o.Minimize = o.Minimize || len(s.Outcome) == 1 && slices.Contains(s.Minimize, s.Outcome[0].Name)
	s.Estimators, s.By, s.Bootstrap, s.Crossfit.Repeats = []string{"aiptw"}, nil, 0, 1
	s.Placebo, s.Sensitivity = spec.Placebo{Off: true}, spec.Sensitivity{Off: true}
	if err := errors.Join(o.validate(s), design.Validate(s), check.Validate(s)); err != nil {
		return nil, err
	}
	frame := study.Frame{Table: cmp.Or(log.Unfiltered, log.Table)}
	arrival, err := prepare.Expected(frame.Table, log.Origin, s.Expect)
	if err != nil {
		return nil, err
	}
	bound, err := study.Bind(design.Of(s), study.Input{Frame: frame, Available: log.Available(), Keep: log.Origin}, s)
	if err == nil {
		err = check.ValidateBound(bound)
	}
	if err != nil {
		return nil, err
	}
	p := problem{Options: o, study: bound}
	if err := p.divide(); err != nil { // This only checks; trimming may yet change the rows.
		return nil, err
	}
	found, err := study.Analyse(ctx, f, bound)
	if err != nil {
		return nil, err
	}
	p.study = found.Study
	if err := p.divide(); err != nil {
		return nil, err
	}
	p.score(found.Outcomes[0])
	r.Report = log.Report(cmp.Or(s.Title, "Whom should we treat?"), p.study.X)
	if err := r.inherit(ctx, study.Case{Fitter: f, Findings: found, Arrival: arrival}); err != nil {
		return nil, err
	}
	if err := r.learn(ctx, p); err != nil {
		return nil, err
	}
	r.remember(log, s)
	r.describe(p)
	return r, nil
}

// inherit takes over the study's account of its rows and models, and the verdicts of its checks.
func (r *Result) inherit(ctx context.Context, in study.Case) error {
	r.Data.Dropped, r.Data.RowsUsed = append([]result.Dropped{}, in.Study.Dropped...), in.Study.Len()
	r.Notes, r.Nuisance = append(r.Notes, slices.Concat(in.Study.Notes, in.Notes)...), append(r.Nuisance, in.Fits...)
	var checked result.Result
	err := check.Run(ctx, in, &checked)
	for _, c := range checked.Checks {
		c.Section = ""
		if c.Status != result.Skipped {
			r.Checks = append(r.Checks, c)
		}
	}
	for _, assumption := range in.Describe().Assumptions {
		r.assumptions = append(r.assumptions, result.Block{Text: assumption})
	}
	return err
}

// divide picks the rule's columns, and holds out rows or clusters at random, arm by arm.
func (p *problem) divide() (err error) {
	const parts, fewest = 20, 40
	s := p.study
	if len(s.Treatment.Compared) != 1 {
		return fault.New("a rule chooses between two arms, but %q has %d",
			s.Spec.Treatment, len(s.Treatment.Arms)).In("treatment").
			Try("name the two with --treated and --control")
	}
	columns := s.X
	if p.SplitOn != nil {
		for _, pattern := range p.SplitOn {
			if len(glob.Match(pattern, decide.Names(columns))) == 0 {
				return fault.New("--split-on names %q, which is not among the covariates", pattern).
					Try("%s", fault.Suggest(pattern, decide.Names(columns)))
			}
		}
		columns = slices.DeleteFunc(slices.Clone(columns), func(c *table.Column) bool {
			return !decide.Takes(p.SplitOn, c.Name())
		})
	}
	if len(columns) == 0 {
		return fault.New("a rule needs covariates to tell rows apart").In("covariates").
			Try("name them with --covariates")
	}
	if p.x, err = table.New(columns...); err != nil {
		return err
	}
	// Parts are dealt in turn, so every few in a row hold their share of those held out.
	part := nuisance.NewFolds(parts, s.Strata, s.Clusters, uint64(s.Seed().For("holdout"))).Of
	heldOut := func(i int) bool { return int(float64(part[i]+1)*p.Holdout) > int(float64(part[i])*p.Holdout) }
	p.value, p.choose = num.Where(s.Len(), heldOut), num.Where(s.Len(), func(i int) bool { return !heldOut(i) })
	if min(len(p.value), len(p.choose)) < fewest/2 || s.Len() < fewest {
		return fault.New("%s leave %d to choose a rule and %d to value it, and each needs %d",
			num.Counted(s.Len(), "row"), len(p.choose), len(p.value), fewest/2).
			Try("gather more data, or bring --holdout nearer to 0.5")
	}
	return nil
}

func (p *problem) score(fit study.OutcomeFit) {
	p.assignment, p.seen = fit.Assignment, fit.Seen
	p.base, p.gain = make([]float64, len(fit.Y)), make([]float64, len(fit.Y))
	for i := range fit.Y {
		var treated float64
		p.base[i], treated = fit.Scores(i)
		p.gain[i] = p.sign()*(treated-p.base[i]) - p.Cost
	}
}

func (o Options) sign() float64 {
	if o.Minimize {
		return -1
	}
	return 1
}

// learn finds the rule on the rows that choose it.
func (r *Result) learn(ctx context.Context, p problem) error {
	w := p.study.Weights.Values()
	d := data{x: p.x.Columns(), budget: p.Budget, minLeaf: float64(cmp.Or(p.MinLeaf, max(20, len(p.choose)/100)))}
	d.cells = num.Map(len(p.gain), func(i int) cell { return cell{1, num.Weight(w, i), num.Weight(w, i) * p.gain[i]} })
	depth, prune, err := p.crossValidate(ctx, d)
	if err != nil {
		return err
	}
	s := d.newSearch(p.choose)
	if depth < p.Depth {
		r.Note("Trees deeper than %d did no better in cross-validation within the rows that chose the rule, "+
			"so it stops there.", depth)
	}
	if s.screened {
		r.Note("The search kept the %d ways of cutting a covariate along which the gain varies most. "+
			"Choose the columns yourself with --split-on.", mostViews)
	}
	if r.Rule, err = s.best(ctx, depth); err == nil && prune {
		r.Rule = s.prune(r.Rule, p.x, s.rows)
	}
	return err
}

// crossValidate returns the depth that gains the most, and whether pruning loses nothing there.
func (p problem) crossValidate(ctx context.Context, d data) (depth int, prune bool, err error) {
	const folds = 4
	type tally struct{ whole, pruned float64 }
	tallies := make([]tally, p.Depth+1)
	strata := num.Take(p.study.Strata, p.choose)
	clusters := num.Take(p.study.Clusters, p.choose)
	fold := nuisance.NewFolds(folds, strata, clusters, uint64(p.study.Seed().For("depth"))).Of
	for f := range int32(folds) {
		s := d.newSearch(num.Take(p.choose, num.Where(len(fold), func(k int) bool { return fold[k] != f })))
		for depth := 0; depth <= p.Depth && len(s.rows) > 0; depth++ {
			whole, err := s.best(ctx, depth)
			if err != nil {
				return 0, false, err
			}
			pruned, t := s.prune(whole, p.x, s.rows), &tallies[depth]
			for _, i := range num.Take(p.choose, num.Where(len(fold), func(k int) bool { return fold[k] == f })) {
				t.whole += d.cells[i].gain * whole.find(p.x, int(i)).treats()
				t.pruned += d.cells[i].gain * pruned.find(p.x, int(i)).treats()
			}
		}
	}
	gains := num.Map(len(tallies), func(depth int) float64 {
		return max(tallies[depth].whole, tallies[depth].pruned)
	})
	depth = slices.Index(gains, slices.Max(gains))
	return depth, tallies[depth].pruned >= tallies[depth].whole, nil
}

// mean estimates the mean of f over some of the rows.
func (p problem) mean(rows []int32, f func(i int) float64) estimators.Estimate {
	return estimators.Mean(num.Map(len(p.gain), f), p.study.Weights.Values(), rows)
}

// weights returns each row's inverse chance of its own arm and of being observed, times its sampling weight.
func (p problem) weights() []float64 {
	g := p.assignment
	g.Estimand = estimators.ATE
	fit := study.OutcomeFit{Assignment: g, Y: p.study.Outcomes[0].Y.Values(), Seen: p.seen}
	return fit.Weights(p.study.Weights.Values())
}

// valueInterval is for the value of a policy, which rests on the rows that were treated as it would treat them.
func (p problem) valueInterval(e estimators.Estimate, treats func(i int) float64) result.Interval {
	sides := p.study.Outcomes[0].Sides(nil, p.weights())
	for i, arm := range p.assignment.A {
		sides.Weight[i] *= num.Indicator(arm == treats(i))
	}
	if p.Cost != 0 {
		sides.Share = 1 // The value may then leave the outcome's range.
	}
	return decide.InferFrom(e, sides, p.study.Clusters, p.study.Spec.Level).Interval
}

// gainInterval is for a gain over some rows, which rests on those that one policy treats more than the other does.
func (p problem) gainInterval(e estimators.Estimate, rows []int32, more func(i int) float64) result.Interval {
	sides := infer.Contrast(p.study.Outcomes[0].Y.Values(), p.weights(), func(i int) float64 {
		return p.sign() * more(i) * (2*p.assignment.A[i] - 1) * num.Indicator(p.assignment.A[i] >= 0)
	})
	sides.Share = p.mean(rows, func(i int) float64 { return math.Abs(more(i)) }).Value
	return decide.InferFrom(e, sides, p.study.Clusters, p.study.Spec.Level).Interval
}

// Package policy learns whom to treat, and with which arm: as a shallow tree, and as a ranking by predicted effect.
// Both are valued by doubly robust scores (Athey and Wager, 2021), on rows that had no part in choosing them.
package policy

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/attack/check"
	"github.com/causal/causal/internal/attack/hetero"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/glob"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/prepare"
	"github.com/causal/causal/internal/input/recipe"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// Options say what kind of rule to learn.
type Options struct {
	Costs    Costs
	Spend    float64 // the largest mean cost for a row; zero is no limit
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
	costs := o.Costs.all()
	for _, cost := range costs {
		need(math.Abs(cost) < 1e100, fault.New("--cost is %v, which is not a usable number", cost))
	}
	need(o.Costs.All == 0 || o.Costs.ByArm == nil, fault.New("--cost gives both one number and each arm's").
		Try("give one or the other"))
	need(o.Spend >= 0 && o.Spend < 1e100, fault.New("--spend is %v, and must be an amount above 0", o.Spend))
	need(o.Spend == 0 || o.Budget == 1, fault.New("--budget and --spend are two budgets").
		Try("limit either the share of rows or the mean cost"))
	need(o.Spend == 0 || slices.Min(costs) >= 0 && slices.Max(costs) > 0,
		fault.New("--spend needs costs, of which none is negative").Try("add --cost, as in --cost email=0.5,call=4"))
	need(o.Budget > 0 && o.Budget <= 1,
		fault.New("--budget is %v, and must be a share above 0 and at most 1", o.Budget).
			Try("to treat at most 30%% of the rows, give 0.3; for a budget in the units of --cost, use --spend"))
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
	terms
	study         study.Study
	x             *table.Table
	choose, value []int32 // the rows for each

	base    []float64   // the outcome if untreated
	gain    [][]float64 // what each arm adds to it, after its cost
	taken   []int       // each row's own action
	inverse []float64   // its inverse chance of that and of being observed, times its sampling weight

	predicted [][]float64 // each arm's gain, as the choosing rows predict it
	evidence  float64     // that those differ between rows
}

// Run learns a rule from a study of the log, whose derived columns and filter are already in place.
func Run(ctx context.Context, f study.Fitter, log decide.Log, s spec.Spec, o Options) (*Result, error) {
	r := &Result{Budget: result.Number(o.Budget), Spend: result.Number(o.Spend)}
	o.Minimize = o.Minimize || len(s.Outcome) == 1 && slices.Contains(s.Minimize, s.Outcome[0].Name)
	unused := unusedKeys(s)
	s.Estimators, s.By, s.Bootstrap, s.Crossfit.Repeats = []string{"aiptw"}, nil, 0, 1
	s.Placebo, s.Sensitivity = spec.Placebo{Off: true}, spec.Sensitivity{Off: true}
	if err := errors.Join(o.validate(s), design.Validate(s), check.Validate(s)); err != nil {
		return nil, err
	}
	s = study.WithAutoCap(s, log.Len(), len(log.Names()))
	f = study.Cap(f, study.TrainRows(s))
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
	p := problem{Options: o, terms: terms{minimize: o.Minimize, budget: o.Budget, spend: o.Spend}, study: bound}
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
	p.score(found.Outcomes)
	r.Report = log.Report(cmp.Or(s.Title, "Whom should we treat?"), p.study.X)
	for _, key := range unused {
		r.Note("The study's `%s` is not applied to a rule.", key)
	}
	if err := r.inherit(ctx, study.Case{Fitter: f, Findings: found, Arrival: arrival, Unshown: true}); err != nil {
		return nil, err
	}
	if err := r.predict(ctx, f, &p, found.Analysis, log, s); err != nil {
		return nil, err
	}
	if err := r.learn(ctx, p); err != nil {
		return nil, err
	}
	r.remember(log, s)
	r.describe(p)
	return r, nil
}

// unusedKeys lists what a study asks for that a rule has no use for.
func unusedKeys(s spec.Spec) []string {
	unused := []string{"labels", "digits", "variants", "sequential", "by", "bootstrap", "matching", "heterogeneity"}
	keys := slices.DeleteFunc(studyfile.Keys(s), func(key string) bool { return !slices.Contains(unused, key) })
	if s.Crossfit.Repeats > 1 {
		keys = append(keys, "crossfit.repeats")
	}
	return keys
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
	if arms := len(s.Treatment.Compared); arms == 0 || arms > mostArms {
		return fault.New("a rule chooses among a control and 1 to %d other arms, but %q has %d",
			mostArms, s.Spec.Treatment, arms).In("treatment").
			Try("name two with --treated and --control, or keep a few with --where")
	}
	if p.arms, err = p.Costs.armsOf(s); err != nil {
		return err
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

// score takes each row's doubly robust scores from the fits of the arms.
func (p *problem) score(fits []study.OutcomeFit) {
	n := p.study.Len()
	p.base, p.inverse, p.taken = make([]float64, n), make([]float64, n), slices.Repeat([]int{-1}, n)
	p.gain = p.gains(num.Map(len(fits), func(a int) []float64 {
		fit := fits[a]
		fit.Assignment.Estimand = estimators.ATE
		inverse := fit.Weights(p.study.Weights.Values())
		return num.Map(n, func(i int) float64 {
			control, treated := fit.Scores(i)
			if a == 0 {
				p.base[i] = control
			}
			if own := fit.Assignment.A[i]; own >= 0 && p.taken[i] < 0 {
				p.taken[i], p.inverse[i] = int(own)*(a+1), inverse[i]
			}
			return treated - control
		})
	}))
}

// predict learns each arm's effect from the choosing rows, and keeps the model for new tables.
func (r *Result) predict(
	ctx context.Context, f study.Fitter, p *problem, a study.Analysis, log decide.Log, s spec.Spec,
) error {
	read, prepared := log.Read, cmp.Or(log.Unfiltered, log.Table)
	read.Table = cmp.Or(read.Table, prepared)
	made, err := recipe.New(ctx, s, read, prepared, p.x.Columns())
	if err != nil {
		return err
	}
	apart, err := hetero.LearnApart(ctx, f, a, p.choose, made, p.x.Columns())
	if err != nil {
		return err
	}
	p.predicted, p.evidence = p.gains(apart.Effects), apart.Evidence
	var notes []string
	r.Effects, notes = apart.Model.Encode()
	r.Notes = slices.Concat(r.Notes, apart.Notes, notes)
	return nil
}

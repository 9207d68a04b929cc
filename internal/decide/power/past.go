package power

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/internal/study/switchback"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// coin names the arms that a past table is dealt into.
const coin = "(arm)"

// Rehearsal returns a study as it is run on a past table: an experiment of two equal arms, with only its estimates.
func Rehearsal(s spec.Spec) spec.Spec {
	s.Design, s.Treatment, s.Treated, s.Control, s.Allocation = "experiment", coin, "", "", nil
	s.By, s.Bootstrap, s.Crossfit.Repeats, s.Heterogeneity, s.Variants = nil, 0, 1, spec.Heterogeneity{}, nil
	s.Placebo, s.Sensitivity, s.Graph = spec.Placebo{Off: true}, spec.Sensitivity{Off: true}, ""
	s.Sequential = nil
	s.Learners.Treatment = s.Learners.Outcome // The arms' chances are known.
	return s
}

// Read loads the past table of a study, which need not have its treatment.
func Read(ctx context.Context, src decide.Source) (decide.Log, error) {
	s := src.Spec
	if s.Design != "" && s.Design != "experiment" {
		return decide.Log{}, fault.New("a plan is for an experiment, and this study's design is %s", s.Design).
			In("design").Try("set `design: experiment`")
	}
	s = Rehearsal(s)
	d, work := design.Of(s), decide.Work{Learners: []spec.Learner{s.Learners.Outcome}, Vectors: 7}
	s.Treatment = ""
	choose := func(available []string) ([]string, error) {
		return d.Select(s, available), nil
	}
	data, err := src.Load(ctx, work, d.Named(s), choose)
	if err != nil {
		return decide.Log{}, err
	}
	return src.Prepare(ctx, work, data)
}

// FromPast plans for a study's outcomes. It deals the past table into two arms at random, as the experiment
// would, and runs the study on that, so the noise counts whatever the study does about clusters, ratios and covariates.
func FromPast(ctx context.Context, f study.Fitter, log decide.Log, s spec.Spec, o Options) (*Result, error) {
	if o.Allocation == nil {
		o.Allocation = allocationOf(s)
	}
	past := s.Treatment
	s = Rehearsal(s)
	if err := errors.Join(o.validate(), design.Validate(s)); err != nil {
		return nil, err
	}
	const manyUnits, dealsOfFew = 2000, 5
	var all []noise
	var found study.Findings

	for deal, deals := 0, 1; deal < deals; deal++ {
		var err error
		if found, err = rehearse(ctx, f, log, s, past, deal); err != nil {
			return nil, err
		}
		if found.Study.CountIndependent(num.Every(found.Study.Len())) < manyUnits {
			deals = dealsOfFew
		}
		dealt, err := noisesOf(found)
		if err != nil {
			return nil, err
		}
		if deal == 0 {
			all = dealt
		}
		for k, y := range dealt { // These are running means.
			all[k].variance += (y.variance - all[k].variance) / float64(deal+1)
			all[k].removed += (y.removed - all[k].removed) / float64(deal+1)
		}
	}
	used := found.Study
	r := &Result{Report: log.Report(title, used.X)}
	r.Data.Dropped, r.Data.RowsUsed = append([]result.Dropped{}, used.Dropped...), used.Len()
	r.Notes = append(r.Notes, used.Notes...)
	r.judgePast(used)
	if used.Len() < r.Data.RowsRead {
		r.Note("Sizes count only the rows that the study keeps, which are %s of this table's. So must --per-day.",
			num.Percent(float64(used.Len())/float64(r.Data.RowsRead)))
	}
	if o.Rows == 0 && o.Effect == "" {
		o.Rows = used.Len()
	}
	return r, r.plan(all, o)
}

// allocationOf returns a study's planned shares with the control's first, or nil.
func allocationOf(s spec.Spec) (shares []float64) {
	for _, share := range s.Allocation {
		shares = append(shares, share.Share)
		if share.Arm == cmp.Or(s.Control, "control") {
			shares[0], shares[len(shares)-1] = share.Share, shares[0]
		}
	}
	if len(shares) == 1 {
		return []float64{1 - shares[0], shares[0]}
	}
	return shares
}

func rehearse(ctx context.Context, f study.Fitter, log decide.Log, s spec.Spec, past string, deal int) (
	study.Findings, error,
) {
	whole := cmp.Or(log.Unfiltered, log.Table)
	units := absorb.Factor{Of: num.Every(whole.Len()), Levels: whole.Len()}
	turns := s.Switchback
	if whole.Column(turns.Period) != nil && (turns.Unit == "" || whole.Column(turns.Unit) != nil) {
		units = switchback.Turns(whole, s)
	} else if whole.Column(s.Cluster) != nil {
		units = absorb.FactorOf(whole.Column(s.Cluster))
	}
	// Only the units that the filter keeps are dealt, so that the arms have as many of them.
	order := slices.Compact(slices.Sorted(slices.Values(num.Take(units.Of, log.Origin))))
	random := num.Seed(*cmp.Or(s.Crossfit.Seed, new(1))).For("deal").At(deal).Rand()
	random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	arm := make([]float64, units.Levels)
	for place, unit := range order {
		arm[unit] = float64(place % 2)
	}
	t, err := table.New(append(slices.Clone(whole.Columns()), table.Numbers(coin, num.Take(arm, units.Of)))...)
	if err != nil {
		return study.Findings{}, err
	}
	// No glob may take the table's own treatment, if it has one.
	available := slices.DeleteFunc(slices.Clone(log.Available()), func(name string) bool { return name == past })
	d := design.Of(s)
	in := study.Input{Frame: study.Frame{Table: t}, Available: append(available, coin), Keep: log.Origin}
	s = study.WithAutoCap(s, log.Len(), len(log.Names()))
	bound, err := study.Bind(d, in, s)
	if err != nil {
		return study.Findings{}, err
	}
	return study.Analyse(ctx, study.Cap(f, study.TrainRows(s)), bound)
}

// noisesOf reads each headline's noise. The arms' shares of the rows differ from a half only by the luck of the deal.
func noisesOf(found study.Findings) (all []noise, err error) {
	s := found.Study
	rows := float64(s.Len())
	for _, e := range found.Estimates {
		goal, margin := purposeOf(s.Spec, e.Outcome)
		if !interpret.IsHeadline(e) || !goal && margin == "" {
			continue
		}
		if !(varianceOf(e, s.Spec.Level) > 0) {
			return nil, fault.New("the past table shows no noise in %s that a plan could rest on", study.Subject(e)).
				In("outcome").Try("give more rows, or a quantile that is neither extreme nor among many equal values")
		}
		y := noise{
			name: study.Subject(e), variance: varianceOf(e, s.Spec.Level) * rows / 4, relative: e.Relative != nil,
			falls: slices.Contains(s.Spec.Minimize, e.Outcome), baseline: math.NaN(), goal: goal, margin: margin,
		}
		if control := cmp.Or(e.MeanControl, e.QuantileControl); control != nil {
			y.baseline = float64(*control + e.Estimate/2)
		}
		c := s.Table.Column(e.Outcome)
		y.rate = e.Estimand == interpret.RiskDifference ||
			c != nil && c.Kind() == table.Binary && !study.HasTimes(s.Spec)
		y.rate = y.rate && y.baseline > 0 && y.baseline < 1
		y.relative = (y.relative || y.rate) && !s.MayBeLog(e.Outcome)
		if s.Clusters != nil {
			y.cluster = rows / float64(s.CountIndependent(num.Every(s.Len())))
		}
		for _, plain := range found.Estimates {
			same := plain.Outcome == e.Outcome && plain.Estimand == e.Estimand && maps.Equal(plain.By, e.By)
			if same && plain.Estimator == arms.Difference && varianceOf(plain, s.Spec.Level) > 0 {
				y.removed = 1 - varianceOf(e, s.Spec.Level)/varianceOf(plain, s.Spec.Level)
			}
		}
		all = append(all, y)
	}
	return all, nil
}

// purposeOf says whether the scorecard takes an outcome as a goal, and gives its margin if it is a guardrail.
func purposeOf(s spec.Spec, outcome string) (goal bool, margin string) {
	for _, g := range s.Guardrails {
		if g.Outcome == outcome {
			margin = g.Margin
		}
	}
	return slices.Contains(s.Goals, outcome) || s.Goals == nil && margin == "", margin
}

// varianceOf returns an estimate's variance. A quantile's interval is no multiple of its standard error, and decides.
func varianceOf(e result.Estimate, level float64) float64 {
	if interpret.IsQuantile(e) {
		return math.Pow(float64(e.CIHigh-e.CILow)/(2*num.Critical(level, 0)), 2)
	}
	return float64(e.Variance)
}

// judgePast warns of a table too small to show how much noise there is.
func (r *Result) judgePast(s study.Study) {
	const enough = 100
	count, advice := s.CountIndependent(num.Every(s.Len())), ""
	if count < enough {
		advice = "So few show the noise only roughly, and the size may be off by a third or more. Give a longer past."
	}
	r.Check("past", float64(count), enough,
		fmt.Sprintf("The noise was measured on %s.", num.Counted(count, s.IndependentNoun())), advice)
	if study.HasQuantiles(s.Spec) {
		r.Note("A quantile's plan is rough where values are whole numbers, since it then moves only in whole steps.")
	}
	if s.Clusters != nil {
		r.Note("More rows are taken to be more clusters like these. If a longer test sees the same ones for " +
			"longer, it gains less, so give a past table that spans as long as the test.")
	}
}

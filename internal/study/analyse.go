package study

import (
	"context"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/pipeline/result"
)

// Findings are a study's estimates over all its splits, with the evidence from the first.
type Findings struct {
	Analysis
	// Estimates match the Analysis's Effects, one for one.
	Estimates []result.Estimate
	// Intervals are the same, with their degrees of freedom.
	Intervals []estimators.Interval
	// Splits holds each split's [Analysis.Evidence].
	Splits []any
	// Result is where the design's Finish puts its own fields of the results. The pipeline fills in the rest.
	// Any estimates there follow the others, and no check sees them.
	Result result.Result
	// Wild is nil unless wild values were searched for, and found.
	Wild *Wild
	// Moves match the Effects, where the bias of a cap on the training rows was measured.
	Moves []Move
	// Model is the file of any row effects' model, once the pipeline has added it.
	Model []byte
	// Doubts hold each effect's Doubt, in the standard errors of chance alone.
	Doubts []float64

	methods  []*infer.Thin // of the Intervals
	readings []reading
}

// A summary is an Effect reduced to numbers.
type summary struct {
	effect   estimators.Interval // the usual one, until Analyse applies the method
	method   *infer.Thin
	treated  float64
	doubt    float64
	baseline infer.Baseline
}

func summarise(a Analysis) []summary {
	return num.Map(len(a.Effects), func(k int) summary {
		e := a.Effects[k]
		s := summary{e.Interval, e.Method, math.NaN(), e.Doubt, e.baseline}
		if e.Method != nil {
			s.effect = e.usual
		}
		if e.Treated != nil {
			s.treated = e.Treated.Value
		}
		return s
	})
}

// Analyse runs the design on every split of a bound study, pools the splits,
// and adds the bootstrap and the simultaneous bands.
func Analyse(ctx context.Context, f Fitter, s Study) (Findings, error) {
	return AnalyseWarily(ctx, f, s, nil)
}

// AnalyseWarily is [Analyse] with intervals that allow for the wild values that search finds.
func AnalyseWarily(ctx context.Context, f Fitter, s Study, search WildSearch) (Findings, error) {
	found, splits, err := runSplits(ctx, f, s)
	if err != nil {
		return Findings{}, err
	}
	pooled := num.Map(len(found.Effects), func(k int) summary { return pool(splits, k, s.Spec.Level) })
	if s.Spec.Bootstrap > 0 {
		if err := found.bootstrap(ctx, f, pooled); err != nil {
			return Findings{}, err
		}
	}
	if err := found.measureCap(ctx, f, s, pooled); err != nil {
		return Findings{}, err
	}
	found.allowForDoubt(pooled)
	if search != nil {
		if found.Wild, err = search(ctx, f, found.Study); err != nil {
			return Findings{}, err
		}
	}
	scales, noise := map[string]scale{}, map[string]float64{}
	for _, o := range s.Outcomes {
		scales[o.Name], noise[o.Name] = s.scaleOf(o.Name), s.rounding(o)
		if scales[o.Name].doubt {
			found.noteDoubt(o.Name)
		}
	}
	for k, p := range pooled {
		outcome := found.Effects[k].Outcome
		p.effect = p.method.Interval(p.effect, s.Spec.Level)
		widened := found.widen(k, &p)
		found.dropRounding(&p, noise[outcome])
		e := found.report(found.Effects[k], p)
		if widened {
			e.VarianceMethod = string(estimators.Approximate)
		}
		r := reading{scale: scales[outcome]}
		r.Reading = infer.Reading{Effect: p.effect, Method: p.method, Baseline: p.baseline, Level: s.Spec.Level}
		r.Skewness = found.Effects[k].skewness
		r.scale.risk = found.Effects[k].Treated != nil && (found.Effects[k].Risk || r.scale.risk)
		found.readings = append(found.readings, r)
		risks, relative := r.restate()
		e.Risks = risks
		if relative != nil {
			e.Relative = new(infer.Reported(*relative))
		}
		if len(splits) > 1 {
			e.Repeats = num.Map(len(splits), func(r int) result.Number {
				return result.Number(splits[r][k].effect.Estimate)
			})
		}
		found.Estimates = append(found.Estimates, e)
		found.Intervals, found.methods = append(found.Intervals, p.effect), append(found.methods, p.method)
	}
	found.noteThin()
	found.addSequential()
	found.drawQuantiles()
	found.addBands()
	found.testGroups()
	if note := s.Blindness(); note != "" {
		found.Note("%s", note)
	}
	if s.Design.Finish != nil {
		s.Design.Finish(&found)
	}
	return found, nil
}

// runSplits returns the first split's analysis, and every split's effects as numbers.
func runSplits(ctx context.Context, f Fitter, s Study) (Findings, [][]summary, error) {
	splits := make([][]summary, s.Spec.Crossfit.Repeats)
	found := Findings{Splits: make([]any, len(splits))}
	err := num.Each(ctx, len(splits), s.Breadth(ctx), func(ctx context.Context, repeat int) (err error) {
		split := s
		if repeat > 0 {
			if split, err = s.Split(repeat); err != nil {
				return err
			}
			split.Rerun = true
		}
		a, err := split.Run(ctx, f)
		if repeat == 0 {
			found.Analysis = a
		}
		splits[repeat], found.Splits[repeat] = summarise(a), a.Evidence
		return err
	})
	if err == nil && slices.ContainsFunc(splits, func(split []summary) bool { return len(split) != len(splits[0]) }) {
		err = fault.New("the splits do not yield the same groups, so they cannot be pooled").In("crossfit.repeats").
			Try("use one repeat, or remove `trim` or the smallest `by` groups")
	}
	return found, splits, err
}

// Breadth returns how many altered studies to have under way at once.
func (s Study) Breadth(ctx context.Context) int {
	return RerunsAtOnce(num.Width(ctx), s.Len()*max(1, s.Design.Memory(s.Spec).Steps))
}

// RerunsAtOnce lowers a number of concurrent reruns to suit the data. Each holds
// several vectors as long as the data, and a large one's fits keep several threads busy.
func RerunsAtOnce(most, rows int) int {
	const rowsForEach, rowsAtOnce = 500_000, 4_000_000
	return max(1, min(most, min(most*rowsForEach, rowsAtOnce)/max(rows, 1)))
}

func pool(splits [][]summary, k int, level float64) summary {
	n := len(splits)
	if n == 1 {
		return splits[0][k]
	}
	median := func(of func(summary) float64) float64 {
		return num.Median(num.Map(n, func(r int) float64 { return of(splits[r][k]) }))
	}
	effects := num.Map(n, func(r int) estimators.Interval { return splits[r][k].effect })
	p := summary{effect: infer.Pool(effects, level), treated: median(func(s summary) float64 { return s.treated })}
	p.doubt = median(func(s summary) float64 { return s.doubt })
	if num.Finite(p.effect.Variance) {
		methods := num.Map(n, func(r int) *infer.Thin { return splits[r][k].method })
		p.method = infer.PoolThin(methods, effects, p.effect.Estimate)
	}
	p.baseline = infer.Baseline{
		Mean:       median(func(s summary) float64 { return s.baseline.Mean }),
		Variance:   median(func(s summary) float64 { return s.baseline.Variance }),
		Covariance: median(func(s summary) float64 { return s.baseline.Covariance }),
	}
	return p
}

func (found *Findings) report(e Effect, p summary) result.Estimate {
	estimator, _ := found.Study.Design.Estimator(e.Estimator)
	r := result.Estimate{
		Outcome: e.Outcome, Estimand: e.Estimand, Estimator: e.Estimator, Primary: found.IsPrimary(e),
		By: e.By, Family: e.Family, N: e.N, Gloss: estimator.Gloss, Detail: e.Detail,
		Aside: e.Aside, EffectName: e.EffectName, EffectOf: e.EffectOf, Compares: e.Compares,
		Interval: infer.Reported(p.effect), PValue: result.Number(p.effect.PValue),
		Variance: result.Number(p.effect.Variance), VarianceMethod: string(e.Basis),
	}
	if found.Study.Spec.Bootstrap > 0 {
		r.VarianceMethod = "bootstrap"
	}
	if p.method != nil {
		r.VarianceMethod = p.method.Method
	}
	if e.Treated != nil {
		r.MeanTreated, r.MeanControl = new(result.Number(p.treated)), new(result.Number(p.baseline.Mean))
	}
	if interpret.IsQuantile(r) {
		asQuantile(&r)
	}
	return r
}

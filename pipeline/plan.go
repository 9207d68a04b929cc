package pipeline

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// An Outline is what running a study would do.
type Outline struct {
	Data   result.Data    `json:"data"`
	Models []PlannedModel `json:"models"`
	// Fits counts the distinct fits, one for each fold, arm and member of a
	// model. It is approximate where a fit depends on an earlier one's answer,
	// as after trimming or in the refits of auto.
	Fits  int      `json:"fits"`
	Notes []string `json:"notes"`
	// Warnings say which work will be slow, and what to do instead.
	Warnings []string `json:"warnings"`
	// PeakMemory predicts the most bytes that the run will hold, and MemoryLimit is how many it may; 0 is no limit.
	PeakMemory  int64 `json:"peak_memory"`
	MemoryLimit int64 `json:"memory_limit"`
	// Study is the study as YAML, with every default filled in.
	Study string `json:"study"`
}

// A PlannedModel is a regression that one stage cross-fits, perhaps several times with small changes.
type PlannedModel struct {
	Stage   string `json:"stage"`
	Model   string `json:"model"`
	Learner string `json:"learner"`
	Folds   int    `json:"folds"`
	Times   int    `json:"times"`
}

// Plan checks a study against its data and lists its fits, without fitting.
// It takes the same walk as [Run], and answers each fit with a mean.
func Plan(ctx context.Context, s spec.Spec, o Options) (*Outline, error) {
	ctx = num.WithThreads(ctx, o.Threads)
	b, err := bind(ctx, s, o)
	if err != nil {
		return nil, err
	}
	p, err := b.tally(study.WhilePlanning(ctx), o)
	if err != nil {
		return nil, err
	}
	outline := &Outline{
		Fits:     p.fits,
		Warnings: listed(b.study.Slow()),
		Data:     b.describe(b.study),
		Models:   p.models(),
		Notes:    listed(b.notes, b.study.Notes),
		Study:    string(studyfile.Marshal(b.study.Spec)),
	}
	outline.PeakMemory, outline.MemoryLimit = int64(b.memory.Peak()), int64(o.memoryLimit())
	return outline, nil
}

// tally counts the study's fits. Where it asks for many resamples, repeats or permutations,
// a few are walked, and the rest are counted from what one more adds.
func (b bound) tally(ctx context.Context, o Options) (*planner, error) {
	const few, quickRows = 2, 200_000
	s := &b.study.Spec
	reruns := []*int{&s.Bootstrap, &s.Crossfit.Repeats}
	if s.Placebo.Permutations != nil {
		s.Placebo.Permutations = new(*s.Placebo.Permutations)
		reruns = append(reruns, s.Placebo.Permutations)
	}
	rest := make([]int, len(reruns))
	for k, count := range reruns {
		if *count > 3*few && *count*b.study.Len() > quickRows {
			*count, rest[k] = few, *count-few
		}
	}
	base, err := b.walk(ctx, o)
	if err != nil {
		return nil, err
	}
	all := &planner{stages: base.stages, fits: base.fits, times: maps.Clone(base.times)}
	for k, count := range reruns {
		if rest[k] == 0 {
			continue
		}
		*count++
		more, err := b.walk(ctx, o)
		if err != nil {
			return nil, err
		}
		*count--
		all.fits += rest[k] * (more.fits - base.fits)
		for m, times := range more.times {
			all.times[m] += rest[k] * (times - base.times[m])
		}
	}
	return all, nil
}

func (b bound) walk(ctx context.Context, o Options) (*planner, error) {
	p := &planner{engine: nuisance.NewEngine(nuisance.Options{DryRun: true}), times: map[PlannedModel]int{}}
	o.Stage = func(name string) { p.stages = append(p.stages, name) }
	_, _, err := b.analyse(ctx, p, o)
	p.fits, _ = p.engine.Fits()
	return p, err
}

// A planner is a fitter that tallies what it is asked for.
type planner struct {
	engine *nuisance.Engine
	stages []string // so far; the last is under way
	fits   int      // once the walk is over

	mu    sync.Mutex
	times map[PlannedModel]int
}

func (p *planner) Fit(
	ctx context.Context, folds nuisance.Folds, models ...nuisance.Model,
) ([]nuisance.Prediction, error) {
	predictions, err := p.engine.Fit(ctx, folds, models...)
	p.mu.Lock()
	defer p.mu.Unlock()
	for k, m := range models {
		stage := p.stages[len(p.stages)-1]
		p.times[PlannedModel{Stage: stage, Model: m.Label, Learner: predictions[k].Learner, Folds: folds.Count}]++
	}
	return predictions, err
}

func (p *planner) models() []PlannedModel {
	models := []PlannedModel{}
	for m, times := range p.times {
		m.Times = times
		models = append(models, m)
	}
	slices.SortFunc(models, func(a, b PlannedModel) int {
		return cmp.Or(cmp.Compare(slices.Index(p.stages, a.Stage), slices.Index(p.stages, b.Stage)),
			cmp.Compare(a.Model, b.Model), cmp.Compare(a.Learner, b.Learner), cmp.Compare(a.Folds, b.Folds))
	})
	return models
}

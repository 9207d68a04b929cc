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
	// Warnings say how the data falls short of `expect`, and which work will be slow.
	Warnings []string `json:"warnings"`
	// PeakMemory predicts the most bytes that the run will hold, and MemoryLimit is how many it may; 0 is no limit.
	PeakMemory  int64 `json:"peak_memory"`
	MemoryLimit int64 `json:"memory_limit"`
	// Study is the study as YAML, with every default filled in.
	Study string `json:"study"`
	// Variants are the study's. Fits counts theirs too, and PeakMemory is that of the one that needs most.
	Variants []PlannedVariant `json:"variants,omitempty"`
}

// A PlannedVariant is what a variant would add to a run.
type PlannedVariant struct {
	Name     string `json:"name"`
	RowsUsed int    `json:"rows_used"`
	// Fits leaves out those that it shares with the study or with an earlier variant.
	Fits int `json:"fits"`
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
	b, family, err := bindFamily(ctx, s, o)
	if err != nil {
		return nil, err
	}
	defer b.close()
	planning, engine := study.WhilePlanning(ctx), dryEngine()
	p, err := b.tally(planning, engine, o)
	if err != nil {
		return nil, err
	}
	outline := &Outline{
		Fits:     p.fits,
		Warnings: listed(b.arrival.Unmet, family.slow),
		Data:     b.describe(b.study),
		Models:   p.models(),
		Notes:    listed(b.notes, b.study.Notes),
		Study:    string(studyfile.Marshal(family.filled)),
	}
	outline.PeakMemory, outline.MemoryLimit = int64(family.memory.Peak()), int64(o.memoryLimit())
	if err := family.each(ctx, func(v spec.Variant, b bound) error {
		earlier, _ := engine.Fits()
		p, err := b.tally(planning, engine, o)
		if err == nil {
			outline.Variants = append(outline.Variants, PlannedVariant{v.Name, b.study.Rows().Len(), p.fits - earlier})
			outline.Fits += p.fits - earlier
		}
		return err
	}); err != nil {
		return nil, err
	}
	return outline, nil
}

func dryEngine() *nuisance.Engine { return nuisance.NewEngine(nuisance.Options{DryRun: true}) }

// tally counts the study's fits. Where it asks for many resamples, repeats or permutations,
// a few are walked, and the rest are counted from what one more adds.
func (b bound) tally(ctx context.Context, engine *nuisance.Engine, o Options) (*planner, error) {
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
	earlier, _ := engine.Fits()
	base, err := b.walk(ctx, engine, o)
	if err != nil {
		return nil, err
	}
	all := &planner{stages: base.stages, fits: base.fits, times: maps.Clone(base.times)}
	if earlier > 0 && slices.Max(rest) > 0 { // What one more adds is measured with no fits of other studies.
		if base, err = b.walk(ctx, dryEngine(), o); err != nil {
			return nil, err
		}
	}
	for k, count := range reruns {
		if rest[k] == 0 {
			continue
		}
		*count++
		more, err := b.walk(ctx, dryEngine(), o)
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

func (b bound) walk(ctx context.Context, engine *nuisance.Engine, o Options) (*planner, error) {
	p := &planner{engine: engine, times: map[PlannedModel]int{}}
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

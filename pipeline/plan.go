package pipeline

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/studyfile"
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
	p := &planner{engine: nuisance.NewEngine(nuisance.Options{DryRun: true}), times: map[PlannedModel]int{}}
	o.Stage = func(name string) { p.stages = append(p.stages, name) }
	if _, _, err := b.analyse(ctx, p, o); err != nil {
		return nil, err
	}
	outline := &Outline{
		Data:   b.describe(b.study),
		Models: p.models(),
		Notes:  listed(b.notes, b.study.Notes),
		Study:  string(studyfile.Marshal(b.study.Spec)),
	}
	outline.Fits, _ = p.engine.Fits()
	outline.PeakMemory, outline.MemoryLimit = int64(b.memory.Peak()), int64(o.memoryLimit())
	return outline, nil
}

// A planner is a fitter that tallies what it is asked for.
type planner struct {
	engine *nuisance.Engine
	stages []string // so far; the last is under way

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

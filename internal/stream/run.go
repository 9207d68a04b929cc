package stream

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/tally"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/nuisance"
)

// A pass is the round that gave one split's sums.
type pass struct {
	*round
	blocks []int // in each part
}

// Run is the [study.Study.Stream] of a study that is bound to the sample.
func (t *Table) Run(ctx context.Context, f study.Fitter, s study.Study) (a study.Analysis, err error) {
	s.Stream = nil
	if study.Planning(ctx) {
		return s.Run(ctx, f)
	}
	held := &holding{Fitter: Asking(f), fits: map[string]nuisance.Prediction{}}
	s.Tally = tally.Pilot(s.Len(), s.Weights.Values(), s.Clusters != nil)
	if _, err := s.Run(ctx, held); err != nil {
		return a, err
	}
	j := t.base
	j.Round, j.Study = summing, s.Spec
	if j.Scoring, err = t.scoringOf(s, held); err != nil {
		return a, err
	}
	sums, err := t.sum(ctx, &j)
	if err != nil {
		return a, err
	}
	s.Tally = tally.Whole(s.Tally.Layout, sums)
	return s.Run(ctx, held)
}

func (t *Table) scoringOf(s study.Study, held *holding) (*scoring, error) {
	sc := &scoring{
		Layout: s.Tally.Layout, Models: map[string]*scorer.Model{}, Rerun: s.Rerun, Levels: t.Census.Levels[1:],
	}
	for label, p := range held.fits {
		if sc.Models[label] = scorer.Of(p); sc.Models[label] == nil {
			return nil, fault.New("the learner %s cannot score rows that are streamed", p.Learner).In("learners").
				Try("choose another, or set `crossfit: {train_rows: all}`")
		}
	}
	coded := []study.Treatment{s.Treatment}
	if own := s.Design.Streaming.Coded; own != nil {
		coded = append(coded, own(s)...)
	}
	for _, c := range coded {
		sc.Codings = append(sc.Codings, coding{c.Column.Name(), c.Arms, c.Compared, c.Shares})
	}
	for _, l := range t.Census.Levels[0] {
		sc.Weight += l.Weight
	}
	sc.Weight /= float64(t.Census.Rows)
	sc.deal(s)
	return sc, nil
}

// sum takes the last round.
func (t *Table) sum(ctx context.Context, j *job) (*tally.Sums, error) {
	t.turn.Lock()
	defer t.turn.Unlock()
	p := &pass{&round{job: j, stage: "streaming"}, make([]int, len(j.Parts))}
	defer p.scratch.close()
	if j.Scoring.Rerun {
		p.stage = "streaming again"
	} else {
		t.first = p
	}
	sums, levels := &tally.Sums{}, j.Scoring.Levels
	var clusters *tally.Clusters
	if j.clustered() {
		clusters = tally.NewClusters(t.Census.Rows*(1+len(levels)), len(j.Scoring.Layout.Terms), p.scratch.shelve)
	}
	err := t.each(ctx, p.round, func(part int, out *outcome) (err error) {
		sums.Add(&out.Sums)
		p.blocks[part] = out.Blocks
		for b := 0; b < out.Blocks && clusters != nil && err == nil; b++ {
			var cells *tally.Cells
			if cells, err = blobOf[tally.Cells](ctx, t, p.round, part, cellsBlob, b); err == nil {
				err = clusters.Add(cells)
			}
		}
		return err
	})
	if err == nil && clusters != nil {
		column := []int{-1}
		for k := range levels {
			column = append(column, slices.Repeat([]int{k}, len(levels[k]))...)
		}
		err = clusters.Finish(ctx, sums, column)
	}
	t.options.Stage("estimating")
	return sums, err
}

func blobOf[T any](ctx context.Context, t *Table, r *round, part int, kind string, block int) (*T, error) {
	data, err := t.blob(ctx, r, part, kind, block)
	if err != nil {
		return nil, err
	}
	return decode[T](data)
}

// Asking returns a fitter whose models come back with their scorers. The checks of a
// sample use it too, so that the fits that they share with the estimate are found again.
func Asking(f study.Fitter) study.Fitter { return asking{f} }

type asking struct{ study.Fitter }

func (a asking) Fit(ctx context.Context, folds nuisance.Folds, ms ...nuisance.Model) ([]nuisance.Prediction, error) {
	ms = slices.Clone(ms)
	for k := range ms {
		scorer.Ask(&ms[k])
	}
	return a.Fitter.Fit(ctx, folds, ms...)
}

// holding is a fitter that fits each model once. It withholds the sandwich, which needs every row's covariates.
type holding struct {
	study.Fitter
	fits map[string]nuisance.Prediction // by label
}

func (h *holding) Fit(ctx context.Context, folds nuisance.Folds, ms ...nuisance.Model) ([]nuisance.Prediction, error) {
	lacking := slices.DeleteFunc(slices.Clone(ms), func(m nuisance.Model) bool { return h.fits[m.Label].Values != nil })
	fitted, err := h.Fitter.Fit(ctx, folds, lacking...)
	if err != nil {
		return nil, err
	}
	for k, p := range fitted {
		p.Correction = nil
		h.fits[lacking[k].Label] = p
	}
	return num.Map(len(ms), func(k int) nuisance.Prediction { return h.fits[ms[k].Label] }), nil
}

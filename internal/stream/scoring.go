package stream

import (
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/tally"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// A scoring is what the sample settled, by which a block's rows become sums.
type scoring struct {
	Layout tally.Layout
	Models map[string]*scorer.Model // by label
	Rerun  bool                     // only the sums are wanted

	Codings []coding        // the treatment's, and then those of the design's own columns
	Levels  [][]study.Level // of each `by` column
	Weight  float64         // the mean

	Folds int
	Seed  uint64
	// Dealt holds the fold of each row or cluster in the sample. Any other's comes from its hash.
	Dealt map[uint64]int32
	// Given holds the fold of each value of the study's fold column.
	Given map[string]int32
}

// A coding is a [study.Treatment] without its rows.
type coding struct {
	Column   string
	Arms     []result.Value
	Compared []int
	Shares   []float64
}

func (j *job) clustered() bool { return j.Scoring != nil && j.Scoring.Layout.Clustered }

// A scored block is what rows.parquet is made from, once the estimates are known.
type scored struct {
	Rows        block
	Folds       []int32
	Predictions map[string][][]float64
}

// sum scores a sifted block, and adds it to the outcome.
func (t task) sum(ctx context.Context, s study.Study, out *outcome) error {
	sc, clusters := t.Scoring, hashes(s.Table.Column(s.Spec.Cluster))
	rows, cells := scored{Predictions: map[string][][]float64{}}, &tally.Cells{}
	if s.Len() > 0 {
		var err error
		if rows.Folds, err = sc.foldsOf(s, clusters); err != nil {
			return err
		}
		members, err := sc.members(s)
		if err != nil {
			return err
		}
		s = sc.asBlock(s)
		s.Tally.Summing(members)
		a, err := sc.run(ctx, s, rows.Folds, func(m nuisance.Model) (values [][]float64, err error) {
			rows.Predictions[m.Label], err = score(ctx, sc.Models[m.Label], m.X, rows.Folds)
			return rows.Predictions[m.Label], err
		})
		if err != nil {
			return err
		}
		sums, err := a.Study.Tally.Sum(s.Source)
		if err != nil {
			return err
		}
		out.Sums.Add(sums)
		s.Spec.By, s.Spec.Cluster, s.Spec.Crossfit.FoldColumn, s.Spec.Placebo = nil, "", "", spec.Placebo{}
		rows.Rows = pack(s.Roled(), s.Source)
		if clusters != nil {
			cells = a.Study.Tally.Cells(clusters, a.Study.Strata, members, s.Source)
		}
	}
	if t.clustered() {
		if err := leave(t, cellsBlob, out.Blocks, cells); err != nil {
			return err
		}
	}
	if sc.Rerun {
		return nil
	}
	return leave(t, rowsBlob, out.Blocks, rows)
}

func leave[T any](t task, kind string, block int, value T) error {
	data, err := encode(value)
	if err != nil {
		return err
	}
	return t.leave(kind, block, data)
}

// asBlock gives a block's rows their weights, and a book for their terms.
func (sc *scoring) asBlock(s study.Study) study.Study {
	s = s.AsBlock(sc.Weight)
	s.Tally = tally.Block(sc.Layout, s.Len(), s.Weights.Values())
	return s
}

// run runs the design on a block, whose terms are then in the study's Tally.
func (sc *scoring) run(ctx context.Context, s study.Study, folds []int32, f answering) (a study.Analysis, err error) {
	coded := make([]study.Treatment, len(sc.Codings))
	for k, c := range sc.Codings {
		if coded[k], err = c.apply(s.Table.Column(c.Column)); err != nil {
			return a, err
		}
	}
	s.Treatment, s.Rerun, s.Folds = coded[0], sc.Rerun, nuisance.Folds{Of: folds, Count: sc.Folds}
	s.Stratify(s.Treatment)
	if bind := s.Design.Streaming.Bind; bind != nil {
		s = bind(s, coded[1:])
	}
	return s.Run(ctx, f)
}

func (c coding) apply(column *table.Column) (study.Treatment, error) {
	levels, of := levelsOf(column)
	arms := num.Map(len(levels), func(k int) int {
		return slices.IndexFunc(c.Arms, func(arm result.Value) bool { return arm.String() == levels[k].Value.String() })
	})
	if slices.Contains(arms, -1) {
		return study.Treatment{}, tooRare(c.Column)
	}
	coded := table.Numbers(c.Column, num.Map(len(of), func(i int) float64 { return float64(arms[of[i]]) }))
	return study.Treatment{Column: coded, Arms: c.Arms, Compared: c.Compared, Shares: c.Shares}, nil
}

// members lists a block's rows in each level of each `by` column.
func (sc *scoring) members(s study.Study) (members [][]int32, _ error) {
	for j, name := range s.Spec.By {
		levels, of := levelsOf(s.Table.Column(name))
		places := num.Map(len(levels), func(k int) int { return placeOf(sc.Levels[j], levels[k]) })
		if slices.Contains(places, -1) {
			return nil, errChanged
		}
		own := make([][]int32, len(sc.Levels[j]))
		for i, k := range of {
			own[places[k]] = append(own[places[k]], int32(i))
		}
		members = append(members, own...)
	}
	return members, nil
}

// hashes gives each row a hash of its label that is the same in any block, or returns nil for no column.
func hashes(c *table.Column) []uint64 {
	if c == nil {
		return nil
	}
	const seed = num.Seed(0)
	levels := num.Map(len(c.Levels()), func(k int) uint64 { return uint64(seed.For(c.Levels()[k])) })
	return num.Map(c.Len(), func(i int) uint64 {
		v := c.Values()[i]
		switch {
		case c.Kind() == table.Category:
			return levels[int(v)]
		case c.Spelled() && c.Text(i) != cell.NumberText(v):
			return uint64(seed.For(c.Text(i)))
		}
		return uint64(num.Seed(math.Float64bits(v)).At(0))
	})
}

// unitsOf returns what is dealt into folds: each row's cluster, or else its position.
func unitsOf(s study.Study, clusters []uint64) []uint64 {
	if clusters != nil {
		return clusters
	}
	return num.Map(s.Len(), func(i int) uint64 { return uint64(s.Source[i]) })
}

// deal keeps the sample's folds, so that no row of it meets a model that learned from it or its cluster.
func (sc *scoring) deal(s study.Study) {
	sc.Folds, sc.Seed, sc.Dealt = s.Folds.Count, s.Folds.Seed, map[uint64]int32{}
	for i, unit := range unitsOf(s, hashes(s.Table.Column(s.Spec.Cluster))) {
		sc.Dealt[unit] = s.Folds.Of[i]
	}
	if given := s.Table.Column(s.Spec.Crossfit.FoldColumn); given != nil {
		sc.Given = map[string]int32{}
		levels, _ := levelsOf(given)
		for fold, l := range levels {
			sc.Given[l.Value.String()] = int32(fold)
		}
	}
}

func (sc *scoring) foldsOf(s study.Study, clusters []uint64) ([]int32, error) {
	units, seed := unitsOf(s, clusters), num.Seed(sc.Seed).For("folds")
	if sc.Given == nil {
		return num.Map(len(units), func(i int) int32 {
			if fold, dealt := sc.Dealt[units[i]]; dealt {
				return fold
			}
			return int32(uint64(seed.At(int(units[i]))) % uint64(sc.Folds))
		}), nil
	}
	name := s.Spec.Crossfit.FoldColumn
	levels, folds := levelsOf(s.Table.Column(name))
	given := make([]int32, len(levels))
	for k, l := range levels {
		var known bool
		if given[k], known = sc.Given[l.Value.String()]; !known {
			return nil, tooRare(name)
		}
	}
	for i, k := range folds {
		folds[i] = given[k]
		if fold, dealt := sc.Dealt[units[i]]; dealt && fold != folds[i] {
			return nil, s.SplitsCluster(i)
		}
	}
	return folds, nil
}

// answering is a [study.Fitter] that fits nothing.
type answering func(nuisance.Model) ([][]float64, error)

func (answer answering) Fit(
	_ context.Context, _ nuisance.Folds, models ...nuisance.Model,
) (predictions []nuisance.Prediction, err error) {
	predictions = make([]nuisance.Prediction, len(models))
	for k := 0; k < len(models) && err == nil; k++ {
		predictions[k].Values, err = answer(models[k])
	}
	return predictions, err
}

// score predicts each row by its own fold's model, on any threads that are idle.
func score(ctx context.Context, m *scorer.Model, x []*table.Column, folds []int32) ([][]float64, error) {
	const stretch = 1 << 14
	rows, err := m.Read(len(folds), x)
	if err != nil {
		return nil, err
	}
	values := num.Map(m.Vectors(), func(int) []float64 { return make([]float64, len(folds)) })
	return values, num.For(ctx, (len(folds)+stretch-1)/stretch, func(_ context.Context, k int) error {
		from, to := k*stretch, min(len(folds), (k+1)*stretch)
		some := scorer.Rows{Len: to - from}
		some.Columns = num.Map(len(rows.Columns), func(j int) []float64 { return rows.Columns[j][from:to] })
		for v, scores := range m.HeldOut(some, folds[from:to]) {
			if slices.ContainsFunc(scores, func(p float64) bool { return !num.Finite(p) }) {
				return fault.New("a model's prediction is not a finite number").
					Try("look for huge values in the data, or choose another learner")
			}
			copy(values[v][from:], scores)
		}
		return nil
	})
}

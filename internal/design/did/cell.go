package did

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
)

// A cellResult is what one cell gave, over the whole study's units.
type cellResult struct {
	study.Analysis // its notes, fits and assignment

	effects [][][]estimators.Estimate // by group, outcome and estimator; nil for a group that lacks an arm
	levels  [][]estimators.Estimate   // by group and outcome: the cohort's mean in the cell's period
	doubts  []float64                 // by outcome
	census  census
	units   func() study.Study // see unitsOf
	before  func() [][]float64 // by outcome and unit, where the baseline is all periods before
	clipped string             // the bounds, if they moved a propensity
}

func runCells(ctx context.Context, f study.Fitter, s study.Study) (a study.Analysis, err error) {
	a.Study = s
	p := panelOf(s)
	cells := p.cells
	if cells == nil {
		if cells, _, err = p.Cells(s.Spec.Controls == notYet, s.Spec.EventWindow); err != nil {
			return a, err
		}
	}
	results, err := admitAll(s, cells)
	if err != nil {
		return a, err
	}
	groups := s.Groups()
	err = num.Each(ctx, len(cells), s.Breadth(ctx), func(ctx context.Context, k int) error {
		own := s
		own.Rerun = s.Rerun || !opensCohort(cells, k)
		err := results[k].run(ctx, f, own, cells[k], groups)
		for _, problem := range fault.All(err) {
			problem.What = fmt.Sprintf("for %s, %s", p.CellName(cells[k]), problem.What)
		}
		return err
	})
	if err != nil {
		return a, err
	}
	gatherEvidence(&a, cells, results)
	trends := &evidence{}
	for j, g := range groups {
		for k := range s.Outcomes {
			for e := range s.Spec.Estimators {
				trends.average(&a, gridAt(s, cells, results, g, place{j, k, e}))
			}
		}
	}
	warnThinCohorts(&a, cells, results)
	noteMethods(&a, trends.textbook)
	a.Evidence = trends
	return a, ctx.Err()
}

// admitAll starts each cell's result. A cohort's cells of the same units share the study of those units.
func admitAll(s study.Study, cells []panel.Cell) (results []cellResult, err error) {
	results = make([]cellResult, len(cells))
	followed := !panelOf(s).crossSections()
	for k, c := range cells {
		if k > 0 && followed && c.Cohort == cells[k-1].Cohort && slices.Equal(c.Units, cells[k-1].Units) {
			results[k] = results[k-1]
			continue
		}
		if k > 0 && c.Cohort == cells[k-1].Cohort {
			results[k].before = results[k-1].before
		} else {
			results[k].before = sync.OnceValue(func() [][]float64 { return baselines(s, c.Base) })
		}
		results[k].units = sync.OnceValue(func() study.Study { return unitsOf(s, c) })
		if results[k].census, err = admit(s, c); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// opensCohort reports whether the k-th cell is its cohort's first from adoption
// on, which stands for the cohort in the checks and the models' scores.
func opensCohort(cells []panel.Cell, k int) bool {
	return cells[k].Lag() >= 0 && (k == 0 || cells[k-1].Cohort != cells[k].Cohort || cells[k-1].Lag() < 0)
}

// unitsOf returns the study of one cell's units alone, without its covariates that change and its outcomes.
func unitsOf(s study.Study, c panel.Cell) study.Study {
	first := panelOf(s).First
	treated := num.Map(len(c.Units), func(j int) float64 { return num.Indicator(first[c.Units[j]] == c.Cohort) })
	s.Treatment.Column = table.Numbers(s.Treatment.Column.Name(), treated)
	positions := num.Map(len(c.Units), func(j int) int32 { return int32(s.Position(int(c.Units[j]))) })
	s.Table, _ = table.New(s.Treatment.Column)
	s.Source = positions
	if needsFits(s) {
		s.X = num.Map(len(s.X), func(j int) *table.Column { return s.X[j].Take(c.Units) })
	}
	s.Weights, s.Clusters = s.Weights.Take(c.Units), num.Take(s.Clusters, c.Units)
	s.Folds.Of, s.Folds.Clusters = num.Take(s.Folds.Of, c.Units), s.Clusters
	s.Long, s.Own = nil, nil
	return s
}

// cellStudy completes the study of a cell's units. Its outcomes are changes in a panel, and levels in cross-sections.
func cellStudy(s study.Study, c panel.Cell, own study.Study, baselines [][]float64) study.Study {
	p := panelOf(s)
	if len(p.changing) > 0 && needsFits(s) {
		own.X = p.covariatesAt(own.X, num.Take(p.Rows[min(c.Base, c.Period)], c.Units))
	}
	own.Rerun = s.Rerun
	own.Outcomes = num.Map(len(s.Outcomes), func(k int) study.Outcome {
		y := s.Rows().Table.Column(s.Outcomes[k].Name)
		if p.crossSections() {
			return study.Outcome{Name: y.Name(), Y: y.Take(c.Units)}
		}
		values, before, after := y.Values(), p.Rows[c.Base], p.Rows[c.Period]
		change := num.Map(len(c.Units), func(j int) float64 {
			if baselines != nil {
				return values[after[c.Units[j]]] - baselines[k][c.Units[j]]
			}
			return values[after[c.Units[j]]] - values[before[c.Units[j]]]
		})
		return study.Outcome{Name: y.Name(), Y: table.Numbers(y.Name(), change)}
	})
	return own
}

// level returns the mean of the k-th outcome over a cohort's units in the cell's period.
func level(s study.Study, c panel.Cell, k int, treated []int32) estimators.Estimate {
	rows := treated
	if p := panelOf(s); !p.crossSections() {
		rows = num.Take(p.Rows[c.Period], treated)
	}
	y := num.Take(s.Rows().Table.Column(s.Outcomes[k].Name).Values(), rows)
	return lift(estimators.Mean(y, num.Take(s.Weights.Values(), treated), nil), treated)
}

func (r *cellResult) run(ctx context.Context, f study.Fitter, s study.Study, c panel.Cell, groups []study.Group) error {
	p := panelOf(s)
	r.Study = cellStudy(s, c, r.units(), r.before())
	var later []float64 // marks the later of two cross-sections
	if p.crossSections() {
		later = num.Map(len(c.Units), func(j int) float64 { return num.Indicator(p.Of[c.Units[j]] == c.Period) })
	}
	fitted, err := fitCell(ctx, f, &r.Analysis, p.Names([]int32{c.Cohort}), later)
	if err != nil {
		return err
	}
	r.doubts = make([]float64, len(s.Outcomes))
	for k, q := range fitted.outcomes {
		r.doubts[k] = fitted.assignment.Doubt(q)
	}
	r.effects = make([][][]estimators.Estimate, len(groups))
	r.levels = make([][]estimators.Estimate, len(groups))
	for j, g := range groups {
		if r.effects[j], r.levels[j], err = r.estimate(s, c, fitted, g); err != nil {
			return err
		}
	}
	if fitted.assignment.Clipped > 0 {
		r.clipped = fitted.assignment.Bounds()
	}
	if s.Rerun {
		r.Assignments = nil
	}
	r.Study, r.units, r.before = study.Study{}, nil, nil
	return nil
}

// estimate returns one group's effects, by outcome and estimator, and its levels. Both are nil if it lacks an arm.
func (r *cellResult) estimate(
	s study.Study, c panel.Cell, fitted cellFit, g study.Group,
) (effects [][]estimators.Estimate, levels []estimators.Estimate, err error) {
	sample := estimators.Sample{A: r.Study.Treatment.Column.Values(), W: r.Study.Weights.Values()}
	if g.By != nil {
		sample.Units = num.Where(len(c.Units), func(j int) bool { return num.Among(g.Units, c.Units[j]) })
		n := count(s, panelOf(s).sides(c, num.Take(c.Units, sample.Units)))
		if n.independent[controlSide] < 2 || n.independent[treatedSide] < 1 {
			return nil, nil, nil
		}
	}
	treated := num.Take(c.Units, num.Where(len(c.Units), func(j int) bool {
		return sample.A[j] == 1 && (fitted.later == nil || fitted.later[j] == 1) && num.Among(sample.Units, j)
	}))
	for k, o := range r.Study.Outcomes {
		sample.Y = o.Y.Values()
		var byEstimator []estimators.Estimate
		for _, name := range s.Spec.Estimators {
			e, err := fitted.estimate(k, name, sample)
			if err != nil || !num.Finite(e.Value) {
				return nil, nil, study.CannotEstimate(o.Name, cmp.Or(err, study.ErrNotFinite))
			}
			if name != arms.Difference {
				e = r.Study.Widened(e, fitted.assignment)
			}
			byEstimator = append(byEstimator, lift(e, c.Units))
		}
		effects, levels = append(effects, byEstimator), append(levels, level(s, c, k, treated))
	}
	return effects, levels, nil
}

// lift renumbers an estimate from a cell's units to the study's.
func lift(e estimators.Estimate, units []int32) estimators.Estimate {
	own, influence := e.Influence()
	lifted := estimators.New(e.Value, num.Take(units, own)[:len(influence)], influence)
	lifted.Basis = e.Basis
	return lifted
}

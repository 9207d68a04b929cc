package design

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/did/panel"
	"github.com/causal/causal/io/table"
)

// A cellResult is what one cell gave, over the whole study's units.
type cellResult struct {
	Analysis                           // its notes, fits and assignment
	effects  [][][]estimators.Estimate // by group, outcome and estimator; nil for a group that lacks an arm
	levels   [][]estimators.Estimate   // by group and outcome: the cohort's mean in the cell's period
	census   census
	units    func() Study
	clipped  bool
}

func runCells(ctx context.Context, f Fitter, s Study) (a Analysis, err error) {
	a.Study = s
	cells := s.Panel.cells
	if cells == nil {
		if cells, _, err = s.Panel.Cells(s.Spec.Controls == notYet, s.Spec.EventWindow); err != nil {
			return a, err
		}
	}
	results := make([]cellResult, len(cells))
	for k, c := range cells {
		if k > 0 && s.Panel.Rows != nil && c.Cohort == cells[k-1].Cohort && slices.Equal(c.Units, cells[k-1].Units) {
			results[k] = results[k-1]
			continue
		}
		results[k].units = sync.OnceValue(func() Study { return s.cellUnits(c) })
		if results[k].census, err = s.admit(c); err != nil {
			return a, err
		}
	}
	groups := s.groups()
	err = num.Each(ctx, len(cells), s.Breadth(ctx), func(ctx context.Context, k int) error {
		r := &results[k]
		// A cohort's first cell from adoption on stands for it in the checks and the models' scores.
		opens := cells[k].Lag() >= 0 && (k == 0 || cells[k-1].Cohort != cells[k].Cohort || cells[k-1].Lag() < 0)
		own := s
		own.Rerun = s.Rerun || !opens
		err := r.run(ctx, f, own, cells[k], groups)
		if r.clipped = len(r.Assignments) > 0 && r.Assignments[0].Clipped > 0; own.Rerun {
			r.Assignments = nil
		}
		for _, problem := range fault.All(err) {
			problem.What = fmt.Sprintf("for %s, %s", s.Panel.CellName(cells[k]), problem.What)
		}
		return err
	})
	if err != nil {
		return a, err
	}
	a.gatherEvidence(cells, results)
	for j, g := range groups {
		for k := range s.Outcomes {
			for e := range s.Spec.Estimators {
				a.average(cells, results, g, place{j, k, e})
			}
		}
	}
	return a, ctx.Err()
}

// A census counts a cell's controls and then its treated. In cross-sections it counts the thinner period.
type census struct{ units, independent [2]int }

// sides splits some of a cell's units into controls and treated and, in cross-sections, again by period.
func (s Study) sides(c panel.Cell, units []int32) [][]int32 {
	p := s.Panel
	sides := make([][]int32, 2+2*int(num.Indicator(p.Rows == nil)))
	for _, u := range units {
		if side := int(num.Indicator(p.First[u] == c.Cohort)); p.Rows == nil && p.Of[u] == c.Period {
			sides[2+side] = append(sides[2+side], u)
		} else {
			sides[side] = append(sides[side], u)
		}
	}
	return sides
}

func (s Study) count(sides [][]int32) census {
	n := census{[2]int{math.MaxInt, math.MaxInt}, [2]int{math.MaxInt, math.MaxInt}}
	for k, side := range sides {
		n.units[k%2], n.independent[k%2] = min(n.units[k%2], len(side)), min(n.independent[k%2], s.CountIndependent(side))
	}
	return n
}

// needsFits reports whether any of the estimators reads a prediction.
func (s Study) needsFits() bool { return !slices.Equal(s.Spec.Estimators, []string{difference}) }

// admit refuses, before any fit, a cell that has no variance or cannot be cross-fitted.
func (s Study) admit(c panel.Cell) (census, error) {
	sides := s.sides(c, c.Units)
	n, name, unit := s.count(sides), s.Panel.CellName(c), s.independentNoun()
	if n.independent[0] < 2 {
		return n, fault.New("the controls for %s are a single %s, so their noise cannot be told from the effect", name, unit).In("controls").
			Try("leave that period out with `where` or `event_window`, or add controls")
	}
	for k, side := range sides {
		if fold := s.Folds.Of[side[0]]; s.needsFits() && s.Folds.Count > 1 && !slices.ContainsFunc(side, func(u int32) bool { return s.Folds.Of[u] != fold }) {
			return n, fault.New("%s is too small to cross-fit: its %s side is %s, all in fold %d of %d", name, []string{"control", "treated"}[k%2], num.Counted(n.independent[k%2], unit), fold+1, s.Folds.Count).
				In("crossfit").Try("fit in sample with `crossfit: {folds: 1}` and `learners: linear`, use `estimators: [difference]`, or leave the cohort out with `where`")
		}
	}
	return n, nil
}

// cellUnits returns the study of one cell's units alone, without its covariates that change and its outcomes.
func (s Study) cellUnits(c panel.Cell) Study {
	first := s.Panel.First
	s.Treatment.Column = table.Numbers(s.Treatment.Column.Name(), num.Map(len(c.Units), func(j int) float64 { return num.Indicator(first[c.Units[j]] == c.Cohort) }))
	arms, _ := table.New(s.Treatment.Column)
	s.Frame = Frame{arms, num.Map(len(c.Units), func(j int) int32 { return int32(s.Position(int(c.Units[j]))) })}
	if s.needsFits() {
		s.X = num.Map(len(s.X), func(j int) *table.Column { return s.X[j].Take(c.Units) })
	}
	s.Weights, s.Clusters = s.Weights.Take(c.Units), num.Take(s.Clusters, c.Units)
	s.Folds.Of, s.Folds.Clusters = num.Take(s.Folds.Of, c.Units), s.Clusters
	s.Long, s.Panel = nil, nil
	return s
}

// cell completes cellUnits, which cells of the same units share. Its outcomes are changes in a panel, and levels in cross-sections.
func (s Study) cell(c panel.Cell, own Study) Study {
	p := s.Panel
	if len(p.x) > 0 && s.needsFits() {
		own.X = p.covariatesAt(own.X, num.Take(p.Rows[min(c.Base, c.Period)], c.Units))
	}
	own.Rerun, own.Outcomes = s.Rerun, num.Map(len(s.Outcomes), func(k int) Outcome {
		y := s.Rows().Table.Column(s.Outcomes[k].Name)
		if p.Rows == nil {
			return Outcome{Name: y.Name(), Y: y.Take(c.Units)}
		}
		values, before, after := y.Values(), p.Rows[c.Base], p.Rows[c.Period]
		return Outcome{Name: y.Name(), Y: table.Numbers(y.Name(), num.Map(len(c.Units), func(j int) float64 { return values[after[c.Units[j]]] - values[before[c.Units[j]]] }))}
	})
	return own
}

// level returns the mean of the k-th outcome over a cohort's units in the cell's period.
func (s Study) level(c panel.Cell, k int, treated []int32) estimators.Estimate {
	rows := treated
	if s.Panel.Rows != nil {
		rows = num.Take(s.Panel.Rows[c.Period], treated)
	}
	return lift(estimators.Mean(num.Take(s.Rows().Table.Column(s.Outcomes[k].Name).Values(), rows), num.Take(s.Weights.Values(), treated), nil), treated)
}

func (r *cellResult) run(ctx context.Context, f Fitter, s Study, c panel.Cell, groups []group) error {
	r.Study = s.cell(c, r.units())
	var after []float64 // marks the later of two cross-sections
	if s.Panel.Rows == nil {
		after = num.Map(len(c.Units), func(j int) float64 { return num.Indicator(s.Panel.Of[c.Units[j]] == c.Period) })
	}
	estimate, err := r.fitCell(ctx, f, s.Panel.Names([]int32{c.Cohort}), after)
	if err != nil {
		return err
	}
	r.effects, r.levels = make([][][]estimators.Estimate, len(groups)), make([][]estimators.Estimate, len(groups))
	for j, g := range groups {
		sample, n := estimators.Sample{A: r.Study.Treatment.Column.Values(), W: r.Study.Weights.Values()}, r.census
		if g.by != nil {
			sample.Units = num.Where(len(c.Units), func(j int) bool { _, in := slices.BinarySearch(g.units, c.Units[j]); return in })
			if n = s.count(s.sides(c, num.Take(c.Units, sample.Units))); n.independent[0] < 2 || n.independent[1] < 1 {
				continue
			}
		}
		treated := num.Take(c.Units, num.Where(len(c.Units), func(j int) bool {
			_, in := slices.BinarySearch(sample.Units, int32(j))
			return sample.A[j] == 1 && (after == nil || after[j] == 1) && (in || g.by == nil)
		}))
		for k, o := range r.Study.Outcomes {
			sample.Y = o.Y.Values()
			effects := make([]estimators.Estimate, len(s.Spec.Estimators))
			for e, name := range s.Spec.Estimators {
				if effects[e], err = estimate(k, name, sample); err != nil || !num.Finite(effects[e].Value) {
					return cannotEstimate(o.Name, cmp.Or(err, errNotFinite))
				}
				if effects[e] = lift(effects[e], c.Units); n.independent[1] == 1 {
					effects[e] = s.borrowNoise(effects[e], c, n)
				}
			}
			r.effects[j], r.levels[j] = append(r.effects[j], effects), append(r.levels[j], s.level(c, k, treated))
		}
	}
	r.Study, r.units = Study{}, nil
	return nil
}

// lift renumbers an estimate from a cell's units to the study's.
func lift(e estimators.Estimate, units []int32) estimators.Estimate {
	own, influence := e.Influence()
	lifted := estimators.New(e.Value, num.Take(units, own)[:len(influence)], influence)
	lifted.Basis = e.Basis
	return lifted
}

// borrowNoise gives a cohort of one unit or cluster, whose own influence is zero,
// the variance of one control: that of the controls' mean times their number
// (Conley and Taber, 2011). Random signs make the added part uncorrelated with
// the controls' own and with other cohorts', but not with this cohort's other periods.
func (s Study) borrowNoise(e estimators.Estimate, c panel.Cell, n census) estimators.Estimate {
	units, influence := e.Influence()
	scale, seed := math.Sqrt(max(float64(n.independent[0]), float64(n.units[0])/float64(n.units[1]))), s.Seed().For("lone").At(int(c.Cohort))
	borrowed := estimators.New(e.Value, units, num.Map(len(units), func(j int) float64 {
		u := units[j]
		if s.Panel.First[u] == c.Cohort {
			return influence[j]
		} else if s.Clusters != nil {
			u = s.Clusters[u]
		}
		return influence[j] * (1 + scale*(2*float64(seed.At(int(u))&1)-1))
	}))
	borrowed.Basis = estimators.Approximate
	return borrowed
}

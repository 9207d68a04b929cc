package did

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
)

// The sides of a cell.
const controlSide, treatedSide = 0, 1

// A census counts each side of a cell. In cross-sections it counts the thinner period.
type census struct{ units, independent [2]int }

// sides splits some of a cell's units into controls and treated and, in cross-sections, again by period.
func (p *longPanel) sides(c panel.Cell, units []int32) [][]int32 {
	sides := make([][]int32, 2)
	if p.crossSections() {
		sides = make([][]int32, 4)
	}
	for _, u := range units {
		side := int(num.Indicator(p.First[u] == c.Cohort))
		if p.crossSections() && p.Of[u] == c.Period {
			side += 2
		}
		sides[side] = append(sides[side], u)
	}
	return sides
}

func count(s study.Study, sides [][]int32) census {
	n := census{[2]int{math.MaxInt, math.MaxInt}, [2]int{math.MaxInt, math.MaxInt}}
	for k, side := range sides {
		n.units[k%2] = min(n.units[k%2], len(side))
		n.independent[k%2] = min(n.independent[k%2], s.CountIndependent(side))
	}
	return n
}

// smallerSide returns the fewer of the two sides' independent units.
func (n census) smallerSide() int { return min(n.independent[controlSide], n.independent[treatedSide]) }

// needsFits reports whether any of the estimators reads a prediction.
func needsFits(s study.Study) bool {
	return !slices.Equal(s.Spec.Estimators, []string{arms.Difference})
}

// admit refuses, before any fit, a cell that has no variance or cannot be cross-fitted.
func admit(s study.Study, c panel.Cell) (census, error) {
	p := panelOf(s)
	sides := p.sides(c, c.Units)
	n, name, unit := count(s, sides), p.CellName(c), s.IndependentNoun()
	if n.independent[controlSide] < 2 {
		return n, fault.New("the controls for %s are a single %s, so their noise cannot be told from the effect",
			name, unit).In("controls").Try("leave that period out with `where` or `event_window`, or add controls")
	}
	if !needsFits(s) || s.Folds.Count == 1 {
		return n, nil
	}
	for k, side := range sides {
		fold := s.Folds.Of[side[0]]
		if slices.ContainsFunc(side, func(u int32) bool { return s.Folds.Of[u] != fold }) {
			continue
		}
		which, size := []string{"control", "treated"}[k%2], num.Counted(n.independent[k%2], unit)
		return n, fault.New("%s is too small to cross-fit: its %s side is %s, all in fold %d of %d",
			name, which, size, fold+1, s.Folds.Count).In("crossfit").
			Try("fit in sample with `crossfit: {folds: 1}` and `learners: linear`, use `estimators: [difference]`, " +
				"or leave the cohort out with `where`")
	}
	return n, nil
}

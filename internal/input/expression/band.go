package expression

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

// band names the interval between cuts that a value lies in. A cut belongs to the band above it.
func band(_ *compiler, a []operand) (operand, error) {
	k := orderedKind(a[0])
	a, err := needAll(a, k)
	if err != nil {
		return operand{}, err
	}
	var cuts []float64
	for _, cut := range a[1:] {
		if !cut.constant || cut.missing(0) || len(cuts) > 0 && cut.number(0) <= cuts[len(cuts)-1] {
			const unordered = "the cuts of a band must be fixed values in increasing order, and %.60s is not"
			return operand{}, fault.New(unordered, cut.name()).Try("write band(age, [30, 50])")
		}
		cuts = append(cuts, cut.number(0))
	}
	labels := bandLabels(k, cuts, "under %s", "%s to under %s", "%s or more")
	bandOf := func(x float64) int { return sort.Search(len(cuts), func(i int) bool { return x < cuts[i] }) }
	return banded(a[0], labels, bandOf), nil
}

// quantiles bands a value into groups of about equal size. A cut belongs to the
// band below it, so a heap of zeros is a band of its own.
func quantiles(c *compiler, a []operand) (operand, error) {
	k := orderedKind(a[0])
	x, err := a[0].need(k)
	if err != nil {
		return operand{}, err
	}
	groups, err := wholeConstant(a[1], 2, 1000)
	if err != nil {
		return operand{}, err
	}
	if x, err = c.stored(x); err != nil {
		return operand{}, err
	}
	var cuts []float64
	switch turn := len(c.cuts); {
	case c.fixed == nil:
		cuts = c.findCuts(x, groups)
	case turn < len(c.fixed):
		cuts = c.fixed[turn]
	default:
		return operand{}, fault.New("the cuts of quantiles() are not known")
	}
	c.cuts = append(c.cuts, cuts)
	labels := bandLabels(k, cuts, "up to %s", "over %s, up to %s", "over %s")
	return banded(x, labels, func(x float64) int { return sort.SearchFloat64s(cuts, x) }), nil
}

func (c *compiler) findCuts(x operand, groups int) []float64 {
	sorted := slices.DeleteFunc(num.Map(c.table.Len(), x.number), math.IsNaN)
	slices.Sort(sorted)
	var cuts []float64
	for g := 1; g < groups && len(sorted) > 0; g++ {
		// The value at or just below the usual quantile splits the rows as it does, and has a short name.
		if cut := sorted[(len(sorted)-1)*g/groups]; cut < sorted[len(sorted)-1] {
			cuts = append(cuts, max(cut, -math.MaxFloat64))
		}
	}
	if cuts = slices.Compact(cuts); len(cuts)+1 < groups {
		c.note("ties in %.60s leave %s in place of %d", x.name(), num.Counted(len(cuts)+1, "group"), groups)
	}
	return cuts
}

// CutAt returns the expression with the cuts of its quantiles() fixed, as an earlier [Result] gives them.
func (e Expression) CutAt(cuts [][]float64) *Expression {
	e.fixed = append([][]float64{}, cuts...)
	return &e
}

func orderedKind(o operand) kind {
	if o.kind == date {
		return date
	}
	return number
}

// bandLabels numbers the bands, so that they sort in order as text.
func bandLabels(k kind, cuts []float64, lowest, between, highest string) []string {
	name := func(i int) string {
		if k == date {
			return cell.DateText(cuts[i])
		}
		short, _ := strconv.ParseFloat(strconv.FormatFloat(cuts[i], 'g', 8, 64), 64)
		return cell.NumberText(short)
	}
	return num.Map(len(cuts)+1, func(i int) string {
		prefix := fmt.Sprintf("%0*d: ", len(strconv.Itoa(len(cuts)+1)), i+1)
		switch {
		case len(cuts) == 0:
			return prefix + "all"
		case i == 0:
			return prefix + fmt.Sprintf(lowest, name(0))
		case i == len(cuts):
			return prefix + fmt.Sprintf(highest, name(i-1))
		}
		return prefix + fmt.Sprintf(between, name(i-1), name(i))
	})
}

func banded(o operand, labels []string, index func(float64) int) operand {
	return operand{kind: text, text: func(row int) string {
		if x := o.number(row); !math.IsNaN(x) {
			return labels[index(x)]
		}
		return ""
	}}
}

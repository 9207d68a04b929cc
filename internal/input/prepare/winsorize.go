package prepare

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

func checkQuantiles(w spec.Winsorize) error {
	if q := w.Quantiles; len(q) != 2 || !(0 <= q[0] && q[0] < q[1] && q[1] <= 1) { // NaN must fail too.
		return fault.New("winsorize: %q needs a lower and an upper quantile, not %v", w.Column, q).
			In("winsorize." + w.Column).Try("write [0.01, 0.99] to cap both tails, or [0, 0.99] for the upper one")
	}
	return nil
}

// winsorize caps a column at two of its quantiles. They come from the rows
// that pass the filter, with all arms together, so every arm has the same caps.
func (p *Prepared) winsorize(w spec.Winsorize) error {
	key, column := "winsorize."+w.Column, p.Table.Column(w.Column)
	if column == nil {
		return fault.New("winsorize: there is no column %q", w.Column).In(key).
			Try("%s", fault.Suggest(w.Column, p.Table.Names()))
	}
	if column.Kind() != table.Number {
		const notNumeric = "winsorize: %q is of the type %s, and only a number can be capped"
		return fault.New(notNumeric, w.Column, column.Kind()).In(key)
	}
	sorted := slices.DeleteFunc(slices.Clone(num.Take(column.Values(), p.Keep)), math.IsNaN)
	if len(sorted) == 0 {
		return nil
	}
	slices.Sort(sorted)
	low, high := num.Quantile(sorted, w.Quantiles[0]), num.Quantile(sorted, w.Quantiles[1])
	if !num.Finite(low) || !num.Finite(high) || low == high {
		return fault.New("winsorize: %q would be capped at %s and %s", w.Column, num.Format(low), num.Format(high)).
			In(key).Try("choose quantiles that leave a finite range")
	}
	raised, lowered := 0, 0
	for _, x := range sorted {
		if x < low {
			raised++
		} else if x > high {
			lowered++
		}
	}
	p.note("%q is winsorized at its quantiles %v and %v: %s raised to %s, and %s lowered to %s. "+
		"Results describe the capped values.", w.Column, w.Quantiles[0], w.Quantiles[1],
		num.Counted(raised, "value"), num.Format(low), num.Count(lowered), num.Format(high))
	values := column.Values()
	capped := num.Map(len(values), func(i int) float64 { return num.Clamp(values[i], low, high) })
	return p.put(table.Numbers(w.Column, capped))
}

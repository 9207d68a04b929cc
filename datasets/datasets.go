// Package datasets holds the built-in studies. Each is simulated, so its true
// effect is known, and its names and numbers describe no real people or places.
package datasets

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// A Dataset is a simulated world with a study of it.
type Dataset struct {
	Name  string
	About string // one line
	Study string // a study file, without its data key
	Rows  int    // the size of the demo, in units for a panel

	// draw simulates n units into w, and returns the true effect that Study estimates.
	draw func(w *world, n int) float64
}

// All returns the datasets. The first is the default demo.
func All() []Dataset {
	return []Dataset{
		training,
		checkout,
		lottery,
		fares,
		refit,
		rollout,
		exercise,
		adverts,
		tutoring,
		coupons,
		fertiliser,
		scholarship,
		diet,
		coaching,
		campaign,
		discounts,
		churn,
		dosing,
		redesign,
	}
}

// Named returns the dataset of that name.
func Named(name string) (Dataset, error) {
	all := All()
	names := num.Map(len(all), func(k int) string { return all[k].Name })
	if k := slices.Index(names, name); k >= 0 {
		return all[k], nil
	}
	return Dataset{}, fault.New("there is no built-in study %q", name).Try("%s", fault.Suggest(name, names))
}

// Simulate draws a table, and returns it with the true effect in that sample.
// The same size and seed give the same table.
func (d Dataset) Simulate(rows int, seed uint64) (data *table.Table, effect float64, err error) {
	if d.draw == nil || rows < 1 {
		return nil, 0, fault.New("cannot draw %d rows of %q", rows, d.Name).
			Try("ask a dataset from All or Named for one row or more")
	}
	w := &world{Rand: num.Seed(seed).For(d.Name).Rand(), numbers: map[string][]float64{}, texts: map[string][]string{}}
	effect = d.draw(w, rows)
	data, err = table.New(num.Map(len(w.names), func(j int) *table.Column {
		name := w.names[j]
		if texts, isText := w.texts[name]; isText {
			return table.Texts(name, texts)
		}
		return table.Numbers(name, w.numbers[name])
	})...)
	return data, effect, err
}

// A world draws random numbers, and gathers columns one value at a time.
type world struct {
	*rand.Rand
	names   []string
	numbers map[string][]float64
	texts   map[string][]string
}

// put appends a value, rounded to that many decimals, to a column, and returns it as rounded.
func (w *world) put(name string, value float64, decimals int) float64 {
	if w.numbers[name] == nil {
		w.names = append(w.names, name)
	}
	scale := math.Pow10(decimals)
	value = math.Round(value*scale) / scale
	w.numbers[name] = append(w.numbers[name], value)
	return value
}

// putText appends text to a column.
func (w *world) putText(name, text string) {
	if w.texts[name] == nil {
		w.names = append(w.names, name)
	}
	w.texts[name] = append(w.texts[name], text)
}

// chance returns 1 with probability p, and otherwise 0.
func (w *world) chance(p float64) float64 {
	if w.Float64() < p {
		return 1
	}
	return 0
}

// normal returns a draw with that mean and standard deviation.
func (w *world) normal(mean, sd float64) float64 { return mean + sd*w.NormFloat64() }

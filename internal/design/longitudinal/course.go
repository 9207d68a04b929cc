package longitudinal

import (
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A course is the study's long rows, laid out by period and unit.
type course struct {
	time     string
	periods  []period
	regimes  []regime
	changing []string // the covariates that change within some unit
	unitOf   []int32  // by long row
	dropped  int      // the lost units that were left out
}

// A period has an entry for every unit. One that is already lost repeats its last row, which no model reads.
type period struct {
	label     result.Value
	x         []*table.Column // the covariates that change
	treatment *table.Column
	// present is 1 for a unit with a row, and stays for one that has the next too or, at the end, its outcomes.
	present, stays []float64
}

func courseOf(s study.Study) course { return s.Own.(course) }

// name names period t for a sentence.
func (c course) name(t int) string { return c.time + " " + c.periods[t].label.String() }

// Take implements [study.Part].
func (c course) Take(units []int32) (study.Part, []int32) {
	place := slices.Repeat([]int32{-1}, len(c.periods[0].present))
	for k, i := range units {
		place[i] = int32(k)
	}
	rows := num.Where(len(c.unitOf), func(r int) bool { return place[c.unitOf[r]] >= 0 })
	c.unitOf = num.Take(place, num.Take(c.unitOf, rows))
	c.periods, c.regimes = slices.Clone(c.periods), slices.Clone(c.regimes)
	for t, p := range c.periods {
		x := num.Map(len(p.x), func(j int) *table.Column { return p.x[j].Take(units) })
		c.periods[t] = period{p.label, x, p.treatment.Take(units), num.Take(p.present, units), num.Take(p.stays, units)}
	}
	for k, r := range c.regimes {
		c.regimes[k].treats = num.Map(len(r.treats), func(t int) []float64 { return num.Take(r.treats[t], units) })
	}
	return c, rows
}

// history returns the regressors of period t.
func history(s study.Study, t int) []*table.Column {
	c := courseOf(s)
	x := slices.DeleteFunc(slices.Clone(s.X), func(x *table.Column) bool {
		return slices.Contains(c.changing, x.Name())
	})
	for _, earlier := range c.periods[max(0, t-*s.Spec.History):t] {
		x = append(append(x, earlier.x...), earlier.treatment)
	}
	return append(x, c.periods[t].x...)
}

// followers returns who has kept to a regime through each period's treatment, and last who also has the outcomes.
func (c course) followers(r regime) [][]int32 {
	still, all := num.Every(len(c.periods[0].present)), [][]int32(nil)
	keep := func(holds func(i int32) bool) {
		still = slices.DeleteFunc(slices.Clone(still), func(i int32) bool { return !holds(i) })
		all = append(all, still)
	}
	for t, p := range c.periods {
		keep(func(i int32) bool { return p.present[i] == 1 && p.treatment.Values()[i] == r.treats[t][i] })
	}
	keep(func(i int32) bool { return c.finished()[i] == 1 })
	return all
}

// finished is 1 for each unit that has its outcomes.
func (c course) finished() []float64 { return c.periods[len(c.periods)-1].stays }

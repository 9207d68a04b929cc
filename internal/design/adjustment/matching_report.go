package adjustment

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/feature"
	"github.com/causal/causal/internal/stat/matching"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

const (
	balanceRows   = 25  // the most covariates shown
	balanceLimit  = 0.1 // the standardised difference that is customarily let pass
	unmatchedRows = 10  // the most unmatched rows named in the text
)

// matches are one assignment's matching, as the report needs it.
type matches struct {
	*matching.Result
	study      study.Study
	assignment study.Assignment
	weights    []float64 // each row's, as a seeker and as a match
	unmatched  []float64 // 1 for a row that found no match
}

// reportMatching says, for the k-th assignment, who was matched, who was not, and how alike the arms are afterwards.
func reportMatching(a *study.Analysis, k int, r *matching.Result, columns int) {
	s, g := a.Study, a.Assignments[k]
	m := matches{r, s, g, num.Added(slices.Clone(r.Own), r.Lent), make([]float64, s.Len())}
	for _, i := range r.Unmatched {
		m.unmatched[i] = 1
	}
	if s.Primary().Name == matchingEstimator {
		a.Assignments[k].Matched = m.weights
		m.sayMethod(&a.Steps)
		if len(r.Unmatched) > 0 {
			a.Among = "found a match"
		}
	}
	if len(s.Absorbed) > 0 {
		a.Note("Matching compares only rows in the same level of %s.", s.AbsorbedNames())
	}
	several := len(s.Treatment.Compared) > 1
	a.Keep(study.Suffixed("match_weight", g.Treated, several), m.weights)
	a.Keep(study.Suffixed("unmatched", g.Treated, several), m.unmatched)

	section := result.Section{ID: "matching", Title: "Matching"}
	if several {
		section.ID = fmt.Sprint("matching-", len(a.Sections)+1)
		section.Title = "Matching for " + g.Name + " = " + g.Treated
	}
	section.Blocks = []result.Block{{Text: m.rule(columns)}, {Table: m.counts()}}
	if n := len(r.Unmatched); n > 0 {
		a.Note("Matching left out %s for want of a match. "+
			"Its estimate is the effect for the rows that found one, which is a different population.",
			num.Counted(n, "row"))
		section.Blocks = append(section.Blocks, result.Block{Text: m.listUnmatched()})
	}
	section.Blocks = append(section.Blocks, m.balance()...)
	a.Sections = append(a.Sections, section)
}

func (m matches) sayMethod(p *study.Sentences) {
	o := m.study.Spec.Matching
	if o.Distance == onEquality {
		p.Say("Rows were matched exactly on every covariate.")
	} else {
		distance := "Euclidean distance on the covariates, each divided by its standard deviation"
		if o.Distance == onPropensity {
			distance = "the fitted propensity"
		}
		p.Say("Each row was matched to its %s in the other arm by %s, with ties averaged.",
			num.Counted(o.Matches, "nearest neighbour"), distance)
	}
	if exact := m.exactNames(); exact != "" && o.Distance != onEquality {
		p.Say("Matches were equal in %s.", exact)
	}
	if o.Caliper > 0 {
		p.Say("The caliper was %s standard deviations.", num.Format(o.Caliper))
	}
	if o.BiasCorrection && o.Distance != onEquality {
		p.Say("A linear regression corrected for the differences that remained (Abadie and Imbens, 2011).")
	}
	if n := len(m.Unmatched); n > 0 {
		p.Say("For %s = %s, matching left out %s for want of a match.",
			m.assignment.Name, m.assignment.Treated, num.Counted(n, "row"))
	}
}

func (m matches) exactNames() string {
	exact, _ := exactColumns(m.study) // The matching has already used them.
	return num.Listed(num.Map(len(exact), func(k int) string { return exact[k].Name() }))
}

func (m matches) listUnmatched() string {
	n := len(m.Unmatched)
	rows := num.Map(min(n, unmatchedRows), func(k int) string {
		return strconv.Itoa(m.study.Position(int(m.Unmatched[k])) + 1)
	})
	text := "The unmatched rows, counted from 1 in the input, are " + strings.Join(rows, ", ")
	if n > len(rows) {
		text += " and " + num.Count(n-len(rows)) + " more"
	}
	return text + ". The column unmatched in rows.parquet marks them all."
}

func (m matches) rule(columns int) string {
	o := m.study.Spec.Matching
	if o.Distance == onEquality {
		return "Each row is compared with all the rows of the other arm that have the same covariates."
	}
	var p study.Sentences
	p.Say("Each row is compared with its %s in the other arm, by the %s, with replacement and with ties averaged.",
		num.Counted(o.Matches, "nearest neighbour"), o.Distance)
	if exact := m.exactNames(); exact != "" {
		p.Say("Matches are equal in %s.", exact)
	}
	if o.Caliper > 0 {
		p.Say("The caliper is %s standard deviations.", num.Format(o.Caliper))
	}
	p.Say("The farthest match is %s standard deviations away.", num.Format(m.Farthest))
	if m.Short > 0 {
		p.Say("%s found fewer than %d.", num.Counted(m.Short, "row"), o.Matches)
	}
	gaps := slices.ContainsFunc(m.study.X, func(c *table.Column) bool { return c.Missing() > 0 })
	if gaps && o.Distance == onCovariates {
		p.Say("A missing covariate counts as its mean, and being missing as one more covariate.")
	}
	if o.BiasCorrection {
		p.Say("A linear regression corrects for the differences that remain.")
	} else if columns > 1 && m.Farthest > 0 {
		p.Say("Inexact matches on several covariates leave a bias that the interval does not count; " +
			"bias_correction reduces it.")
	}
	if m.Pooled {
		p.Say("Many rows share a propensity, so it is rounded to %v standard deviations, "+
			"which lets each kind of row count by how common it is.", matching.PoolWidth)
	}
	if o.Distance == onPropensity {
		p.Say("The interval treats the propensity as known.")
	}
	return p.String()
}

func (m matches) counts() *result.Table {
	g := m.assignment
	t := &result.Table{
		Columns: []string{g.Name, "Rows", "Found a match", "Found none", "Served as a match", "Effective rows"},
	}
	for arm, name := range []string{g.Control, g.Treated} {
		rows := num.Where(len(g.A), func(i int) bool { return g.A[i] == float64(arm) })
		positive := func(x []float64) float64 {
			return float64(len(slices.DeleteFunc(num.Take(x, rows), func(v float64) bool { return v == 0 })))
		}
		w := num.Take(m.weights, rows)
		effective := math.Round(num.Sum(w) * num.Sum(w) / num.Dot(w, w))
		t.Rows = append(t.Rows,
			study.Row(name, float64(len(rows)), positive(m.Own), positive(m.unmatched), positive(m.Lent), effective))
	}
	return t
}

// A matchedFeature holds one covariate's standardised differences between the
// arms, and its means among those who found a match and those who did not.
type matchedFeature struct {
	name                             string
	before, after, matched, leftOver float64
}

// features returns the covariates that vary, the worst balanced first.
func (m matches) features() (all []matchedFeature) {
	s := m.study
	var before, after [2][]float64
	for arm := range before {
		inArm := func(i int) float64 { return num.Indicator(m.assignment.A[i] == float64(arm)) }
		before[arm] = num.Map(s.Len(), func(i int) float64 { return inArm(i) * num.Weight(s.Weights.Values(), i) })
		after[arm] = num.Map(s.Len(), func(i int) float64 { return inArm(i) * m.weights[i] })
	}
	for _, c := range s.X {
		if len(c.Levels()) > maxMatchLevels {
			continue
		}
		for _, f := range feature.Expand(c, feature.OneHot) {
			x := f.Values
			spread := math.Sqrt((num.Variance(x, before[0]) + num.Variance(x, before[1])) / 2)
			gap := func(w [2][]float64) float64 { return (num.Mean(x, w[1]) - num.Mean(x, w[0])) / spread }
			if spread > 0 && slices.Min(x) < slices.Max(x) {
				all = append(all,
					matchedFeature{f.Name, gap(before), gap(after), num.Mean(x, m.Own), num.Mean(x, m.unmatched)})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b matchedFeature) int {
		return cmp.Compare(math.Abs(b.after), math.Abs(a.after))
	})
	return all
}

func (m matches) balance() []result.Block {
	all := m.features()
	if len(all) == 0 {
		return nil
	}
	text := fmt.Sprintf("After matching, the arms differ by at most %.2f standard deviations, in %s; "+
		"more than %v is usually thought too much.", math.Abs(all[0].after), all[0].name, balanceLimit)
	if len(all) > balanceRows {
		text += fmt.Sprintf(" The worst %d of %s are shown.", balanceRows, num.Count(len(all)))
	}
	before := result.Series{Name: "Before matching", Mark: result.Dots}
	after := result.Series{Name: "After matching", Mark: result.Dots}
	who := &result.Table{
		Caption: "Who was left unmatched",
		Columns: []string{"Covariate", "Mean among the matched", "Mean among the unmatched"},
	}
	for _, f := range all[:min(len(all), balanceRows)] {
		before.Points = append(before.Points, result.Point{Label: f.name, X: result.Number(f.before)})
		after.Points = append(after.Points, result.Point{Label: f.name, X: result.Number(f.after)})
		who.Rows = append(who.Rows, study.Row(f.name, f.matched, f.leftOver))
	}
	figure := &result.Figure{
		Name: "matching-balance", Title: "Balance before and after matching", Layout: result.Rows,
		X: result.Axis{
			Label:  "Treated minus control, in standard deviations",
			Guides: []result.Number{-balanceLimit, 0, balanceLimit},
		},
		Series: []result.Series{after, before},
	}
	if len(m.Unmatched) == 0 {
		return []result.Block{{Text: text}, {Figure: figure}}
	}
	return []result.Block{{Table: who}, {Text: text}, {Figure: figure}}
}

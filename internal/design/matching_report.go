package design

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/matching"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

const (
	balanceRows   = 25  // the most covariates shown
	balanceLimit  = 0.1 // the standardised difference that is customarily let pass
	unmatchedRows = 10  // the most unmatched rows named in the text
)

// reportMatching says who was matched, who was not, and how alike the arms are afterwards.
func (a *Analysis) reportMatching(g Assignment, r *matching.Result, columns int) {
	s, several := a.Study, len(a.Study.Treatment.Compared) > 1
	weights, unmatched := added(slices.Clone(r.Own), r.Lent), make([]float64, s.Len())
	for _, i := range r.Unmatched {
		unmatched[i] = 1
	}
	if s.Spec.Estimators[0] == matchingEstimator {
		k := slices.IndexFunc(a.Assignments, func(other Assignment) bool { return other.Treated == g.Treated })
		a.Assignments[k].Matched, a.unmatched = weights, a.unmatched || len(r.Unmatched) > 0
	}
	a.keep(suffixed("match_weight", g.Treated, several), weights)
	a.keep(suffixed("unmatched", g.Treated, several), unmatched)

	section := result.Section{ID: "matching", Title: "Matching"}
	if several {
		section.ID, section.Title = fmt.Sprint("matching-", len(a.Sections)+1), "Matching for "+g.Name+" = "+g.Treated
	}
	section.Blocks = []result.Block{{Text: s.matchingRule(r, columns)}, {Table: matchCounts(g, r, unmatched, weights)}}
	if n := len(r.Unmatched); n > 0 {
		a.note(fmt.Sprintf("Matching left out %s for want of a match. Its estimate is the effect for the rows that found one, which is a different population.", num.Counted(n, "row")))
		rows := num.Map(min(n, unmatchedRows), func(k int) string { return fmt.Sprint(s.Position(int(r.Unmatched[k])) + 1) })
		text := "The unmatched rows, counted from 1 in the input, are " + strings.Join(rows, ", ")
		if n > len(rows) {
			text += " and " + num.Count(n-len(rows)) + " more"
		}
		section.Blocks = append(section.Blocks, result.Block{Text: text + ". The column unmatched in rows.parquet marks them all."})
	}
	section.Blocks = append(section.Blocks, s.matchBalance(g, r, weights, unmatched)...)
	a.Sections = append(a.Sections, section)
}

func (s Study) matchingRule(r *matching.Result, columns int) string {
	m := s.Spec.Matching
	if m.Distance == onEquality {
		return "Each row is compared with all the rows of the other arm that have the same covariates."
	}
	sentences := []string{fmt.Sprintf("Each row is compared with its %s in the other arm, by the %s, with replacement and with ties averaged.",
		num.Counted(m.Matches, "nearest neighbour"), m.Distance)}
	say := func(holds bool, format string, args ...any) {
		if holds {
			sentences = append(sentences, fmt.Sprintf(format, args...))
		}
	}
	gaps := slices.ContainsFunc(s.X, func(c *table.Column) bool { return c.Missing() > 0 })
	say(len(m.Exact) > 0, "Matches are equal in %s.", strings.Join(m.Exact, ", "))
	say(m.Caliper > 0, "The caliper is %s standard deviations.", num.Format(m.Caliper))
	say(true, "The farthest match is %s standard deviations away.", num.Format(r.Farthest))
	say(r.Short > 0, "%s found fewer than %d.", num.Counted(r.Short, "row"), m.Matches)
	say(gaps && m.Distance == onCovariates, "A missing covariate counts as its mean, and being missing as one more covariate.")
	say(m.BiasCorrection, "A linear regression corrects for the differences that remain.")
	say(!m.BiasCorrection && columns > 1 && r.Farthest > 0, "Inexact matches on several covariates leave a bias that the interval does not count; bias_correction reduces it.")
	say(r.Pooled, "Many rows share a propensity, so it is rounded to %v standard deviations, which lets each kind of row count by how common it is.", matching.PoolWidth)
	say(m.Distance == onPropensity, "The interval treats the propensity as known.")
	return strings.Join(sentences, " ")
}

func matchCounts(g Assignment, r *matching.Result, unmatched, weights []float64) *result.Table {
	t := &result.Table{Columns: []string{g.Name, "Rows", "Found a match", "Found none", "Served as a match", "Effective rows"}}
	for arm, name := range []string{g.Control, g.Treated} {
		rows := num.Where(len(g.A), func(i int) bool { return g.A[i] == float64(arm) })
		positive := func(x []float64) result.Value {
			return result.Num(len(slices.DeleteFunc(num.Take(x, rows), func(v float64) bool { return v == 0 })))
		}
		w := num.Take(weights, rows)
		t.Rows = append(t.Rows, []result.Value{
			result.Text(name), result.Num(len(rows)), positive(r.Own), positive(unmatched), positive(r.Lent), result.Num(math.Round(num.Sum(w) * num.Sum(w) / num.Dot(w, w))),
		})
	}
	return t
}

// A matchedFeature holds one covariate's standardised differences between the
// arms, and its means among those who found a match and those who did not.
type matchedFeature struct {
	name                             string
	before, after, matched, leftOver float64
}

// matchedFeatures returns the covariates that vary, the worst balanced first.
func (s Study) matchedFeatures(g Assignment, r *matching.Result, weights, unmatched []float64) (all []matchedFeature) {
	var before, after [2][]float64
	for arm := range before {
		before[arm] = num.Map(s.Len(), func(i int) float64 { return num.Indicator(g.A[i] == float64(arm)) * num.Weight(s.Weights.Values(), i) })
		after[arm] = num.Map(s.Len(), func(i int) float64 { return num.Indicator(g.A[i] == float64(arm)) * weights[i] })
	}
	for _, c := range s.X {
		if len(c.Levels()) > maxMatchLevels {
			continue
		}
		for _, f := range Features(c, false) {
			spread := math.Sqrt((num.Variance(f.Values, before[0]) + num.Variance(f.Values, before[1])) / 2)
			gap := func(w [2][]float64) float64 { return (num.Mean(f.Values, w[1]) - num.Mean(f.Values, w[0])) / spread }
			if spread > 0 && slices.Min(f.Values) < slices.Max(f.Values) {
				all = append(all, matchedFeature{f.Name, gap(before), gap(after), num.Mean(f.Values, r.Own), num.Mean(f.Values, unmatched)})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b matchedFeature) int { return cmp.Compare(math.Abs(b.after), math.Abs(a.after)) })
	return all
}

func (s Study) matchBalance(g Assignment, r *matching.Result, weights, unmatched []float64) []result.Block {
	all := s.matchedFeatures(g, r, weights, unmatched)
	if len(all) == 0 {
		return nil
	}
	text := fmt.Sprintf("After matching, the arms differ by at most %.2f standard deviations, in %s; more than %v is usually thought too much.", math.Abs(all[0].after), all[0].name, balanceLimit)
	if len(all) > balanceRows {
		text += fmt.Sprintf(" The worst %d of %s are shown.", balanceRows, num.Count(len(all)))
	}
	before, after := result.Series{Name: "Before matching", Mark: result.Dots}, result.Series{Name: "After matching", Mark: result.Dots}
	who := &result.Table{Caption: "Who was left unmatched", Columns: []string{"Covariate", "Mean among the matched", "Mean among the unmatched"}}
	for _, f := range all[:min(len(all), balanceRows)] {
		before.Points = append(before.Points, result.Point{Label: f.name, X: result.Number(f.before)})
		after.Points = append(after.Points, result.Point{Label: f.name, X: result.Number(f.after)})
		who.Rows = append(who.Rows, []result.Value{result.Text(f.name), result.Num(f.matched), result.Num(f.leftOver)})
	}
	blocks := []result.Block{{Table: who}, {Text: text}, {Figure: &result.Figure{
		Name: "matching-balance", Title: "Balance before and after matching", Layout: result.Rows, Series: []result.Series{after, before},
		X: result.Axis{Label: "Treated minus control, in standard deviations", Guides: []result.Number{-balanceLimit, 0, balanceLimit}},
	}}}
	if len(r.Unmatched) == 0 {
		return blocks[1:]
	}
	return blocks
}

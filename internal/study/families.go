package study

import (
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/pipeline/result"
)

// families lists the members of each family of effects that could be estimated, in order of appearance.
func (found Findings) families() (families [][]int) {
	place := map[string]int{}
	for k, e := range found.Effects {
		if e.Family == "" || !num.Finite(found.Intervals[k].StdError) {
			continue
		}
		if _, seen := place[e.Family]; !seen {
			place[e.Family], families = len(families), append(families, nil)
		}
		families[place[e.Family]] = append(families[place[e.Family]], k)
	}
	return families
}

// Joint returns the given effects with their covariance: the correlations of
// the first split's influence, at the pooled estimates and variances.
func (found Findings) Joint(members []int) infer.Family {
	n := len(members)
	estimates := num.Map(n, func(j int) estimators.Estimate { return found.Effects[members[j]].Estimate })
	family := found.Study.Family(estimates...)
	for _, k := range members {
		if df := found.Intervals[k].DF; found.Effects[k].Unrelated && (df < family.DF || family.DF == 0) {
			family.DF = df
		}
	}
	family.Restate(num.Map(n, func(j int) estimators.Interval {
		k := members[j]
		return found.methods[k].Equivalent(found.Intervals[k], family.DF, found.Study.Spec.Level)
	}))
	return family
}

// Holm returns the given effects' p-values, adjusted for their number.
func (found Findings) Holm(members []int) []float64 {
	return infer.Holm(num.Map(len(members), func(j int) float64 { return found.Intervals[members[j]].PValue }))
}

// MostJoint is the most effects whose covariance is worth its cost, which grows as their number squared.
const MostJoint = 200

// bandLevel returns the level of each member's part of a band: by Bonferroni, where the covariance is not to be had.
func (found Findings) bandLevel(members []int) float64 {
	s := found.Study
	unrelated := func(k int) bool { return found.Effects[k].Unrelated }
	if len(members) > MostJoint || slices.ContainsFunc(members, unrelated) {
		return 1 - (1-s.Spec.Level)/float64(len(members))
	}
	return found.Joint(members).BandLevel(s.Spec.Level, s.Seed().For("band"))
}

func (found *Findings) addBands() {
	for _, members := range found.families() {
		level := found.bandLevel(members)
		adjusted := found.Holm(members)
		for j, k := range members {
			i, e := found.Intervals[k], &found.Estimates[k]
			band := found.methods[k].Interval(infer.Around(i.Estimate, i.Variance, i.DF, level), level)
			e.PAdjusted = new(result.Number(adjusted[j]))
			e.BandLow, e.BandHigh = new(result.Number(band.Low)), new(result.Number(band.High))
		}
	}
}

// testGroups adds a section with, for each `by` column, the test that its groups share one effect.
func (found *Findings) testGroups() {
	if found.Study.Spec.Sequential != nil {
		return // The test assumes one look.
	}
	size := 1 - found.Study.Spec.Level
	tests := &result.Table{Columns: []string{"Effect", "Groups", "Wald statistic", "p", "Reading"}}
	var pValues []float64
	for _, members := range found.families() {
		first := found.Effects[members[0]]
		ofGroups := slices.ContainsFunc(found.Study.Spec.By, func(column string) bool {
			_, keyed := first.By[column]
			return keyed
		})
		if len(members) < 2 || !ofGroups {
			continue
		}
		test := found.Joint(members).AllEqual()
		pValues = append(pValues, test.PValue)
		tests.Rows = append(tests.Rows, []result.Value{
			result.Text(first.Family), result.Num(len(members)), result.Num(test.Statistic), result.Num(test.PValue),
		})
	}
	if tests.Rows == nil {
		return
	}
	text := fmt.Sprintf("Groups' estimates differ by chance even when their true effects are the same. "+
		"A Wald test asks whether they differ by more, at the %s level.", num.Percent(size))
	if len(pValues) > 1 {
		text += " The reading allows for the number of tests, by Holm's method."
	}
	for k, p := range infer.Holm(pValues) {
		reading := "no clear difference"
		if !num.Finite(p) {
			reading = "cannot be told"
		} else if p < size {
			reading = "they differ"
		}
		tests.Rows[k] = append(tests.Rows[k], result.Text(reading))
	}
	found.Sections = append(found.Sections, result.Section{
		ID: "group-differences", Title: "Do the groups differ?", Blocks: []result.Block{{Text: text}, {Table: tests}},
	})
}

package design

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

// joint returns the given effects with their covariance: the correlations of
// the first split's influence, at the pooled estimates and variances.
func (found Findings) joint(members []int) infer.Family {
	n := len(members)
	family := infer.NewFamily(num.Map(n, func(j int) estimators.Estimate { return found.Effects[members[j]].Estimate }), found.Study.Clusters)
	family.Restate(num.Map(n, func(j int) estimators.Interval { return found.Intervals[members[j]] }))
	return family
}

func (found *Findings) addBands() {
	s := found.Study
	for _, members := range found.families() {
		level := found.joint(members).BandLevel(s.Spec.Level, s.Seed().For("band"))
		adjusted := infer.Holm(num.Map(len(members), func(j int) float64 { return found.Intervals[members[j]].PValue }))
		for j, k := range members {
			i, e := found.Intervals[k], &found.Estimates[k]
			band := infer.Around(i.Estimate, i.Variance, i.DF, level)
			e.PAdjusted, e.BandLow, e.BandHigh = new(result.Number(adjusted[j])), new(result.Number(band.Low)), new(result.Number(band.High))
		}
	}
}

// testGroups adds a section with, for each `by` column, the test that its groups share one effect.
func (found *Findings) testGroups() {
	var rows [][]result.Value
	for _, members := range found.families() {
		first := found.Effects[members[0]]
		if len(members) < 2 || !slices.ContainsFunc(found.Study.Spec.By, func(column string) bool { _, keyed := first.By[column]; return keyed }) {
			continue
		}
		test := found.joint(members).AllEqual()
		reading := "no clear difference"
		if !num.Finite(test.PValue) {
			reading = "cannot be told"
		} else if test.PValue < 1-found.Study.Spec.Level {
			reading = "they differ"
		}
		rows = append(rows, []result.Value{result.Text(first.Family), result.Num(len(members)), result.Num(test.Statistic), result.Num(test.PValue), result.Text(reading)})
	}
	if rows != nil {
		found.Sections = append(found.Sections, result.Section{ID: "group-differences", Title: "Do the groups differ?", Blocks: []result.Block{
			{Text: fmt.Sprintf("Groups' estimates differ by chance even when their true effects are the same. A Wald test asks whether they differ by more, at the %s level.", num.Percent(1-found.Study.Spec.Level))},
			{Table: &result.Table{Columns: []string{"Effect", "Groups", "Wald statistic", "p", "Reading"}, Rows: rows}},
		}})
	}
}

package study

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/io/table"
)

// The keys of a survey, and of least squares.
var (
	SurveyStrata = Key{Name: "strata", Flag: "the `COLUMN` of a survey's strata"}
	FixedEffects = Key{Name: "fixed_effects", Flag: "the `COLUMNS` whose every level gets an effect", List: true}
	SecondWay    = Key{Name: "second_cluster", Flag: "a second `COLUMN` to cluster by"}
)

// Sampling returns how the study's units depend on each other.
func (s Study) Sampling() infer.Sampling {
	sampling := s.sampling
	sampling.Clusters, sampling.Tally = s.Clusters, s.Tally
	return sampling
}

// Independent reports whether the units were drawn one by one, from a single population.
func (s Study) Independent() bool {
	return s.Clusters == nil && s.sampling.Strata == nil && (s.Tally == nil || !s.Tally.Clustered)
}

// Infer returns an estimate's interval, with the study's clusters, strata and level.
func (s Study) Infer(e estimators.Estimate) estimators.Interval {
	return s.Sampling().Infer(e, s.Spec.Level)
}

// Family returns some estimates with their covariance, by the rule of [Study.Infer].
func (s Study) Family(es ...estimators.Estimate) infer.Family { return s.Sampling().Family(es...) }

func (s *Study) assignClusters() error {
	if s.Spec.Strata != "" {
		return s.assignStrata()
	}
	var p Problems
	for _, u := range append(Uses("cluster", 0, s.Spec.Cluster), Uses(SecondWay.Name, 0, s.Spec.SecondCluster)...) {
		if FewValues(s.Table.Column(u.Column), 1) {
			p.Refuse(u.Key, fmt.Sprintf("the cluster column %q has a single value", u.Column),
				"a variance needs at least two clusters, and a trustworthy one some dozens")
		}
	}
	if s.Spec.Cluster != "" {
		s.Clusters, _ = s.Table.Column(s.Spec.Cluster).Groups()
		*s = s.ClusteredAgainBy(s.Spec.SecondCluster)
	}
	return p.Err()
}

// ClusteredAgainBy returns a study that has clusters with the named column as its second way, or with none.
func (s Study) ClusteredAgainBy(column string) Study {
	s.sampling.Second, s.sampling.Pairs = nil, nil
	if column != "" {
		second := absorb.FactorOf(s.Table.Column(column))
		s.sampling.Second, s.sampling.Pairs = second.Of, absorb.Numbered(s.Clusters).Crossed(second).Of
	}
	return s
}

// assignStrata numbers the clusters within their strata. It counts them in all the rows read,
// since those that are filtered out or lack a value were drawn too: the rest are a subpopulation.
func (s *Study) assignStrata() error {
	all, used := s.Unfiltered, s.Source
	if s.Len() == all.Len() {
		used = nil
	} else if s.unfilteredSource != nil {
		used = num.Map(s.Len(), func(i int) int32 {
			row, _ := slices.BinarySearch(s.unfilteredSource, s.Source[i])
			return int32(row)
		})
	}
	strata, labels := absorb.FactorOf(all.Column(s.Spec.Strata)), all.Column(cmp.Or(s.Spec.Cluster, s.Spec.Strata))
	clusters := absorb.Factor{Of: num.Every(all.Len()), Levels: all.Len()}
	if s.Spec.Cluster != "" {
		clusters = strata.Crossed(absorb.FactorOf(labels))
		s.Clusters = num.Take(clusters.Of, used)
	}
	drawn, seen := make([]int, strata.Levels), make([]bool, clusters.Levels)
	for i, c := range clusters.Of {
		if !seen[c] && !math.IsNaN(labels.Values()[i]) {
			seen[c] = true
			drawn[strata.Of[i]]++
		}
	}
	s.sampling.Strata, s.sampling.Drawn = num.Take(strata.Of, used), drawn
	return s.checkStrata()
}

// checkStrata says what is done about a stratum of one cluster, and refuses a survey that has few others.
func (s *Study) checkStrata() error {
	strata, noun := s.Table.Column(s.Spec.Strata), s.IndependentNoun()
	_, first := strata.Groups()
	var lone []string
	for _, i := range first {
		if s.sampling.Drawn[s.sampling.Strata[i]] == 1 {
			lone = append(lone, strata.Text(int(i)))
		}
	}
	const merge = "merge each such stratum with a similar one, by `derive`"
	switch {
	case 2*len(lone) > len(first):
		return fault.New("%s of the %s values of %q hold a single %s, and a variance needs two in a stratum",
			num.Count(len(lone)), num.Count(len(first)), strata.Name(), noun).In("strata").
			Try("check that `strata` names the strata and `cluster` the units drawn within them, or %s", merge)
	case lone != nil && s.Spec.Bootstrap > 0:
		return fault.New("%s = %s holds a single %s, which resampling cannot vary", strata.Name(), lone[0], noun).
			In("bootstrap").Try("remove `bootstrap`, or %s", merge)
	case lone != nil:
		s.Note("There is a single %s in %s = %s. It is compared with the mean of all strata, which errs toward "+
			"a wider interval. To avoid that, %s.", noun, strata.Name(), Some(lone), merge)
	}
	return nil
}

// ClusterColumn returns the clusters' labels, which in a survey name the stratum too, or nil if there are none.
func (s Study) ClusterColumn() *table.Column {
	c := s.Table.Column(s.Spec.Cluster)
	if s.Spec.Cluster == "" || s.Spec.Strata == "" {
		return c
	}
	of, first := s.independent()
	strata := s.Table.Column(s.Spec.Strata)
	labels := num.Map(len(first), func(k int) string {
		return fmt.Sprintf("%s in %s %s", c.Text(int(first[k])), strata.Name(), strata.Text(int(first[k])))
	})
	return table.Categories(c.Name(), num.Map(len(of), func(i int) float64 { return float64(of[i]) }), labels)
}

// drawInStrata returns the weight in one resample of each cluster, given its first unit.
// It draws one fewer than each stratum has, and rescales (Rao and Wu, 1988).
func (s Study) drawInStrata(first []int32, random *rand.Rand) []float64 {
	members, copies := make([][]int, len(s.sampling.Drawn)), make([]float64, len(first))
	for c, i := range first {
		members[s.sampling.Strata[i]] = append(members[s.sampling.Strata[i]], c)
	}
	for stratum, g := range s.sampling.Drawn {
		for range g - 1 {
			if k := random.IntN(g); k < len(members[stratum]) {
				copies[members[stratum][k]] += float64(g) / float64(g-1)
			}
		}
	}
	return copies
}

// samplingWords ends the sentence on where the variance comes from.
func (s Study) samplingWords() (words string) {
	sp := s.Spec
	ways := slices.DeleteFunc([]string{sp.Cluster, sp.SecondCluster}, func(name string) bool { return name == "" })
	if sp.Cluster != "" {
		words = ", clustered by " + strings.Join(ways, " and by ")
	}
	if sp.Strata != "" {
		words += ", within the survey's strata (" + sp.Strata + ")"
	}
	return words
}

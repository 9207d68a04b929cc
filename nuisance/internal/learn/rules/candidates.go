package rules

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn/terms"
)

// The parts of a term's price.
const (
	basePrice  = 1.0
	firstPrice = 0.6  // for the choice of the first factor's feature, as a share of what chance gives the best of them
	laterPrice = 1.0  // the same for each later factor
	crowding   = 20.0 // a plain feature costs at most this times the features for each row
	cutPrice   = 4.0  // for the choice of a cut
)

// price returns the gain, in units of the noise variance, for which a term is
// worth having. A plain feature is cheap, since leaving out a confounder costs
// more than fitting noise. The more terms of a kind there are to try, the more
// one of them gains by chance.
func price(t terms.Term, s *terms.Sample) float64 {
	choice := 2 * math.Log(float64(s.Encoder.Width()+1))
	isArm := func(f terms.Factor) bool { return int(f.Feature) < s.Encoder.Arm }
	factors := slices.DeleteFunc(slices.Clone(t.Factors()), isArm)
	if t == terms.Of(int(t[0].Feature)) {
		return min(basePrice+firstPrice*choice, crowding*float64(s.Encoder.Width())/float64(s.Rows))
	}
	total := basePrice
	for k, f := range factors {
		if k == 0 {
			total += firstPrice * choice
		} else {
			total += laterPrice * choice
		}
		if f.Shape != terms.Linear {
			total += cutPrice
		}
	}
	return total
}

// around returns candidates suggested by the chosen terms. The near ones resemble
// those, so that their worth shows only beside them. The far ones can be judged alone.
func around(s *terms.Sample, chosen []terms.Term) (near, far []terms.Term) {
	if len(chosen) == 0 {
		return nil, nil
	}
	features, factors := used(chosen)
	linear := s.Linear()
	near = slices.Concat(
		neighbours(s, chosen),
		terms.Products(s.Free()[1:], chosen),
		s.Hinges(features, 0.05, 0.15, 0.38, 0.62, 0.85, 0.95),
	)
	far = slices.Concat(
		terms.Products(first(chosen, 30), first(factors, 30)),
		terms.Products(first(features, 12), first(linear, 100)),
	)
	if len(linear) <= 32 {
		far = append(far, terms.Products(linear, linear)...)
	}
	return near, far
}

// neighbours returns terms one change away from the chosen: with a factor taken
// out, a cut moved, or a step made a hinge.
func neighbours(s *terms.Sample, chosen []terms.Term) []terms.Term {
	var out []terms.Term
	for _, t := range chosen {
		for k, f := range t.Factors() {
			var others terms.Term
			copy(others[:], slices.Delete(slices.Clone(t.Factors()), k, k+1))
			out = append(out, others)
			out = append(out, terms.Products([]terms.Term{others}, variants(s, f))...)
		}
	}
	return out
}

// variants returns factors of the same feature that could stand in for f.
func variants(s *terms.Sample, f terms.Factor) []terms.Term {
	feature := terms.Of(int(f.Feature))
	sorted := s.Glance(f.Feature)
	if f.Shape == terms.Linear {
		low, high := sorted[0], sorted[len(sorted)-1]
		if hinges := s.Hinges([]terms.Term{feature}, 0.3, 0.49, 0.51, 0.7); len(hinges) > 0 {
			return hinges
		}
		return []terms.Term{
			{{Shape: terms.Above, Feature: f.Feature, Cut: (low + high) / 2}},
			{{Shape: terms.Below, Feature: f.Feature, Cut: (low + high) / 2}},
		}
	}
	out := []terms.Term{feature}
	place, _ := slices.BinarySearch(sorted, f.Cut)
	for _, shift := range []int{-12, -3, 3, 12} {
		if k := place + shift; k > 0 && k < len(sorted) && sorted[k-1] < sorted[len(sorted)-1] {
			out = append(out, terms.Term{{Shape: f.Shape, Feature: f.Feature, Cut: (sorted[k-1] + sorted[k]) / 2}})
		}
	}
	twin := map[terms.Shape]terms.Shape{
		terms.Above: terms.Rising, terms.Rising: terms.Above,
		terms.Below: terms.Falling, terms.Falling: terms.Below,
	}
	return append(out, terms.Term{{Shape: twin[f.Shape], Feature: f.Feature, Cut: f.Cut}})
}

// used returns a linear term for each feature that the chosen terms read, and each of their factors as a term.
func used(chosen []terms.Term) (features, factors []terms.Term) {
	for _, t := range chosen {
		for _, f := range t.Factors() {
			features, factors = append(features, terms.Of(int(f.Feature))), append(factors, terms.Term{f})
		}
	}
	return terms.Union(features), terms.Union(factors)
}

// first returns the first count of the terms, or all.
func first(list []terms.Term, count int) []terms.Term { return list[:min(count, len(list))] }

func indices(n int) []int { return num.Map(n, func(j int) int { return j }) }

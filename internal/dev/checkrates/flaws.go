package main

import (
	"cmp"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// placesSortedBy returns each row's number in a file sorted by a.
func placesSortedBy(a []float64) []float64 {
	order := num.Every(len(a))
	slices.SortStableFunc(order, func(i, j int32) int { return cmp.Compare(a[i], a[j]) })
	places := make([]float64, len(a))
	for place, i := range order {
		places[i] = float64(place + 1)
	}
	return places
}

func addRowNumber(s *sample) { s.columns["x_row"] = placesSortedBy(s.columns["a"]) }

// addDate makes the treatment a flag for after a launch. The date is no covariate.
func addDate(s *sample) {
	places := placesSortedBy(s.columns["a"])
	s.columns["day"] = num.Map(len(places), func(i int) float64 { return float64(int(places[i]) / 50) })
}

func addOutcomesCopy(s *sample) {
	y := s.columns["y"]
	s.columns["x_copy"] = num.Map(len(y), func(i int) float64 { return y[i] + 0.15*s.random.NormFloat64() })
}

// addBeforeAndAfter makes the outcome the change from one covariate to another.
func addBeforeAndAfter(s *sample) {
	y := s.columns["y"]
	before := num.Map(len(y), func(int) float64 { return 70 + 10*s.random.NormFloat64() })
	s.columns["x_before"] = before
	s.columns["x_after"] = num.Map(len(y), func(i int) float64 { return before[i] + y[i] })
}

func setOne(column string, value float64) func(*sample) {
	return func(s *sample) { s.columns[column][s.random.IntN(len(s.columns[column]))] = value }
}

// coarsen leaves the covariates two values each, so that rows repeat by chance. It is no flaw.
func coarsen(s *sample) {
	for name, values := range s.columns {
		for i, v := range values {
			if name[0] == 'x' || name == "unaffected" {
				values[i] = num.Indicator(v > 0)
			}
		}
	}
}

func loadTenthTwice(s *sample) {
	for name, values := range s.columns {
		s.columns[name] = append(values, values[len(values)/2:][:len(values)/10]...)
	}
}

func switchOneArm(s *sample) {
	a := s.columns["a"]
	a[len(a)-1] = 1 - a[len(a)-1]
}

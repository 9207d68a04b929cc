package simplex

import (
	"cmp"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// A support is the points in use, with the Cholesky factor of their inner products. Each point gains a
// coordinate whose square is lift, which turns the sum to one into plain non-negative least squares.
type support struct {
	problem
	lift    float64
	members []int
	lower   [][]float64
	mass    []float64 // the members' weights, up to a factor
}

// activeSet follows Wolfe (1976): add the points that help most, and drop those whose weights fall to zero.
func (p problem) activeSet(start []float64) ([]float64, error) {
	s := support{problem: p, lift: cmp.Or(slices.Min(p.squares)+p.ridge, 1)}
	for j, w := range start {
		if w > 0 {
			s.add(j, w/s.lift)
		}
	}
	if s.members == nil {
		s.add(slices.Index(p.squares, slices.Min(p.squares)), 1/s.lift)
	}
	least, batch := math.Inf(1), 1
	for range 100 + 20*len(p.points) {
		s.settle()
		w := make([]float64, len(p.points))
		for k, share := range normalised(s.mass) {
			w[s.members[k]] = share
		}
		x := p.mix(w)
		loss := dot(x, x) + p.ridge*dot(w, w)
		gains := num.Map(len(w), func(j int) float64 {
			if w[j] > 0 {
				return 0
			}
			return (loss - dot(p.points[j], x)) / math.Sqrt((p.squares[j]+s.lift)*s.lift)
		})
		// Many at once are quicker, but only the best alone is sure to help.
		stalled := !(loss < least)
		if stalled && batch == 1 {
			return w, nil
		}
		batch = 1
		if !stalled {
			batch += len(s.members) / 4
		}
		least = min(least, loss)
		if !s.addBest(gains, batch) {
			return w, nil
		}
	}
	return nil, ErrStuck
}

// addBest adds up to so many of the points with the greatest gains, and reports whether there was any.
func (s *support) addBest(gains []float64, most int) bool {
	const negligible = 1e-12
	helpful := num.Where(len(gains), func(j int) bool { return gains[j] > negligible })
	slices.SortStableFunc(helpful, func(a, b int32) int { return cmp.Compare(gains[b], gains[a]) })
	before := len(s.members)
	for _, j := range helpful[:min(most, len(helpful))] {
		s.add(int(j), 0)
	}
	return len(s.members) > before
}

// add makes a point a member, unless the members already span it.
func (s *support) add(j int, mass float64) {
	row := make([]float64, len(s.members), len(s.members)+1)
	for k, member := range s.members {
		row[k] = (dot(s.points[j], s.points[member]) + s.lift - dot(row[:k], s.lower[k])) / s.lower[k][k]
	}
	whole := s.squares[j] + s.ridge + s.lift
	rest := whole - dot(row, row)
	if !(rest > 1e-14*whole) {
		return
	}
	s.members, s.mass = append(s.members, j), append(s.mass, mass)
	s.lower = append(s.lower, append(row, math.Sqrt(rest)))
}

// remove drops the k-th member, and rotates the factor back into a triangle.
func (s *support) remove(k int) {
	s.members, s.mass = slices.Delete(s.members, k, k+1), slices.Delete(s.mass, k, k+1)
	s.lower = slices.Delete(s.lower, k, k+1)
	for i := k; i < len(s.lower); i++ {
		length := math.Hypot(s.lower[i][i], s.lower[i][i+1])
		cos, sin := s.lower[i][i]/length, s.lower[i][i+1]/length
		for _, row := range s.lower[i:] {
			row[i], row[i+1] = cos*row[i]+sin*row[i+1], cos*row[i+1]-sin*row[i]
		}
		s.lower[i] = s.lower[i][:i+1]
	}
}

// settle moves toward the members' best weights of any sign, dropping each that reaches zero on the way.
func (s *support) settle() {
	for {
		goal := make([]float64, len(s.members))
		for k, row := range s.lower {
			goal[k] = (1 - dot(goal[:k], row)) / row[k]
		}
		for k, row := range slices.Backward(s.lower) {
			goal[k] /= row[k]
			addScaled(goal[:k], -goal[k], row)
		}
		first, step := -1, math.Inf(1)
		for k, g := range goal {
			if reach := s.mass[k] / cmp.Or(s.mass[k]-g, 1); g <= 0 && reach < step {
				first, step = k, reach
			}
		}
		if first < 0 {
			s.mass = goal
			return
		}
		for k, g := range goal {
			s.mass[k] = max(0, s.mass[k]+step*(g-s.mass[k]))
		}
		s.remove(first)
	}
}

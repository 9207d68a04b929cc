package matching

import (
	"cmp"
	"math"
	"slices"
)

// tie is how far apart two squared distances may be and still count as equal.
const tie = 1e-9

// A site is the rows of one arm that share a position. Searching among sites,
// not rows, keeps the work linear however many rows tie.
type site struct {
	rows  []int32
	point []float64
}

// A tree is a k-d tree, held in the order of its sites: the middle one of a
// range splits the rest along its axis.
type tree struct {
	sites  []site
	axis   []int
	points []float64 // the sites' points end to end, for a scan without pointers
	dims   int
}

const leafSize = 16

// newTree holds the given rows, at the positions that columns give them.
func newTree(columns [][]float64, rows []int32) *tree {
	compare := func(i, j int32) int {
		for _, column := range columns {
			if c := cmp.Compare(column[i], column[j]); c != 0 {
				return c
			}
		}
		return 0
	}
	rows = slices.Clone(rows)
	slices.SortFunc(rows, func(i, j int32) int { return cmp.Or(compare(i, j), cmp.Compare(i, j)) })
	t := &tree{dims: len(columns)}
	for start, end := 0, 0; start < len(rows); start = end {
		for end < len(rows) && compare(rows[start], rows[end]) == 0 {
			end++
		}
		t.sites = append(t.sites, site{rows: rows[start:end]})
	}
	t.axis = make([]int, len(t.sites))
	t.split(columns, 0, len(t.sites))
	t.points = make([]float64, len(t.sites)*t.dims)
	for s := range t.sites {
		t.sites[s].point = t.points[s*t.dims : (s+1)*t.dims]
		for d, column := range columns {
			t.sites[s].point[d] = column[t.sites[s].rows[0]]
		}
	}
	return t
}

// split orders a range of sites along the axis on which they vary most.
func (t *tree) split(columns [][]float64, low, high int) {
	if high-low <= leafSize {
		return
	}
	sites, middle, most := t.sites[low:high], (low+high)/2, -1.0
	for d, column := range columns {
		var sum, squares float64
		for _, s := range sites {
			x := column[s.rows[0]] - column[sites[0].rows[0]]
			sum, squares = sum+x, squares+x*x
		}
		if spread := squares - sum*sum/float64(len(sites)); spread > most {
			t.axis[middle], most = d, spread
		}
	}
	column := columns[t.axis[middle]]
	slices.SortFunc(sites, func(a, b site) int {
		return cmp.Or(cmp.Compare(column[a.rows[0]], column[b.rows[0]]), cmp.Compare(a.rows[0], b.rows[0]))
	})
	t.split(columns, low, middle)
	t.split(columns, middle+1, high)
}

type candidate struct {
	site     int32
	distance float64 // squared
}

// A search finds the sites of the k rows nearest a point, and all that tie with the last.
type search struct {
	*tree
	point   []float64
	k       int
	bound   float64     // no site farther than this can be among them
	found   []candidate // nearest first
	offsets []float64   // how far the point lies outside the current range, along each axis
}

// nearest looks no farther than the squared distance limit.
func (t *tree) nearest(point []float64, k int, limit float64) []candidate {
	s := search{tree: t, point: point, k: k, bound: limit + tie, offsets: make([]float64, t.dims)}
	s.descend(0, len(t.sites), 0)
	return s.found
}

func (s *search) descend(low, high int, least float64) {
	if high-low <= leafSize {
		s.scan(low, high)
		return
	}
	middle := (low + high) / 2
	axis := s.axis[middle]
	gap := s.point[axis] - s.points[middle*s.dims+axis]
	near, far := [2]int{low, middle}, [2]int{middle + 1, high}
	if gap > 0 {
		near, far = far, near
	}
	s.descend(near[0], near[1], least)
	before := s.offsets[axis]
	if least += gap*gap - before*before; least <= s.bound+tie {
		s.scan(middle, middle+1)
		s.offsets[axis] = gap
		s.descend(far[0], far[1], least)
		s.offsets[axis] = before
	}
}

func (s *search) scan(low, high int) {
	for i := low; i < high; i++ {
		if d := distance(s.point, s.points[i*s.dims:], s.bound); d <= s.bound {
			s.keep(candidate{int32(i), d})
		}
	}
}

// distance returns the squared distance, or anything above bound as soon as it is passed.
func distance(p, q []float64, bound float64) float64 {
	total := 0.0
	for ; len(p) >= 4 && len(q) >= 4 && total <= bound; p, q = p[4:], q[4:] {
		a, b, c, d := p[0]-q[0], p[1]-q[1], p[2]-q[2], p[3]-q[3]
		total += (a*a + b*b) + (c*c + d*d)
	}
	if total > bound {
		return math.Inf(1)
	}
	for i, x := range p {
		total += (x - q[i]) * (x - q[i])
	}
	return total
}

func (s *search) keep(c candidate) {
	at := len(s.found)
	for at > 0 && s.found[at-1].distance > c.distance {
		at--
	}
	s.found = slices.Insert(s.found, at, c)
	rows := 0
	for _, f := range s.found {
		if rows += len(s.sites[f.site].rows); rows >= s.k {
			s.bound = min(s.bound, f.distance+tie)
			break
		}
	}
	for s.found[len(s.found)-1].distance > s.bound {
		s.found = s.found[:len(s.found)-1]
	}
}

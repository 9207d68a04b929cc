package plot

import (
	"encoding/xml"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/pipeline/result"
)

func TestTicksAreRoundAndWhereTheyClaim(t *testing.T) {
	for want, c := range map[string]struct {
		axis   result.Axis
		values []result.Number
	}{
		"0% 5% 10% 15% 20%":        {result.Axis{Percent: true}, []result.Number{0, 0.2}},
		"−1,000 0 1,000 2,000":     {result.Axis{Guides: []result.Number{-1200}}, []result.Number{2500.5}},
		"2001 2002 2003":           {result.Axis{}, []result.Number{2001, 2003}},
		"0.01 0.1 1 10 100":        {result.Axis{Log: true}, []result.Number{0.01, 100, 0, -1}},
		"0.10 0.15 0.20 0.25 0.30": {result.Axis{}, []result.Number{0.1, 0.3}},
	} {
		s := newScale(c.axis, c.values)
		s.to = 300
		var labels []string
		ticks := s.across()
		for _, tick := range ticks {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Fatalf("ticks %q, want %q", got, want)
		}
		if a, b, c := s.at(ticks[0].At), s.at(ticks[1].At), s.at(ticks[2].At); !near.Equal(c-2*b+a, 0, 1e-9) || b <= a {
			t.Errorf("%s lie unevenly, at %v, %v and %v", want, a, b, c)
		}
	}
}

func TestLabelsOfACrowdTouchNothing(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		l := labeller{frame: box{0, 0, 300, 250}}
		for i := range 12 { // as on an Austen plot, most huddle in a corner
			l.add(point{math.Pow(random.Float64(), 6) * 300, 250 - math.Pow(random.Float64(), 6)*250},
				fmt.Sprint("covariate ", i))
		}
		placed := l.arrange()
		if len(placed) != len(l.labelled()) || len(placed) < 3 {
			t.Fatalf("seed %d: %d labels of %d found room", seed, len(placed), len(l.labelled()))
		}
		for i, p := range placed {
			if !l.frame.holds(p.box) ||
				slices.ContainsFunc(placed[:i], func(q placement) bool { return q.overlaps(p.box) }) ||
				slices.ContainsFunc(l.dots, func(d dot) bool { return p.overlaps(around(d.at, 8, 8)) }) {
				t.Errorf("seed %d: the label at %v touches something", seed, p.box)
			}
		}
	}
}

func TestArrowsPointOnwardAndNodesKeepApart(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		var f result.Figure
		for range 25 {
			if a, b := random.IntN(12), random.IntN(12); a < b {
				f.Edges = append(f.Edges, result.Edge{From: fmt.Sprint("node ", a), To: fmt.Sprint("node ", b)})
			}
		}
		n := &network{canvas: &canvas{width: Wide}, layered: layOut(f)}
		n.measure()
		n.arrange(false)
		for _, r := range n.routes {
			if !slices.IsSortedFunc(r.via, func(a, b *vertex) int { return int(a.at.x - b.at.x) }) || r.isArc() {
				t.Errorf("seed %d: %s -> %s points back", seed, r.From, r.To)
			}
		}
		vertices := slices.Concat(n.layers...)
		for i, v := range vertices {
			for _, other := range vertices[:i] {
				if around(v.at, v.width+2, v.height+2).overlaps(around(other.at, other.width, other.height)) {
					t.Errorf("seed %d: %q touches %q", seed, v.Name, other.Name)
				}
			}
		}
	}
}

// Figures come from a file that anything may have written.
func TestAnyFigureDrawsAsWellFormedSVG(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	awkward := []float64{0, 1, -1, 0.5, 1e-310, 1e-20, 1 + 1e-15, 1e18, 1e299, -1e308, math.NaN(), math.Inf(1)}
	number := func() result.Number { return result.Number(awkward[random.IntN(len(awkward))]) }
	maybe := func() *result.Number { return []*result.Number{nil, new(number())}[random.IntN(2)] }
	name := func() string { return []string{"", "a", "b", "c"}[random.IntN(4)] }
	axis := func() result.Axis {
		return result.Axis{
			Min:     maybe(),
			Max:     maybe(),
			Log:     random.IntN(3) == 0,
			Percent: random.IntN(3) == 0,
			Guides:  []result.Number{number()},
		}
	}
	for range 800 {
		f := result.Figure{
			Layout: []result.Layout{result.Plane, result.Rows, result.Network, "new"}[random.IntN(4)],
			X:      axis(),
			Y:      axis(),
		}
		for range random.IntN(4) {
			s := result.Series{
				Name: name(),
				Mark: []result.Mark{
					result.Dots, result.Line, result.Bars, result.Above, result.Guide, "new",
				}[random.IntN(6)],
			}
			for range random.IntN(4) {
				s.Points = append(s.Points, result.Point{
					Label: name(), X: number(), Y: number(), Low: maybe(), High: maybe(), BandLow: maybe(),
					BandHigh: maybe(),
				})
				f.Edges = append(f.Edges, result.Edge{
					From: name(), To: name(), Label: name(), Mutual: random.IntN(3) == 0,
				})
			}
			f.Series = append(f.Series, s)
		}
		svg := SVG(f, Options{Width: Narrow})
		err := xml.Unmarshal([]byte(svg), new(struct{}))
		if err != nil || strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
			t.Fatalf("%+v (%v) draws as\n%s", f, err, svg)
		}
	}
}

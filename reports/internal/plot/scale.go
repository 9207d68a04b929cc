package plot

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/text"
)

// A scale maps an axis's values to pixels.
type scale struct {
	axis      result.Axis
	low, high float64 // the ends, as logarithms on a log axis
	from, to  float64 // their pixels
	whole     bool    // every value is a whole number, so ticks are too
	years     bool
}

// onAxis also refuses values so large that the distance between two would overflow.
func onAxis(a result.Axis, v result.Number) bool {
	return math.Abs(float64(v)) < 1e300 && (!a.Log || v > 0)
}

// newScale covers values and the axis's guides, with a little air, unless the axis fixes an end.
func newScale(a result.Axis, values []result.Number) *scale {
	s := &scale{axis: a, low: math.Inf(1), high: math.Inf(-1), whole: !a.Percent, years: !a.Percent}
	for _, v := range values {
		s.whole = s.whole && float64(v) == math.Round(float64(v))
		s.years = s.years && v >= 1800 && v <= 2200
	}
	for _, v := range slices.Concat(values, a.Guides, present(a.Min, a.Max)) {
		if onAxis(a, v) {
			s.low, s.high = min(s.low, s.warp(v)), max(s.high, s.warp(v))
		}
	}
	if s.low > s.high {
		s.low, s.high = 0, 1
	}
	air := (s.high - s.low) * 0.05
	if air <= math.Abs(s.low)*1e-12+1e-300 {
		air = cmp.Or(math.Abs(s.low)/10, 1)
	}
	s.low, s.high = s.low-air, s.high+air
	if a.Min != nil && onAxis(a, *a.Min) {
		s.low = s.warp(*a.Min)
	}
	if a.Max != nil && onAxis(a, *a.Max) && s.warp(*a.Max) > s.low {
		s.high = s.warp(*a.Max)
	}
	return s
}

func present(values ...*result.Number) []result.Number {
	var all []result.Number
	for _, v := range values {
		if v != nil && !math.IsNaN(float64(*v)) {
			all = append(all, *v)
		}
	}
	return all
}

func (s *scale) warp(v result.Number) float64 {
	if s.axis.Log {
		return math.Log10(max(float64(v), 1e-300))
	}
	return float64(v)
}

// at returns v's pixel. Values far outside the axis are drawn in, to keep coordinates short.
func (s *scale) at(v result.Number) float64 {
	share := (s.warp(v) - s.low) / (s.high - s.low)
	return s.from + min(max(share, -20), 20)*(s.to-s.from)
}

// within is at, stopped at the axis's ends.
func (s *scale) within(v result.Number) float64 {
	return min(max(s.at(v), min(s.from, s.to)), max(s.from, s.to))
}

func (s *scale) holds(v result.Number) bool {
	return onAxis(s.axis, v) && math.Abs(s.at(v)-s.within(v)) < 0.01
}

// ticks returns as many ticks as have room, where each takes the pixels that room gives its label.
func (s *scale) ticks(room func(label string) float64) []result.Tick {
	fits := func(ticks []result.Tick) bool {
		for i := 1; i < len(ticks); i++ {
			if math.Abs(s.at(ticks[i].At)-s.at(ticks[i-1].At)) < (room(ticks[i].Label)+room(ticks[i-1].Label))/2 {
				return false
			}
		}
		return true
	}
	outside := func(t result.Tick) bool { return !s.holds(t.At) }
	all := slices.Clone(s.axis.Ticks)
	for i := range all {
		all[i].Label = font.Shorten(text.Clean(all[i].Label), 110)
	}
	for count := 9.0; len(s.axis.Ticks) == 0 && count >= 2; count-- {
		if next := slices.DeleteFunc(s.round(count), outside); len(next) >= 2 || all == nil {
			all = next
		}
		if fits(all) {
			break
		}
	}
	all = slices.DeleteFunc(all, outside)
	for every := 1; ; every++ {
		var some []result.Tick
		for i := 0; i < len(all); i += every {
			some = append(some, all[i])
		}
		if fits(some) {
			return some
		}
	}
}

// round returns about count ticks at round values.
func (s *scale) round(count float64) []result.Tick {
	low, high := s.low, s.high
	var ticks []result.Tick
	if s.axis.Log {
		if high-low >= 0.8 {
			return s.decades(count)
		}
		low, high = math.Pow(10, low), math.Pow(10, high)
	}
	rough := (high - low) / count
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if factor*step >= rough*0.999 {
			step *= factor
			break
		}
	}
	if s.whole && high-low >= 1 {
		step = max(step, 1)
	}
	for i := range int(count) + 2 {
		v := (math.Ceil(low/step-1e-9) + float64(i)) * step
		ticks = append(ticks, result.Tick{At: result.Number(v), Label: s.format(v, step)})
	}
	return ticks
}

func (s *scale) decades(count float64) []result.Tick {
	factors := []float64{1}
	if 3*(s.high-s.low) <= count {
		factors = []float64{1, 2, 5}
	}
	var ticks []result.Tick
	for power := math.Floor(s.low); power <= s.high; power += math.Ceil((s.high - s.low) / count) {
		for _, factor := range factors {
			v := factor * math.Pow(10, power)
			ticks = append(ticks, result.Tick{At: result.Number(v), Label: s.format(v, v)})
		}
	}
	return ticks
}

// format writes a tick's value with the decimals that step needs.
func (s *scale) format(v, step float64) string {
	unit := ""
	if s.axis.Percent {
		v, step, unit = 100*v, 100*step, "%"
	}
	var label string
	switch {
	case v == 0:
		label = "0"
	case step < 1e-5 || math.Abs(v) >= 1e15:
		label = strconv.FormatFloat(v, 'g', 10, 64)
	case step >= 1e8:
		label = strconv.FormatFloat(v/1e9, 'g', 8, 64) + "bn"
	case step >= 1e5 && math.Abs(v) >= 1e6:
		label = strconv.FormatFloat(v/1e6, 'g', 8, 64) + "M"
	case step >= 0.999 && !s.years:
		label = num.Count(int(math.Round(v)))
	default:
		label = strconv.FormatFloat(v, 'f', max(0, int(math.Ceil(-math.Log10(step)-1e-9))), 64)
	}
	if rest, negative := strings.CutPrefix(label, "-"); negative {
		label = "−" + rest
	}
	return label + unit
}

// across returns a horizontal axis's ticks.
func (s *scale) across() []result.Tick {
	return s.ticks(func(label string) float64 { return max(font.Width(label)+16, 36) })
}

// tickLabels writes a horizontal axis's labels at height y, inside the canvas.
func (c *canvas) tickLabels(x *scale, y float64) {
	for _, t := range x.across() {
		half := font.Width(t.Label)/2 + 1
		c.text(point{min(max(x.at(t.At), half), c.width-half), y}, "middle", muted, t.Label)
	}
}

// xAxis draws the vertical grid and guides in frame and the axis under it, and moves down past them.
func (c *canvas) xAxis(x *scale, frame box) {
	for _, t := range x.across() {
		c.line(point{x.at(t.At), frame.top}, point{x.at(t.At), frame.bottom + 4}, grid, 1)
	}
	for _, v := range x.axis.Guides {
		if x.holds(v) {
			c.stroke([]point{{x.at(v), frame.top}, {x.at(v), frame.bottom}}, guideStyle, 1)
		}
	}
	c.line(point{frame.left, frame.bottom}, point{frame.right, frame.bottom}, rule, 1)
	c.tickLabels(x, frame.bottom+14)
	c.height = frame.bottom + 27
	c.paragraph(axisLabel(x.axis), (frame.left+frame.right)/2)
}

func axisLabel(a result.Axis) string {
	if a.Log && !strings.Contains(a.Label, "log") {
		return a.Label + " (log scale)"
	}
	return a.Label
}

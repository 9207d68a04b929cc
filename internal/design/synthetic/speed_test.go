package synthetic

import (
	"math"
	"testing"

	"github.com/causal/causal/internal/base/num"
)

// BenchmarkPlacebo solves one placebo of 200 regions by 730 days.
func BenchmarkPlacebo(b *testing.B) {
	random := num.Seed(1).Rand()
	y := num.Map(200, func(int) []float64 {
		size, season, drift := math.Exp(random.NormFloat64()/2), 5*random.Float64(), 0.0
		return num.Map(730, func(t int) float64 {
			drift = 0.9*drift + 0.3*random.NormFloat64()
			return size * (100 + season*math.Sin(2*math.Pi*float64(t)/7) + drift + 3*random.NormFloat64())
		})
	})
	p := plan{[]cohort{{num.Every(3), 700, 730}}, num.Every(200)[3:]}
	for _, name := range []string{sdid, sc, difference} {
		m, _ := newModel(y, name, p)
		near, _ := m.fit(p, nil, nil)
		b.Run(name, func(b *testing.B) {
			for k := 0; b.Loop(); k++ {
				pretended, kept := p.placebo(k, 1)
				if _, err := m.fit(pretended, near, kept); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

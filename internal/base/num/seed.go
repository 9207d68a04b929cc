package num

import "math/rand/v2"

// A Seed names one stream of random numbers. Seeds derive from the run's seed
// and a path, so no result depends on the order in which work is done.
type Seed uint64

// At returns the seed of the i-th child of s.
func (s Seed) At(i int) Seed {
	// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014), applied to s
	// first so that (s, i) and (s+1, i-1) stay apart.
	return mix(mix(s) + Seed(i) + 1)
}

// For returns the seed of the child of s with that name.
func (s Seed) For(name string) Seed {
	for i := range len(name) {
		s = s.At(-1 - int(name[i]))
	}
	return s
}

// Rand returns a new generator of the stream.
func (s Seed) Rand() *rand.Rand { return rand.New(rand.NewPCG(uint64(mix(s)), uint64(mix(^s)))) }

func mix(z Seed) Seed {
	z += 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

package rules

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn/terms"
)

const (
	expectedTerms = 35.0 // the mean of the prior on their number
	termSize      = 0.25 // the prior standard deviation of a term's part in the score; twice that in log odds
	leastNoise    = 1e-5 // as a share of the variance of the target
	roomForTerms  = mostTerms + 40

	mostVisits = 125     // the models that are averaged, but for the first sixth
	visitRows  = 250_000 // the most visits times rows
	visitEvery = 20      // steps
)

// A chain walks among sums of terms, and stays at each in proportion to its posterior
// probability (Denison, Mallick and Smith, 1998). Its proposals serve as the prior on terms.
type chain struct {
	*regression
	sample *terms.Sample
	random *rand.Rand
	free   int
	mass   float64 // the rows' total weight
}

// average returns the mean of the models that a chain visits from m, on which the sample is centred.
func average(ctx context.Context, s *terms.Sample, m terms.Model, seed num.Seed) (terms.Model, error) {
	free := s.Free()
	flat := s.Flatten()
	if s.Link == terms.Identity {
		flat.Even(m)
	}
	c := chain{regression: newRegression(flat, len(free)+roomForTerms), sample: s, random: seed.Rand(), free: len(free)}
	c.start(m)
	var mean terms.Model
	places, pair := map[terms.Term]int{}, new([2]candidate)
	visits := min(mostVisits, visitRows/s.Rows, 20+s.Rows/8)
	burnIn := visits / 6
	for visit := range visits {
		for range visitEvery {
			c.step(pair)
		}
		for j, t := range c.terms {
			if visit < burnIn {
				break
			}
			if _, known := places[t]; !known {
				places[t], mean.Terms, mean.Beta = len(mean.Terms), append(mean.Terms, t), append(mean.Beta, 0)
			}
			mean.Beta[places[t]] += c.beta[j] / float64(visits-burnIn)
		}
		if err := ctx.Err(); err != nil {
			return m, err
		}
	}
	return mean, nil
}

func (c *chain) start(m terms.Model) {
	var pair [2]candidate
	_, residuals := c.Fit(m)
	noise := max(num.Dot(residuals, residuals)/float64(c.sample.Rows), leastNoise)
	if c.sample.Link == terms.Logit {
		noise = 1
	}
	for j, t := range terms.Union(c.sample.Free(), m.Terms) {
		pair[0].term = t
		c.measure(&pair)
		if j == 0 {
			c.mass = pair[0].square
		}
		pair[0].ridge = 1e-6
		if j >= c.free {
			pair[0].ridge = c.ridgeOf(&pair[0], noise) / 4
		}
		c.weigh(&pair[0])
		c.add(&pair[0])
	}
}

// noise returns the variance against which gains are judged.
func (c *chain) noise() float64 {
	if c.sample.Link == terms.Logit {
		return 1
	}
	return max(c.rest/float64(c.sample.Rows), leastNoise)
}

// ridgeOf returns the prior precision of a candidate's coefficient. One that is small in most rows is
// not allowed to be huge in the others.
func (c *chain) ridgeOf(t *candidate, noise float64) float64 {
	const leastSpread = 0.05
	mean := t.products[0] / c.mass
	spread := t.square/c.mass - mean*mean
	size := termSize
	if c.sample.Link == terms.Logit {
		size *= 2
	}
	return max(noise*max(spread, leastSpread)/(size*size), terms.Precision*t.square)
}

// evidence returns the log of the Bayes factor for a term.
func (c *chain) evidence(own, pull, ridge float64) float64 {
	return (pull*pull/own/c.noise() - math.Log(own/ridge)) / 2
}

func (c *chain) evidenceFor(j int) float64 {
	own := 1 / c.inverse[j][j]
	return c.evidence(own, c.beta[j]*own, c.ridge[j])
}

func (c *chain) accepts(logRatio float64) bool { return logRatio > -c.random.ExpFloat64() }

// pick returns one of the terms that can go, or -1.
func (c *chain) pick() int {
	if len(c.terms) == c.free {
		return -1
	}
	return c.free + c.random.IntN(len(c.terms)-c.free)
}

// step proposes to drop a term, and then to add one or to change one.
func (c *chain) step(pair *[2]candidate) {
	crowd := func() float64 { return float64(len(c.terms) - c.free) }
	if j := c.pick(); j >= 0 && c.accepts(math.Log(crowd()/expectedTerms)-c.evidenceFor(j)) {
		c.drop(j)
	}
	born, changed, j := &pair[0], &pair[1], c.pick()
	born.term, changed.term = c.fresh(), terms.Term{}
	if j >= 0 {
		changed.term = c.altered(c.terms[j])
	}
	c.measure(pair)
	if c.usable(born) && int(crowd()) < roomForTerms &&
		c.accepts(c.evidence(born.own, born.pull, born.ridge)+math.Log(expectedTerms/(crowd()+1))) {
		c.add(born)
		return
	}
	if !c.usable(changed) {
		return
	}
	own, pull := c.without(changed, j)
	if c.accepts(c.evidence(own, pull, changed.ridge) - c.evidenceFor(j)) {
		c.add(changed)
		c.drop(j)
	}
}

// usable weighs a candidate, and reports whether it is new and distinct.
func (c *chain) usable(t *candidate) bool {
	if slices.Contains(c.terms, t.term) {
		return false
	}
	t.ridge = c.ridgeOf(t, c.noise())
	c.weigh(t)
	return t.own > t.ridge
}

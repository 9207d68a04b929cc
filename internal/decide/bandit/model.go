package bandit

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide/features"
)

// An arm is what is known of one action's reward. It is immutable. A context x
// starts with a constant 1, which is all of it where there are no covariates.
type arm interface {
	belief(x []float64) belief
	// draw returns one possible truth: the mean reward in each context.
	draw(contexts [][]float64, random *rand.Rand) []float64
	// after returns the arm once so many rewards from that truth have been seen in each context.
	after(contexts [][]float64, truth, rows []float64, random *rand.Rand) arm
}

// A coin has rewards of 0 and 1, and a uniform prior on their rate.
type coin struct{ wins, losses float64 }

func (c coin) belief([]float64) belief { return betaBelief(1+c.wins, 1+c.losses) }

func (c coin) draw(_ [][]float64, random *rand.Rand) []float64 {
	return []float64{distuv.Beta{Alpha: 1 + c.wins, Beta: 1 + c.losses, Src: random}.Rand()}
}

func (c coin) after(_ [][]float64, truth, rows []float64, random *rand.Rand) arm {
	n := math.Floor(rows[0] + random.Float64())
	if n == 0 {
		return c
	}
	wins := distuv.Binomial{N: n, P: truth[0], Src: random}.Rand()
	return coin{c.wins + wins, c.losses + n - wins}
}

func coins(taken []int32, reward []float64, count int) []arm {
	tally := make([]coin, count)
	for i, k := range taken {
		tally[k].wins += reward[i]
		tally[k].losses += 1 - reward[i]
	}
	return num.Map(count, func(k int) arm { return tally[k] })
}

// A line has normal rewards around centre + xᵀθ. Its prior is worth one row on
// each coefficient: θ ~ N(0, noise²·I), with centre the mean of the whole log.
type line struct {
	gram, moment  []float64 // I + Σxxᵀ, its lower triangle only, and Σx(r − centre)
	centre, noise float64

	theta, inverse []float64
}

func (l *line) add(x []float64, rows, reward float64) {
	for j, v := range x {
		l.moment[j] += rows * v * (reward - l.centre)
		for k, w := range x[:j+1] {
			l.gram[j*len(x)+k] += rows * v * w
		}
	}
}

func (l line) solved() line {
	n := len(l.moment)
	solver := num.NewSolver(l.gram, n)
	l.theta, l.inverse = solver.Solve(l.moment), nil
	for j := range n {
		unit := make([]float64, n)
		unit[j] = 1
		l.inverse = append(l.inverse, solver.Solve(unit)...)
	}
	return l
}

func (l line) belief(x []float64) belief {
	leverage := 0.0
	for j, v := range x {
		leverage += v * num.Dot(x, l.inverse[j*len(x):])
	}
	return belief{mean: l.centre + num.Dot(x, l.theta), sd: l.noise * math.Sqrt(leverage), rows: 1 / leverage}
}

func (l line) draw(contexts [][]float64, random *rand.Rand) []float64 {
	n := len(l.theta)
	shift := make([]float64, n)
	noise := num.Map(n, func(int) float64 { return l.noise * random.NormFloat64() })
	num.NewSolver(l.inverse, n).Correlate(shift, noise)
	return num.Map(len(contexts), func(c int) float64 {
		return l.centre + num.Dot(contexts[c], l.theta) + num.Dot(contexts[c], shift)
	})
}

func (l line) after(contexts [][]float64, truth, rows []float64, random *rand.Rand) arm {
	l.gram, l.moment = slices.Clone(l.gram), slices.Clone(l.moment)
	for c, x := range contexts {
		if rows[c] > 1e-9 {
			l.add(x, rows[c], truth[c]+l.noise*random.NormFloat64()/math.Sqrt(rows[c]))
		}
	}
	return l.solved()
}

// lines fits each arm. An arm's noise is its residuals', drawn towards the
// whole log's spread as by two more rows, so that a few equal rewards do not make it certain.
func lines(set features.Set, taken []int32, reward []float64, count int) []arm {
	const priorRows = 2
	n, centre := set.Width(), num.Mean(reward, nil)
	spread := max(num.Variance(reward, nil), 1e-18*centre*centre, 1e-100)
	all := num.Map(count, func(int) line {
		l := line{gram: make([]float64, n*n), moment: make([]float64, n), centre: centre}
		for j := range n {
			l.gram[j*n+j] = 1
		}
		return l
	})
	x, squares := make([]float64, n), make([]float64, count)
	for i, k := range taken {
		set.Fill(x, int32(i))
		all[k].add(x, 1, reward[i])
		squares[k] += (reward[i] - centre) * (reward[i] - centre)
	}
	return num.Map(count, func(k int) arm {
		l := all[k].solved()
		rows := l.gram[0] - 1
		l.noise = math.Sqrt((max(0, squares[k]-num.Dot(l.theta, l.moment)) + priorRows*spread) / (rows + priorRows))
		return l
	})
}

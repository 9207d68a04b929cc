package boost

import (
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/bin"
)

// blindRounds limits a fit that should stop early but has no rows to tell it when.
const blindRounds = 30

// holdOut sets aside a share of the clusters, and of each class where the
// target is binary. It holds back nothing if either part would be empty.
func holdOut(d learn.Data, share float64, seed num.Seed) (train, held []int32) {
	if share <= 0 {
		return d.Train, nil
	}
	units := 0
	for _, row := range d.Train {
		units = max(units, bin.Unit(d, row)+1)
	}
	const absent, withoutOnes, withOnes, heldBack = 0, 1, 2, 3
	state := make([]uint8, units)
	for _, row := range d.Train {
		u := bin.Unit(d, row)
		state[u] = max(state[u], withoutOnes)
		if d.Binary && d.Y[row] == 1 {
			state[u] = withOnes
		}
	}
	var left [heldBack]int
	for _, s := range state {
		left[s]++
	}
	wanted := [heldBack]int{absent: 0}
	for s := withoutOnes; s <= withOnes; s++ {
		wanted[s] = int(math.Round(share * float64(left[s])))
	}
	random := seed.Rand()
	for u, s := range state {
		if s != absent && random.IntN(left[s]) < wanted[s] {
			state[u] = heldBack
			wanted[s]--
		}
		left[s]--
	}
	for _, row := range d.Train {
		if state[bin.Unit(d, row)] == heldBack {
			held = append(held, row)
		} else {
			train = append(train, row)
		}
	}
	if train == nil || held == nil {
		return d.Train, nil
	}
	return train, held
}

// heldLoss returns the mean squared error or log loss of the rows' scores.
func heldLoss(d learn.Data, rows []int32, scores []float64) float64 {
	total, mass := 0.0, 0.0
	for k, row := range rows {
		loss := (d.Y[row] - scores[k]) * (d.Y[row] - scores[k])
		if d.Binary {
			against := scores[k] * (1 - 2*d.Y[row])
			loss = max(against, 0) + math.Log(1+math.Exp(-math.Abs(against)))
		}
		w := num.Weight(d.W, row)
		total, mass = total+w*loss, mass+w
	}
	return total / mass
}

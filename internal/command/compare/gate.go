package compare

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

// movesOf lists the moves from each run to the next, the latest first.
func movesOf(runs []Run) (moves []result.Move) {
	for i := len(runs) - 1; i > 0; i-- {
		for _, subject := range subjects(runs[i-1]) {
			m := moveOn(subject, runs[i-1], runs[i])
			e := m.from.stored
			moves = append(moves, result.Move{
				From: runs[i-1].Name, To: runs[i].Name, Latest: i == len(runs)-1,
				Outcome: e.Outcome, By: e.By, EffectName: e.EffectName,
				Before: e.Estimate, After: m.to.stored.Estimate, Change: m.to.stored.Estimate - e.Estimate,
				StdErrors: result.Number(m.inErrors()),
			})
		}
	}
	return moves
}

// moveOn returns the move of a subject that the earlier run has. If the later one lacks it, it moves to NaN.
func moveOn(subject string, earlier, later Run) move {
	from, _ := earlier.headline(subject)
	to, found := later.headline(subject)
	if !found {
		to.stored.Estimate = result.Number(math.NaN())
	}
	return move{from, to}
}

// Gate holds the latest moves of a comparison of runs to a limit in standard errors, and adds the verdict to its
// answer. It returns what is past the limit, or "". An estimate that is lost, or whose move has no measure, is past it.
func Gate(comparison *result.Result, runs []Run, limit float64) (string, error) {
	earlier := runs[len(runs)-2]
	var past []string
	for k, subject := range subjects(earlier) { // The comparison's moves start with these.
		m := &comparison.Moves[k]
		wasLost := math.IsNaN(float64(m.Before))
		switch size := float64(m.StdErrors); {
		case size <= limit, wasLost && math.IsNaN(float64(m.After)):
			continue
		case num.Finite(size):
			past = append(past, fmt.Sprintf("the effect on %s moved by %.2f standard errors", subject, size))
		case math.IsNaN(float64(m.After)):
			past = append(past, fmt.Sprintf("%s has no estimate of the effect on %s", m.To, subject))
		default:
			past = append(past, fmt.Sprintf("the effect on %s moved, and had no standard error to measure by", subject))
		}
		m.TooFar = true
	}
	if len(subjects(earlier)) == 0 {
		return "", fault.New("%s has no primary estimate that could move", earlier.Name).At("--max-move")
	}
	verdict := fmt.Sprintf("No primary estimate moved by more than the limit of %g standard errors.", limit)
	if past != nil {
		verdict = fmt.Sprintf("Past the limit of %g standard errors: %s.", limit, num.Some(past))
	}
	comparison.Answer = slices.Insert(comparison.Answer, 1, verdict)
	if past == nil {
		return "", nil
	}
	return num.Some(past), nil
}

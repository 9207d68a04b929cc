package check

import (
	"context"
	"fmt"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// training asks whether the cap on the rows that models learn from, and not chance, limits the answer.
// Its value is the furthest that a headline moves under a smaller cap, in the standard errors of chance alone.
func training(_ context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	s := in.Study
	switch {
	case !s.Capped():
		return study.Skipped("No cap limits the rows that a model learns from."), nil
	case in.Moves == nil:
		return l.Judge(0, fmt.Sprintf("The models learned from %s, which cannot bias these estimators.",
			num.Counted(study.TrainRows(s.Spec), "row")), ""), nil
	}
	worst, far := 0, 0.0
	for k, e := range in.Estimates {
		if move := orZero(in.Moves[k].Size / in.Moves[k].StdError); interpret.IsHeadline(e) && move > far {
			worst, far = k, move
		}
	}
	e, rows := in.Estimates[worst], study.TrainRows(s.Spec)
	message := fmt.Sprintf("With models that learn from %s in place of %s, the effect on %s moves by %s, "+
		"or %.1f times the standard error of chance alone. %s",
		num.Counted(s.SmallerCap(), "row"), num.Count(rows), qualified(e.Outcome, e.By),
		unitOf(in, e.Outcome).amount(result.Number(in.Moves[worst].Size)), far,
		widening(in, "Each interval is widened by its own move."))
	advice := fmt.Sprintf("The fits limit this answer more than chance does, and the move only suggests their bias. "+
		"See whether it holds under `crossfit: {train_rows: %d}`.", min(4*rows, s.Count()))
	return l.Judge(far, message, advice), nil
}

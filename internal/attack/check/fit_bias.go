package check

import (
	"context"
	"fmt"

	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/study"
)

// fitBias asks whether the fitted models, and not chance, limit the answer.
// Its value is the likely size of their bias in a headline, in the standard errors of chance alone.
func fitBias(_ context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	worst := -1
	for k, doubt := range in.Doubts {
		if doubt > 0 && interpret.IsHeadline(in.Estimates[k]) && (worst < 0 || doubt > in.Doubts[worst]) {
			worst = k
		}
	}
	if worst < 0 {
		return study.Skipped("It needs `auto`, and arms that were not randomised."), nil
	}
	e := in.Estimates[worst]
	message := fmt.Sprintf("Judged by how far sound models disagree, their bias in the effect on %s is likely to be "+
		"about %.1f times the standard error of chance alone. %s",
		qualified(e.Outcome, e.By), in.Doubts[worst], widening(in, "The interval is widened for it."))
	advice := "The outcome's model is unsure where the arms differ, and the true bias may be larger. " +
		"Add a covariate that sums up what drove the treatment, such as the score that was used, " +
		"or keep to the rows that overlap."
	if in.Study.Capped() {
		advice = "The models learned from only some of the rows. Raise `crossfit.train_rows`."
	}
	return l.Judge(in.Doubts[worst], message, advice), nil
}

// widening returns the words for how the findings' intervals allow for a bias, if the report shows those.
func widening(in study.Case, words string) string {
	if in.Unshown {
		return "The intervals here do not allow for that."
	}
	return words
}

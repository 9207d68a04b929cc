package arms

import (
	"fmt"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/study"
)

// populations gives each estimand in plain words, and in those of a paper.
var populations = map[estimators.Estimand]struct{ plain, formal string }{
	estimators.ATE: {"everyone in the data", "average treatment effect"},
	estimators.ATT: {"those who were treated", "average treatment effect on the treated"},
	estimators.ATC: {"those who were not treated", "average treatment effect on the controls"},
	estimators.ATO: {"those who could well have been in either arm", "overlap-weighted average treatment effect"},
}

// PretreatmentCovariates is the assumption of any study that adjusts.
const PretreatmentCovariates = "The covariates were not themselves changed by the treatment."

// Reads is the [study.Design.Reads] of the table's estimators: the ato weights even the outcome model's predictions.
func Reads(s study.Study, in study.Inputs) study.Inputs {
	if s.Spec.Estimand == string(estimators.ATO) && in&study.OutcomeModel != 0 {
		in |= study.Weighting
	}
	return in
}

// Describe says what a study estimated, for whom and how. It leaves the assumptions to the design.
func Describe(s study.Study) study.Description {
	primary, population := s.Primary(), populations[study.Population(s.Spec)]
	if primary.Name == Partial {
		population.plain = "everyone in the data, with more weight where the treatment varies more"
		population.formal = study.Slope
	}
	return describeQuantiles(s, study.Description{
		Population: population.plain,
		Method: fmt.Sprintf("We estimated the %s of %s by %s, from %s.",
			population.formal, s.Spec.Treatment, primary.Words, s.Size()),
	})
}

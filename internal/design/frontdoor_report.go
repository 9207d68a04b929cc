package design

import (
	"fmt"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/frontdoor"
	"github.com/causal/causal/pipeline/result"
)

func describeFrontdoor(s Study) Description {
	m := s.Spec.Mediator
	return Description{
		Population: "everyone in the data",
		Assumptions: []string{
			fmt.Sprintf("The treatment affects the outcome only through %s. The data cannot confirm this.", m),
			fmt.Sprintf("Nothing but the covariates affects both the treatment and %s.", m),
			fmt.Sprintf("Nothing but the treatment and the covariates affects both %s and the outcome.", m),
			fmt.Sprintf("Every kind of row had some chance of each treatment, and of each level of %s in each arm.", m),
			noInterference,
		},
		Method: fmt.Sprintf("We estimated the average treatment effect of %s, through the mediator %s, by %s, from %s with %s.",
			s.Spec.Treatment, m, frontdoorEstimators[s.Spec.Estimators[0]].words, num.Counted(s.Len(), "row"), num.Counted(len(s.X), "covariate")),
	}
}

// section shows the two steps of the effect on the first outcome.
func (m mediator) section(s Study, p frontdoor.Predictions) result.Section {
	counts, w, outcome := m.counts(s), s.Weights.Values(), s.Outcomes[0].Y.Name()
	steps := &result.Table{
		Caption: "The shares and the means are the models' predictions, averaged over all rows.",
		Columns: []string{m.name, "Control rows", "Treated rows", "Share under control", "Share under treatment", "Mean " + outcome + " if set to this level"},
	}
	for k, level := range m.levels {
		mean := num.MeanOf(s.Len(), w, func(i int) float64 { return p.Response(k, i) })
		steps.Rows = append(steps.Rows, []result.Value{
			result.Text(level), result.Num(counts[2*k]), result.Num(counts[2*k+1]),
			result.Text(num.Percent(num.Mean(p.M[0][k], w))), result.Text(num.Percent(num.Mean(p.M[1][k], w))), result.Num(mean),
		})
	}
	text := fmt.Sprintf("The effect comes in two steps: %s shifts the rows among the levels of %s, and each level has its own mean of %s.", s.Spec.Treatment, m.name, outcome)
	return result.Section{ID: "mediator", Title: "Through the mediator", Blocks: []result.Block{{Text: text}, {Table: steps}}}
}

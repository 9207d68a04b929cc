package frontdoor

import (
	"fmt"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

func describe(s study.Study) study.Description {
	m := s.Spec.Mediator
	return study.Description{
		Population: "everyone in the data",
		Assumptions: []string{
			fmt.Sprintf("The treatment affects the outcome only through %s. The data cannot confirm this.", m),
			fmt.Sprintf("Nothing but the covariates affects both the treatment and %s.", m),
			fmt.Sprintf("Nothing but the treatment and the covariates affects both %s and the outcome.", m),
			fmt.Sprintf("Every kind of row had some chance of each treatment, and of each level of %s in each arm.", m),
			study.NoInterference,
		},
		Method: fmt.Sprintf("We estimated the average treatment effect of %s, through the mediator %s, by %s, from %s.",
			s.Spec.Treatment, m, s.Primary().Words, s.Size()),
	}
}

// section shows the two steps of the effect on the first outcome.
func (m mediator) section(s study.Study, p Predictions) result.Section {
	counts, w, outcome := m.counts(s), s.Weights.Values(), s.Outcomes[0].Y.Name()
	steps := &result.Table{
		Caption: "The shares and the means are the models' predictions, averaged over all rows.",
		Columns: []string{
			m.name, "Control rows", "Treated rows", "Share under control", "Share under treatment",
			"Mean " + outcome + " if set to this level",
		},
	}
	for k, level := range m.levels {
		share := func(arm int) result.Value { return result.Text(num.Percent(num.Mean(p.M[arm][k], w))) }
		mean := num.MeanOf(s.Len(), w, func(i int) float64 { return p.Response(k, i) })
		steps.Rows = append(steps.Rows, []result.Value{
			result.Text(level), result.Num(counts[2*k]), result.Num(counts[2*k+1]),
			share(0), share(1), result.Num(mean),
		})
	}
	text := fmt.Sprintf("The effect comes in two steps: %s shifts the rows among the levels of %s, "+
		"and each level has its own mean of %s. This is not a mediation analysis: "+
		"it assumes that there is no direct effect, and so cannot measure one. `design: mediation` does.",
		s.Spec.Treatment, m.name, outcome)
	blocks := []result.Block{{Text: text}, {Table: steps}}
	return result.Section{ID: "mediator", Title: "Through the mediator", Blocks: blocks}
}

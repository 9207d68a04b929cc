package did

import (
	"cmp"
	"fmt"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
)

func describe(s study.Study) study.Description {
	p, primary := panelOf(s), s.Primary()
	d := study.Description{Population: "those who were treated", Assumptions: assumptions(s)}
	data := num.Counted(s.Len(), "unit") + " seen before and after"
	how := fmt.Sprintf("applying %s to the change in the outcome", primary.Words)
	if hasCells(s) && p.crossSections() {
		data = fmt.Sprintf("%s in %d repeated cross-sections", num.Counted(s.Len(), "row"), len(p.Periods))
		how = fmt.Sprintf("applying %s in each period (Sant'Anna and Zhao, 2020)", primary.Words)
		d.Assumptions = append(d.Assumptions, "Each group is sampled from the same population in every period, "+
			"and the treatment does not change the covariates.")
	} else if hasCells(s) {
		data = fmt.Sprintf("%s over %d periods", num.Counted(s.Len(), "unit"), len(p.Periods))
	}
	var method study.Sentences
	method.Say("We estimated the average effect on the treated of %s by difference in differences, "+
		"%s, from %s%s.",
		cmp.Or(s.Spec.Treatment, "adoption"), how, data, s.WithCovariates())
	if p != nil && len(p.Periods) > 2 {
		d.Population += ", over the periods from their adoption on"
		if w := s.Spec.EventWindow; w != nil {
			d.Population += fmt.Sprintf(", up to event time %d", w[1])
			method.Say("Only event times %d to %d were estimated and averaged.", w[0], w[1])
		}
		method.Say("Each cohort was compared in each period with %s, against %s; "+
			"the overall effect averages each cohort's periods from adoption on, "+
			"and then the cohorts by size (Callaway and Sant'Anna, 2021).", controlWords(s), baselineWords(s))
	}
	d.Method = method.String()
	return d
}

// reads allows for cross-sections, whose estimators take no options.
func reads(s study.Study, in study.Inputs) study.Inputs {
	if hasCells(s) && panelOf(s).crossSections() {
		return in &^ (study.Normalizing | study.Flooring)
	}
	return in
}

func assumptions(s study.Study) []string {
	controls := "the controls"
	if s.Adjusts() {
		controls += " with the same covariates"
	}
	when := "before it began"
	if n := s.Spec.Anticipation; n > 0 {
		when = "more than " + num.Counted(n, "period") + " " + when
	}
	return []string{
		"Without treatment, the treated would have changed as " + controls + " did (parallel trends). " +
			"The data cannot confirm this.",
		"The treatment had no effect " + when + ".",
		"One unit's treatment does not change another unit's outcome.",
	}
}

func controlWords(s study.Study) string {
	if s.Spec.Controls == notYet {
		return "the units not yet treated"
	}
	return "the never treated"
}

package regress

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/pipeline/result"
)

// report adds the table of coefficients, and says what the fit left out.
func (f *Fit) report(a *study.Analysis) {
	const mostOutcomes = 4
	f.NoteSingletons(a)
	if dropped := f.regression.Solver.Dropped; dropped != nil {
		a.Note("The regression leaves out %s, which its other terms explain wholly.",
			study.Some(num.Map(len(dropped), func(j int) string { return f.terms[dropped[j]].Name })))
	}
	section := result.Section{ID: Name, Title: "The regression"}
	for k := range min(len(f.residuals), mostOutcomes) {
		section.Blocks = append(section.Blocks, result.Block{Text: f.describe(k)}, result.Block{Table: f.table(k)})
	}
	if len(f.fixed) > 0 {
		levels := &result.Table{Columns: []string{"Fixed effect", "Levels", "Levels in which the treatment varies"}}
		dose := num.Take(f.Rows.Treatment.Column.Values(), f.Units)
		for k, factor := range f.fixed {
			levels.Rows = append(levels.Rows,
				study.Row(f.Rows.Spec.FixedEffects[k], float64(factor.Seen()), float64(varying(factor, dose))))
		}
		section.Blocks = append(section.Blocks, result.Block{Table: levels})
	}
	a.Sections = append(a.Sections, section)
}

// varying counts the levels within which x has more than one value.
func varying(f absorb.Factor, x []float64) (levels int) {
	first := num.Filled(f.Levels, math.NaN()) // infinite once the level is counted
	for i, level := range f.Of {
		switch seen := first[level]; {
		case math.IsNaN(seen):
			first[level] = x[i]
		case seen != x[i] && !math.IsInf(seen, 1):
			first[level] = math.Inf(1)
			levels++
		}
	}
	return levels
}

func (f *Fit) describe(k int) string {
	s, left := f.Rows, f.absorber.Inner(f.residuals[k], f.residuals[k])
	var text study.Sentences
	if f.squares[k] == 0 {
		return fmt.Sprintf("The fixed effects leave nothing of %s to explain.", s.Outcomes[k].Name)
	}
	within := ""
	if len(f.fixed) > 0 || f.covariateLevels > 0 {
		within = " that is left within levels"
	}
	text.Say("The regression of %s has %s, and explains %.1f%% of the variation%s.",
		s.Outcomes[k].Name, num.Counted(f.size, "row"), 100*(1-left/f.squares[k]), within)
	j := len(f.terms)
	if len(s.Treatment.Arms) <= 2 && !s.Design.Takes("allocation") && !s.Spec.Sensitivity.Off {
		pick := make([]float64, j+1)
		pick[j] = 1
		cohen := f.coefficients[k][j] * f.coefficients[k][j] / f.regression.Solver.Solve(pick)[j] / left
		if robustness := 2 / (1 + math.Sqrt(1+4/cohen)); num.Finite(robustness) {
			text.Say("To bring the slope to zero, a hidden confounder would have to explain %.1f%% of what is left "+
				"of both the treatment and the outcome (Cinelli and Hazlett, 2020).", 100*robustness)
		}
	}
	return text.String()
}

// table lists the treatment's coefficients, and then the first covariates'.
func (f *Fit) table(k int) *result.Table {
	const mostTerms = 20
	s, t := f.Rows, f.Rows.Treatment
	table := &result.Table{
		Caption: "Only the treatment's coefficient is meant as an effect. The standard errors are the sandwich's.",
		Columns: []string{"Term", "Coefficient", "Standard error"},
	}
	add := func(j int, name string) {
		_, i := f.coefficient(k, j, f.regression.Lever(j))
		table.Rows = append(table.Rows, study.Row(name, i.Estimate, i.StdError))
	}
	for j := len(f.terms); j < len(f.coefficients[k]); j++ {
		name := t.Column.Name()
		if t.Arms != nil {
			name += " = " + t.Arms[j-len(f.terms)+1].String()
		}
		add(j, name)
	}
	for j, term := range f.terms[:min(len(f.terms), mostTerms)] {
		if !slices.Contains(f.regression.Solver.Dropped, j) {
			add(j, term.Name)
		}
	}
	if len(f.terms) > mostTerms || f.covariateLevels > 0 {
		table.Caption += fmt.Sprintf(" Some terms of the %s are fitted but not listed.",
			num.Counted(len(s.X), "covariate"))
	}
	return table
}

// WithFixed ends a sentence on a method with the study's fixed effects, if it has any.
func WithFixed(s study.Study) string {
	if len(s.Spec.FixedEffects) == 0 {
		return ""
	}
	return " and fixed effects for " + Names(s)
}

// Variance completes "The intervals come from ...".
const Variance = "the sandwich variance, with the usual correction for the number of coefficients"

// describe amends what a design says of a study whose primary estimator is the regression.
func describe(s study.Study, d study.Description) study.Description {
	d.Variance = Variance
	d.Population = "everyone in the data, with more weight where the treatment varies more"
	d.Method = fmt.Sprintf("We estimated the slope of %s by least squares, from %s%s.",
		s.Treatment.Column.Name(), s.Size(), WithFixed(s))
	if s.Design.Takes("allocation") {
		return d
	}
	if len(s.Spec.FixedEffects) > 0 && !s.Design.Takes("outcome_before") {
		d.Population = "the rows whose treatment varies within the fixed effects, with more weight where it varies more"
		d.Assumptions = []string{
			fmt.Sprintf("Everything that affects both the treatment and the outcome is among the covariates, "+
				"or is the same throughout a level of %s. The data cannot confirm this.",
				strings.Join(s.Spec.FixedEffects, " or of ")),
			"The effect is much the same for all, and does not build up over time. " +
				"Where units adopt a treatment at different times, the did design does without this.",
			arms.PretreatmentCovariates, study.NoInterference,
		}
	}
	if len(s.X) > 0 {
		d.Assumptions = append(d.Assumptions, "A straight line in each covariate is enough to adjust for it.")
	}
	return d
}

package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/pipeline/result"
)

func (s study) armCounts(arms []result.Count) string {
	treatment := "arm"
	if q := s.Question; q != nil {
		if q.Treated == "" && q.Control == "" {
			return "" // A dose has no arms, however few its values.
		}
		treatment = q.Treatment
	}
	var parts []string
	for _, arm := range arms {
		parts = append(parts, num.Count(arm.Rows)+" "+interpret.InArm(treatment, arm))
	}
	return strings.Join(parts, "; ")
}

func (s study) rowsSection() result.Section {
	section := result.Section{ID: "rows", Title: "Rows used"}
	d := s.Data
	if d.RowsRead == 0 {
		return section
	}
	dropped := filter(d.Dropped, func(step result.Dropped) bool { return step.Rows > 0 })
	if len(dropped) == 0 && d.RowsRead == d.RowsUsed {
		arms := parenthesis(s.armCounts(d.Arms))
		section.Blocks = paragraph("All " + num.Counted(d.RowsRead, "row") + " read were used" + arms + ".")
		return section
	}
	type step struct{ name, lost, left, arms string }
	left := d.RowsRead
	steps := []step{{name: "Read", left: num.Count(left)}}
	for _, drop := range dropped {
		left -= drop.Rows
		reason := strings.TrimSuffix(drop.Reason+": "+drop.Detail, ": ")
		steps = append(steps, step{reason, num.Count(drop.Rows), num.Count(left), s.armCounts(drop.Arms)})
	}
	steps = append(steps, step{name: "Used", left: num.Count(d.RowsUsed), arms: s.armCounts(d.Arms)})
	section.Blocks = append(paragraph("The answer is about the rows that remain, which may differ from those lost."),
		result.Block{Table: tabulate("", steps,
			field[step]{"Step", func(s step) string { return s.name }},
			field[step]{"Rows lost", func(s step) string { return s.lost }},
			field[step]{"Rows left", func(s step) string { return s.left }},
			field[step]{"By arm", func(s step) string { return s.arms }})})
	return section
}

func (s study) modelsSection() result.Section {
	section := result.Section{ID: "models", Title: "How well the models fit"}
	if len(s.Nuisance) == 0 || s.isPlainDifference() {
		return section
	}
	type model = result.Nuisance
	digits := func(x result.Number) string { return fixed(float64(x), decimalsFor(float64(x), 3)) }
	share := func(x result.Number) string { return fixed(float64(x), 3) }
	guide := "The estimates are built from these predictions, scored out of fold unless the study has one fold. " +
		"Lower RMSE and log loss are better, and R² is the share of the variation explained."
	if slices.ContainsFunc(s.Nuisance, func(m model) bool { return m.Role == "treatment" }) {
		guide += " A treatment that is hard to predict is good news: the arms are alike."
	}
	section.Blocks = append(paragraph(guide),
		result.Block{Table: tabulate("", s.Nuisance,
			field[model]{"Predicts", func(m model) string { return m.Target }},
			field[model]{"Role", func(m model) string { return m.Role }},
			field[model]{"Learner", func(m model) string { return m.Learner + parenthesis(m.Chosen) }},
			field[model]{"RMSE", func(m model) string { return optional(m.RMSE, digits) }},
			field[model]{"R²", func(m model) string { return optional(m.R2, share) }},
			field[model]{"Log loss", func(m model) string { return optional(m.LogLoss, share) }})})
	return section
}

// isPlainDifference reports whether the study only compares the arms' own values, so that no model bears on it.
func (s study) isPlainDifference() bool {
	adjusts := func(e result.Estimate) bool { return e.Estimator != "difference" }
	return len(s.Estimates) > 0 && len(s.Data.Covariates) == 0 && !slices.ContainsFunc(s.Estimates, adjusts)
}

func (s study) repeatsSection() result.Section {
	section := result.Section{ID: "repeats", Title: "Spread over repeats"}
	estimates := filter(s.headlines(), func(e result.Estimate) bool { return len(e.Repeats) > 1 })
	if len(estimates) == 0 {
		return section
	}
	const guide = "The rows were split into folds %d times, and the answer is the median. " +
		"Its interval counts the spread between splits; " +
		"where that is large beside the standard error, use more repeats."
	section.Blocks = paragraph(fmt.Sprintf(guide, len(estimates[0].Repeats)))
	if len(estimates) == 1 {
		f := s.forest(estimates, func(result.Estimate) string { return "all splits together" }, armField.cell)
		f.Name, f.Title = "repeats", "The estimate from each split"
		splits, r := result.Series{Mark: result.Dots}, s.ruler(estimates[0])
		for _, x := range estimates[0].Repeats {
			splits.Points = append(splits.Points, result.Point{Label: "each split", X: result.Number(r.scaled(x))})
		}
		f.Series = append(f.Series, splits)
		section.Blocks = append(section.Blocks, result.Block{Figure: f})
	}
	section.Blocks = append(section.Blocks, result.Block{Table: tabulate(s.unitNote(estimates), estimates,
		outcomeField, armField, s.effectField(),
		estimateField{"Lowest to highest split", func(e result.Estimate) string {
			return s.ruler(e).span(slices.Min(e.Repeats), slices.Max(e.Repeats))
		}},
		estimateField{"Std. error", func(e result.Estimate) string { return s.ruler(e).cell(e.StdError) }})})
	return section
}

func (s study) methodsSection() result.Section {
	section := result.Section{ID: "methods", Title: "Methods"}
	if s.Question != nil && s.Question.Methods != "" {
		section.Blocks = paragraph(s.Question.Methods)
	}
	if covariates := s.Data.Covariates; len(covariates) > 2*longList {
		section.Blocks = append(section.Blocks, result.Block{Table: tabulate("", covariates,
			field[string]{"Covariates", func(name string) string { return name }})})
	} else if len(covariates) > 0 {
		listed := "Covariates: " + joined(s.Data.Covariates) + "."
		section.Blocks = append(section.Blocks, result.Block{Text: listed})
	}
	return section
}

func (s study) studySection() result.Section {
	section := result.Section{ID: "study", Title: "The data"}
	if s.Study != "" {
		section.Title = "The study and its data"
		section.Blocks = append(paragraph("The study, with every default filled in:"), result.Block{Code: s.Study})
	}
	if len(s.Labels) > 0 {
		section.Blocks = append(section.Blocks, result.Block{Table: s.labelsTable()})
	}
	if s.Data.Hash != "" {
		section.Blocks = append(section.Blocks,
			result.Block{Text: "The hash of the columns read:"},
			result.Block{Code: s.Data.Hash})
	}
	return section
}

// checkName is a check's name for a heading.
func checkName(c result.Check) string {
	name := []rune(strings.ReplaceAll(cmp.Or(c.Name, "check"), "_", " "))
	return strings.ToUpper(string(name[:1])) + string(name[1:])
}

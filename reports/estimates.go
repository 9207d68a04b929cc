package reports

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/pipeline/result"
)

type estimateField = field[result.Estimate]

var (
	outcomeField = estimateField{"Outcome", func(e result.Estimate) string { return e.Outcome }}
	armField     = estimateField{"Arm", func(e result.Estimate) string {
		arm, _ := interpret.Arm(e)
		return arm.String()
	}}
	estimandField  = estimateField{"Estimand", estimandOf}
	kindField      = estimateField{"Kind", func(e result.Estimate) string { return e.EffectName }}
	estimatorField = estimateField{"Estimator", func(e result.Estimate) string {
		if e.Primary {
			return e.Estimator + " (primary)"
		}
		return e.Estimator
	}}
	pField = estimateField{"p", func(e result.Estimate) string {
		if e.SequentialLow != nil {
			return ""
		}
		return pValue(e.PValue)
	}}
	adjustedField = estimateField{"Adjusted p", func(e result.Estimate) string { return optional(e.PAdjusted, pValue) }}
	rowsField     = estimateField{"n", func(e result.Estimate) string { return num.Count(e.N) }}
)

func optional(x *result.Number, format func(result.Number) string) string {
	if x == nil {
		return ""
	}
	return format(*x)
}

func (s study) effectField() estimateField {
	name := "Effect"
	if s.Question == nil {
		name = "Estimate"
	}
	return estimateField{name, func(e result.Estimate) string {
		if s.isRate(e.Outcome) && finite(e.Estimate) {
			return s.tableRuler(e).cell(e.Estimate) + " pp"
		}
		return s.tableRuler(e).cell(e.Estimate)
	}}
}

func (s study) intervalField() estimateField {
	return estimateField{s.intervalName(), func(e result.Estimate) string {
		switch set := s.leadingSet(e); {
		case set == nil:
			return s.tableRuler(e).span(e.CILow, e.CIHigh)
		case e.Primary:
			return s.ruler(e).set(set)
		}
		return "not reliable"
	}}
}

// tableRuler adds up to two digits where the estimators of one overall effect differ but would read alike.
func (s study) tableRuler(e result.Estimate) ruler {
	r := s.ruler(e)
	if r.exact || !interpret.IsForAll(e) {
		return r
	}
	rivals := filter(s.Estimates, func(other result.Estimate) bool {
		return other.Outcome == e.Outcome && other.EffectName == e.EffectName && maps.Equal(other.By, e.By)
	})
	readings := func(decimals int) int {
		return len(groupBy(rivals, func(e result.Estimate) string { return fixed(r.scaled(e.Estimate), decimals) }))
	}
	for finest := r.decimals + 2; readings(r.decimals) < readings(finest); {
		r.decimals++
	}
	return r
}

func (s study) baselineField() estimateField {
	return estimateField{"Baseline", func(e result.Estimate) string {
		return optional(e.MeanControl, s.ruler(e).level)
	}}
}

func (s study) bandField() estimateField {
	return estimateField{"Simultaneous band", func(e result.Estimate) string {
		if e.BandLow == nil || e.BandHigh == nil {
			return ""
		}
		return s.ruler(e).span(*e.BandLow, *e.BandHigh)
	}}
}

func (s study) unitNote(estimates []result.Estimate) string {
	if slices.ContainsFunc(estimates, func(e result.Estimate) bool { return s.isRate(e.Outcome) }) {
		return "Effects on rates are in percentage points (pp)."
	}
	return ""
}

func (s study) estimatorTable(estimates []result.Estimate) *result.Table {
	return tabulate(s.unitNote(estimates), estimates,
		ifVaried(estimates, outcomeField), armField, estimatorField, ifVaried(estimates, estimandField),
		s.effectField(), s.intervalField(),
		s.unlessSetLeads(estimateField{"Std. error", func(e result.Estimate) string {
			return s.tableRuler(e).cell(e.StdError)
		}}),
		s.unlessSetLeads(pField), s.unlessSetLeads(adjustedField), ifVaried(estimates, rowsField),
		s.unlessSetLeads(estimateField{"Variance", func(e result.Estimate) string { return e.VarianceMethod }}))
}

func (s study) estimatesSection() result.Section {
	section := result.Section{ID: "estimates", Title: "Estimates"}
	estimates := s.overall()
	if len(estimates) == 0 {
		return section
	}
	if len(groupBy(estimates, estimatorField.cell)) > 1 {
		section.Title = "Estimators side by side"
		section.Blocks = paragraph("Each estimator reaches its answer by another route. The primary one " +
			"gives the answer above, and the others show how much the route matters.")
	}
	byOutcome := groupBy(estimates, outcomeField.cell)
	switch {
	case s.hasCard():
		section.Blocks = append(section.Blocks, result.Block{Text: "Each interval here stands alone, " +
			"with no allowance for how many were tested. Judge a metric by the scorecard."})
	case len(byOutcome) > mostFindings:
		section.Blocks = append(section.Blocks, result.Block{Figure: s.outcomesFigure(estimates)})
	default:
		for _, same := range byOutcome {
			same = filter(same, isAsked)
			if len(same) > 1 && s.leadingSet(same[0]) == nil {
				figure := s.estimatorsFigure(same, len(byOutcome) > 1)
				section.Blocks = append(section.Blocks, result.Block{Figure: figure})
			}
		}
	}
	section.Blocks = append(section.Blocks, result.Block{Table: s.estimatorTable(estimates)})
	section.Blocks = append(section.Blocks, s.setBlocks()...)
	section.Blocks = append(section.Blocks, s.riskBlocks(estimates)...)
	if glossary := estimatorGlossary(estimates); glossary != nil {
		section.Blocks = append(section.Blocks, result.Block{Table: glossary})
	}
	return section
}

// estimatorGlossary says what the estimators' names stand for, or is nil if fewer than two can be explained.
func estimatorGlossary(estimates []result.Estimate) *result.Table {
	var explained []result.Estimate
	for _, same := range groupBy(estimates, estimatorField.cell) {
		if interpret.Gloss(same[0]) != "" {
			explained = append(explained, same[0])
		}
	}
	if len(explained) < 2 {
		return nil
	}
	return tabulate("", explained,
		estimateField{"Estimator", func(e result.Estimate) string { return e.Estimator }},
		estimateField{"In plain words", interpret.Gloss})
}

func estimandOf(e result.Estimate) string { return cmp.Or(e.EffectName, e.Estimand) }

func isAsked(e result.Estimate) bool { return !e.Aside }

func paragraph(text string) []result.Block { return []result.Block{{Text: text}} }

func (s study) estimatorsFigure(estimates []result.Estimate, named bool) *result.Figure {
	label, series := estimatorField.cell, armField.cell
	if len(estimates[0].By) > 0 {
		label, series = series, label
	}
	f := s.forest(estimates, label, series)
	f.Name = "estimators"
	f.Title = "Estimates of the " + cmp.Or(estimates[0].EffectName, "effect") + " on " + estimates[0].Outcome
	if s.Question == nil {
		f.Title, f.X = "Estimates", result.Axis{Label: estimates[0].Outcome}
	}
	if named {
		f.Name += "-" + estimates[0].Outcome
	}
	for i := range f.Series { // Only the primary estimator has a band, which would make it look the least sure.
		for j := range f.Series[i].Points {
			f.Series[i].Points[j].BandLow, f.Series[i].Points[j].BandHigh = nil, nil
		}
	}
	return f
}

// forest draws one outcome's estimates, a row for each label and a series for each name.
func (s study) forest(estimates []result.Estimate, label, name func(result.Estimate) string) *result.Figure {
	r := s.ruler(estimates[0])
	axis := "Effect on " + estimates[0].Outcome + parenthesis(strings.TrimSpace(r.unit()))
	scale := func(_ result.Estimate, x result.Number) float64 { return r.scaled(x) }
	return &result.Figure{
		Layout:  result.Rows,
		Caption: "Each dot is an estimate, and its line the " + strings.ToLower(s.intervalName()) + ".",
		X:       result.Axis{Label: axis, Guides: []result.Number{0}},
		Series:  forestSeries(estimates, label, name, scale),
	}
}

// A scaler places one of an estimate's numbers on a figure's axis.
type scaler func(e result.Estimate, x result.Number) float64

func forestSeries(estimates []result.Estimate, label, name func(result.Estimate) string, scale scaler) []result.Series {
	var all []result.Series
	for _, same := range groupBy(estimates, name) {
		series := result.Series{Name: name(same[0]), Mark: result.Dots}
		for _, e := range same {
			at := func(x *result.Number) *result.Number {
				if x == nil {
					return nil
				}
				return new(result.Number(scale(e, *x)))
			}
			series.Points = append(series.Points, result.Point{
				Label: label(e), X: *at(&e.Estimate),
				Low: at(&e.CILow), High: at(&e.CIHigh),
				BandLow: at(e.BandLow), BandHigh: at(e.BandHigh),
			})
		}
		all = append(all, series)
	}
	if len(all) == 1 {
		all[0].Name = ""
	}
	return all
}

// outcomesFigure puts many outcomes on one axis. Their units differ, so it counts standard errors.
func (s study) outcomesFigure(estimates []result.Estimate) *result.Figure {
	if headlines := s.headlines(); len(headlines) > 0 {
		estimates = headlines
	}
	return &result.Figure{
		Name: "outcomes", Title: "All outcomes, by the primary estimator", Layout: result.Rows,
		Caption: "Outcomes have different units, so each effect is divided by its standard error. " +
			"This shows how clear an effect is, not how large.",
		X: result.Axis{Label: "Effect, in standard errors", Guides: []result.Number{0}},
		Series: forestSeries(estimates, outcomeField.cell, armField.cell,
			func(e result.Estimate, x result.Number) float64 { return float64(x / e.StdError) }),
	}
}

package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

func sensitivitySection(in study.Case, exposures []exposure, omitted int) result.Section {
	const introduction = "A hidden confounder is something unmeasured " +
		"that drives both the treatment and the outcome. " +
		"No data can rule one out. " +
		"The data can show how strong it would have to be, beside the covariates that were measured."
	blocks := []result.Block{paragraph(introduction)}
	for _, x := range exposures[:min(len(exposures), mostFigures)] {
		blocks = append(blocks, paragraph("%s", x.resemblance()), x.austenPlot(len(exposures) > 1))
		if len(x.Bounds) > 0 {
			blocks = append(blocks, x.boundsTable())
		}
		if caveats := x.caveats(); len(caveats) > 0 {
			blocks = append(blocks, paragraph("%s", caveats))
		}
		blocks = append(blocks, paragraph("%s", x.robustness()))
	}
	if len(exposures) > mostFigures {
		const caption = "Every outcome. results.json holds the plots' data for all of them."
		columns := []string{"Outcome", "Robustness value", "For the interval", "Groups that reach the curve"}
		blocks = append(blocks, tableBlock(caption, columns,
			num.Map(len(exposures), func(k int) []result.Value {
				x := exposures[k]
				return []result.Value{result.Text(x.Outcome), result.Text(percent(float64(x.RobustnessValue))),
					result.Text(percent(float64(x.RobustnessInterval))), result.Text(strings.Join(x.reaching(), ", "))}
			})))
	}
	if omitted > 0 {
		const note = "The plot shows the %d covariates most tied to both treatment and outcome, " +
			"and leaves out %s. Choose others with `sensitivity: {groups: ...}`."
		blocks = append(blocks, paragraph(note, mostDefaultGroups, num.Count(omitted)))
	}
	if len(in.Study.Spec.Sensitivity.Groups) == 0 && len(exposures[0].likenesses) > 1 {
		const note = "Covariates were left out one at a time. " +
			"Related ones stand in for each other and so look weak alone: " +
			"list them together in `sensitivity: {groups: ...}`."
		blocks = append(blocks, paragraph(note))
	}
	for _, o := range in.Study.Outcomes {
		if !slices.ContainsFunc(exposures, func(x exposure) bool { return x.Outcome == o.Name }) {
			blocks = append(blocks, paragraph("There is no such analysis for %s, which is a ratio.", o.Name))
		}
	}
	return result.Section{ID: "sensitivity", Title: "Sensitivity to hidden confounding", Blocks: blocks}
}

// groupsWhere names the groups whose place passes the test.
func (x exposure) groupsWhere(holds func(j int) bool) (names []string) {
	for j, g := range x.Austen.Groups {
		if holds(j) {
			names = append(names, g.Name)
		}
	}
	return names
}

func (x exposure) reaching() []string {
	return x.groupsWhere(func(j int) bool { return x.Austen.Groups[j].ReachesCurve })
}

// resemblance says which observed covariates a hidden one would have to resemble.
func (x exposure) resemblance() string {
	harm := "erase the effect on " + x.Outcome
	if x.stated || !x.clearOfZero() {
		harm = fmt.Sprintf("shift the estimate for %s by %s", x.Outcome, x.unit.amount(x.Austen.Bias))
	}
	switch reaching := x.reaching(); {
	case len(x.Austen.Curve) == 0:
		return fmt.Sprintf("In the Austen plot's model no hidden confounder could %s: "+
			"it would have to explain more of the outcome than is left to explain.", harm)
	case len(x.likenesses) == 0:
		return fmt.Sprintf("A hidden confounder on or above the curve could %s. "+
			"No covariates could be refitted to compare it with.", harm)
	case reaching != nil:
		return fmt.Sprintf("A hidden confounder as strong as %s could %s.", anyOf(reaching), harm) + x.closeCall()
	}
	return fmt.Sprintf("To %s, a hidden confounder would have to be stronger than any of the covariates tried, "+
		"of which %s comes closest.", harm, x.Austen.Groups[x.strongest()].Name) + x.closeCall()
}

// closeCall is a further sentence where noise alone could put every group below the curve, or one above it.
func (x exposure) closeCall() string {
	drawn := float64(x.Austen.Bias)
	surely := slices.ContainsFunc(x.likenesses, func(l likeness) bool { return l.least >= drawn })
	perhaps := slices.ContainsFunc(x.likenesses, func(l likeness) bool { return l.most >= drawn })
	if surely == perhaps {
		return ""
	}
	return " That is a close call, and another seed may reverse it."
}

// caveats say where the worst cases part from the plot, and which of them are noisy.
func (x exposure) caveats() (p study.Sentences) {
	drawn := x.Austen.Bias
	harsher := x.groupsWhere(func(j int) bool {
		return !x.Austen.Groups[j].ReachesCurve && x.Bounds[j].High-x.effect.Estimate >= drawn
	})
	if harsher != nil {
		p.Say("A confounder like %s stays below the curve, but in the worst case it could still cause a bias of %s.",
			anyOf(harsher), x.unit.amount(drawn))
	}
	unbounded := x.groupsWhere(func(j int) bool { return !num.Finite(float64(x.Bounds[j].High)) })
	if unbounded != nil {
		p.Say("The worst case has no bound for %s, which at least doubles the mean square of the weights.",
			anyOf(unbounded))
	}
	fromPlot := x.groupsWhere(func(j int) bool { return x.Bounds[j].FromPlot })
	if fromPlot != nil {
		p.Say("For %s, noise hides the strength that the worst case is computed from, "+
			"so the plot's bias is given, and the worst case is at least that wide.", num.Listed(fromPlot))
	}
	rough := x.groupsWhere(func(j int) bool { return x.Bounds[j].Rough })
	if rough != nil {
		p.Say("The worst case is not stable for %s: another seed or sample may change it severalfold.",
			num.Listed(rough))
	}
	return p
}

func anyOf(names []string) string {
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " or " + names[last]
	}
	return names[0]
}

func (x exposure) robustness() string {
	text := fmt.Sprintf("The robustness value is %s: "+
		"a confounder that explains that share of what is left of both the treatment and the outcome "+
		"could bring the estimate to zero.",
		percent(float64(x.RobustnessValue)))
	if x.RobustnessInterval > 0 {
		text += fmt.Sprintf(" At %s it could bring the interval to zero.", percent(float64(x.RobustnessInterval)))
	} else {
		text += " The interval holds zero even without one."
	}
	if x.plainRiesz {
		text += " The debiased estimate of the weights' mean square was not positive, " +
			"so the plain mean square was used."
	}
	return text
}

func (x exposure) austenPlot(named bool) result.Block {
	plot := x.Austen
	const caption = "A hidden confounder in the shaded region would bias the effect on %s by %s or more. " +
		"Each dot shows how strong a group of measured covariates is: " +
		"how much worse each model gets without it."
	figure := &result.Figure{
		Name: "austen", Title: "Austen plot: how strong must a hidden confounder be?", Layout: result.Plane,
		Caption: fmt.Sprintf(caption, x.Outcome, x.unit.amount(plot.Bias)),
	}
	if named {
		figure.Name, figure.Title = "austen "+x.Outcome, "Austen plot for "+x.Outcome
	}
	curve := result.Series{Name: "Bias of " + x.unit.amount(plot.Bias) + " or more", Mark: result.Above}
	right, top := 0.4, 0.0 // The axes stop a little past the groups and the curve's floor, where the reader looks.
	for _, p := range plot.Curve {
		curve.Points = append(curve.Points, result.Point{X: p.Alpha, Y: p.R2, Low: p.R2Low, High: p.R2High})
		top = 3 * float64(p.R2)
	}
	dots := result.Series{Name: "Measured covariates", Mark: result.Dots}
	for _, g := range plot.Groups {
		dots.Points = append(dots.Points, result.Point{Label: g.Name, X: g.Alpha, Y: g.R2})
		right, top = max(right, 1.3*float64(g.Alpha)), max(top, 1.3*float64(g.R2))
	}
	if len(plot.Curve) == 0 {
		right, top = 1, 1
	} else {
		right = max(right, 2*float64(plot.Curve[0].Alpha))
		if !x.stated && x.clearOfZero() {
			curve.Points[0].Label = "A hidden confounder in here would erase the effect"
		}
		if plot.Curve[0].R2Low != nil {
			figure.Caption += " The ribbon is the curve's bootstrap band."
		}
	}
	figure.X = result.Axis{
		Label: "Influence on the treatment",
		Min:   number(0), Max: number(min(right, 1)), Percent: true,
	}
	figure.Y = result.Axis{
		Label: "Influence on the outcome (partial R²)",
		Min:   number(0), Max: number(num.Clamp(top, 0.02, 1)), Percent: true,
	}
	empty := func(s result.Series) bool { return s.Points == nil }
	figure.Series = slices.DeleteFunc([]result.Series{curve, dots}, empty)
	return result.Block{Figure: figure}
}

func (x exposure) boundsTable() result.Block {
	caption := fmt.Sprintf("The effect on %s, if a hidden confounder were as strong as each group. "+
		"The plot assumes a model for it. The worst case assumes none, and so can be much harsher.", x.Outcome)
	columns := []string{
		"As strong as", "On the treatment", "On the outcome", "Bias in the plot",
		"Worst case", "Adding chance", "Stable",
	}
	return tableBlock(caption, columns, num.Map(len(x.Bounds), func(j int) []result.Value {
		b, g := x.Bounds[j], x.Austen.Groups[j]
		span := func(low, high result.Number) result.Value {
			switch {
			case !num.Finite(float64(high)):
				return result.Text("unbounded")
			case b.FromPlot:
				return result.Text("at least " + strings.ReplaceAll(x.unit.span(low, high).Text, "-", "−"))
			case b.Low == b.High && b.Rough:
				return result.Text("too noisy to tell")
			}
			return x.unit.span(low, high)
		}
		stable := "yes"
		if b.Rough {
			stable = "no"
		}
		return []result.Value{
			result.Text(b.Group), result.Text(percent(float64(g.Alpha))), result.Text(percent(float64(g.R2))),
			x.unit.cell(result.Number(x.likenesses[j].bias)), span(b.Low, b.High), span(b.CILow, b.CIHigh),
			result.Text(stable),
		}
	}))
}

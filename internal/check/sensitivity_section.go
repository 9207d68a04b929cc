package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/num"
	"github.com/causal/causal/pipeline/result"
)

func sensitivitySection(exposures []exposure, omitted int) result.Section {
	blocks := []result.Block{paragraph("No data can show that nothing was left out. What it can show is how strong a hidden confounder would have to be, " +
		"and how that compares with the covariates that were measured.")}
	for _, x := range exposures[:min(len(exposures), mostFigures)] {
		blocks = append(blocks, paragraph("%s", x.resemblance()), x.austenPlot(len(exposures) > 1), paragraph("%s", x.robustness()))
		if len(x.Bounds) > 0 {
			blocks = append(blocks, x.boundsTable())
		}
	}
	if len(exposures) > mostFigures {
		blocks = append(blocks, tableBlock("Every outcome. results.json holds the plots' data for all of them.", []string{"Outcome", "Robustness value, %", "For the interval, %", "Groups that reach the curve"},
			num.Map(len(exposures), func(k int) []result.Value {
				x := exposures[k]
				return []result.Value{result.Text(x.Outcome), result.Num(100 * x.RobustnessValue), result.Num(100 * x.RobustnessInterval), result.Text(strings.Join(x.reaching(), ", "))}
			})))
	}
	if omitted > 0 {
		blocks = append(blocks, paragraph("The plot shows the %d covariates most tied to both treatment and outcome, and leaves out %s. Choose others with `sensitivity: {groups: ...}`.",
			mostDefaultGroups, num.Count(omitted)))
	}
	return result.Section{ID: "sensitivity", Title: "Sensitivity to hidden confounding", Blocks: blocks}
}

func (x exposure) reaching() (names []string) {
	for _, g := range x.Austen.Groups {
		if g.ReachesCurve {
			names = append(names, g.Name)
		}
	}
	return names
}

// resemblance says which observed covariates a hidden one would have to resemble.
func (x exposure) resemblance() string {
	harm := "erase the effect on " + x.Outcome
	if x.stated {
		harm = fmt.Sprintf("shift the effect on %s by %s", x.Outcome, num.Format(float64(x.Austen.Bias)))
	}
	switch reaching := x.reaching(); {
	case len(x.Austen.Curve) == 0:
		return fmt.Sprintf("In the Austen plot's model no hidden confounder could %s: it would have to explain more of the outcome than is left to explain.", harm)
	case len(x.reach) == 0:
		return fmt.Sprintf("A hidden confounder on or above the curve could %s. No covariates could be refitted to compare it with.", harm)
	case reaching != nil:
		return fmt.Sprintf("A hidden confounder as strong as %s could %s.", strings.Join(reaching, " or "), harm)
	}
	strongest := x.Austen.Groups[slices.Index(x.reach, slices.Max(x.reach))].Name
	return fmt.Sprintf("To %s, a hidden confounder would have to be stronger than any of the covariates tried, of which %s comes closest.", harm, strongest)
}

func (x exposure) robustness() string {
	text := fmt.Sprintf("The robustness value is %s: a confounder that explains that share of what is left of both the treatment and the outcome could bring the estimate to zero.",
		num.Percent(float64(x.RobustnessValue)))
	if x.RobustnessInterval > 0 {
		text += fmt.Sprintf(" At %s it could bring the interval to zero.", num.Percent(float64(x.RobustnessInterval)))
	} else {
		text += " The interval holds zero even without one."
	}
	if x.plainRiesz {
		text += " The debiased estimate of the weights' mean square was not positive, so the plain mean square was used."
	}
	return text
}

func (x exposure) austenPlot(named bool) result.Block {
	plot := x.Austen
	figure := &result.Figure{
		Name: "austen", Title: "Austen plot: how strong must a hidden confounder be?", Layout: result.Plane,
		Caption: fmt.Sprintf("A hidden confounder in the shaded region would bias the effect on %s by %s or more. Each dot is as strong as covariates that were measured.",
			x.Outcome, num.Format(float64(plot.Bias))),
	}
	if named {
		figure.Name += " " + x.Outcome
	}
	curve := result.Series{Name: "Bias of " + num.Format(float64(plot.Bias)), Mark: result.Above}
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
	}
	figure.X = result.Axis{Label: "Influence on the treatment", Min: number(0), Max: number(min(right, 1)), Percent: true}
	figure.Y = result.Axis{Label: "Influence on the outcome (partial R²)", Min: number(0), Max: number(num.Clamp(top, 0.02, 1)), Percent: true}
	figure.Series = slices.DeleteFunc([]result.Series{curve, dots}, func(s result.Series) bool { return s.Points == nil })
	return result.Block{Figure: figure}
}

func (x exposure) boundsTable() result.Block {
	return tableBlock(fmt.Sprintf("The effect on %s in the worst case, if a hidden confounder were as strong as each group.", x.Outcome),
		[]string{"As strong as", "Lowest effect", "Highest effect", "With sampling error, from", "To"},
		num.Map(len(x.Bounds), func(j int) []result.Value {
			b := x.Bounds[j]
			return []result.Value{result.Text(b.Group), result.Num(b.Low), result.Num(b.High), result.Num(b.CILow), result.Num(b.CIHigh)}
		}))
}

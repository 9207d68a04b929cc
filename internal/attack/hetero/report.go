package hetero

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/pipeline/result"
)

const (
	shownSlopes = 20
	testLevel   = 0.05
)

func format(x result.Number) string { return num.Format(float64(x)) }

func (e evidence) span(i result.Interval) string { return infer.Span(i, e.study.Spec.Level) }

func pText(p result.Number) string {
	if p < 0.001 {
		return "p < 0.001"
	}
	return fmt.Sprintf("p = %.2g", p)
}

// section says first whether the effects differ, then along what, then whom to treat first.
func (e evidence) section(id string, h result.Heterogeneity, p projection) result.Section {
	title, effect := "For whom it works", "Effect on "+e.outcome
	if id != key {
		title += ": " + strings.TrimSuffix(e.outcome+", "+e.by.String(), ", ")
	}
	if e.perUnit {
		effect += ", per unit of " + e.study.Spec.Treatment
	}
	blocks := []result.Block{{Text: e.verdict(h)}, {Figure: e.groupsFigure(id, h, effect)}}
	blocks = append(blocks, e.projectionBlocks(id, p)...)
	return result.Section{ID: id, Title: title, Blocks: append(blocks, e.targetingBlocks(id, h, effect)...)}
}

func (e evidence) verdict(h result.Heterogeneity) string {
	text := fmt.Sprintf("The effect differs between rows: "+
		"those predicted to gain more really do (calibration test, %s). "+
		"The real effects rise by %s for each unit of predicted effect, where 1 is ideal. "+
		"Each row's effect is the column %s of rows.parquet.",
		pText(h.PValue), e.span(h.Calibration), h.Column)
	if h.PValue >= testLevel {
		text = fmt.Sprintf("The calibration test finds no real difference between rows' effects (%s). "+
			"That does not show that they are equal, "+
			"but the differences in the column %s of rows.parquet may be mere noise.", pText(h.PValue), h.Column)
	}
	return text + fmt.Sprintf(" Of %d groups sorted by predicted effect, the highest less the lowest is %s.",
		e.groups, e.span(h.Gap))
}

// brief is the verdict in one sentence.
func (e evidence) brief(h result.Heterogeneity) string {
	verdict, subject := "differ", strings.TrimSuffix(e.outcome+", "+e.by.String(), ", ")
	if h.PValue >= testLevel {
		verdict = "do not clearly differ"
	}
	return fmt.Sprintf("Rows' effects on %s %s (%s); each row's is the column %s of rows.parquet.",
		subject, verdict, pText(h.PValue), h.Column)
}

func point(x result.Number, i result.Interval) result.Point {
	return result.Point{X: x, Y: i.Estimate, Low: &i.CILow, High: &i.CIHigh}
}

func (e evidence) groupsFigure(id string, h result.Heterogeneity, effect string) *result.Figure {
	series := result.Series{Mark: result.Dots}
	axis := result.Axis{
		Label: "Group, from the lowest predicted effect to the highest",
		Min:   new(result.Number(0.5)), Max: new(result.Number(e.groups) + 0.5),
	}
	for k, group := range h.Groups {
		series.Points = append(series.Points, point(result.Number(k+1), group))
		axis.Ticks = append(axis.Ticks, result.Tick{At: result.Number(k + 1), Label: fmt.Sprint(k + 1)})
	}
	return &result.Figure{
		Name: id + "-groups", Title: "Effects in sorted groups", Layout: result.Plane, Series: []result.Series{series},
		X: axis, Y: result.Axis{Label: effect, Guides: []result.Number{h.Targeting[targetingSteps-1].Estimate}},
		Caption: "Rows are sorted by models that saw only other rows, " +
			"so the intervals are valid however well the sorting works. " +
			"A fifth of the rows only train those models. " +
			"The dashed line is the average of the rest, whatever the study's estimand.",
	}
}

func (e evidence) projectionBlocks(id string, p projection) []result.Block {
	order := num.Map(len(p.slopes), func(j int) int { return j })
	strength := func(j int) float64 { return math.Abs(float64(p.slopes[j].Estimate / p.slopes[j].StdError)) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(strength(b), strength(a)) })
	series, found := result.Series{Mark: result.Dots}, []string{}
	slopes := &result.Table{
		Caption: "The change in the effect for each unit of a covariate",
		Columns: []string{"Covariate", "Slope", "Low", "High", "Adjusted p"},
	}
	for _, j := range order[:min(len(order), shownSlopes)] {
		s, spread := p.slopes[j], result.Number(p.spreads[j])
		series.Points = append(series.Points, result.Point{
			Label: s.Covariate, X: s.Estimate * spread,
			Low: new(s.CILow * spread), High: new(s.CIHigh * spread),
		})
		adjusted := result.Text(strings.TrimPrefix(strings.TrimPrefix(pText(s.PAdjusted), "p = "), "p "))
		slopes.Rows = append(slopes.Rows, []result.Value{
			result.Text(s.Covariate), result.Num(s.Estimate), result.Num(s.CILow), result.Num(s.CIHigh), adjusted,
		})
		if s.PAdjusted < testLevel {
			direction := map[bool]string{true: "rises with ", false: "falls with "}[s.Estimate > 0]
			found = append(found, direction+s.Covariate)
		}
	}
	text := "In a linear summary, no covariate clearly changes the effect, after Holm's adjustment for trying them all."
	if len(found) > 0 {
		text = "In a linear summary, and after Holm's adjustment, the effect " + strings.Join(found, " and ") +
			". That describes who gains; it does not say that changing a covariate would change the effect."
	}
	if p.separate {
		text += " There are too many covariates for one regression, " +
			"so each has its own, with the others not held fixed."
	}
	if len(order) > shownSlopes {
		text += fmt.Sprintf(" The clearest %d of %d are shown.", shownSlopes, len(order))
	}
	if len(p.leftOut) > 0 {
		text += " Left out as rare, redundant, of too many levels, or to serve as the base for other levels: " +
			strings.Join(p.leftOut, ", ") + "."
	}
	if len(order) == 0 {
		return []result.Block{{Text: text}}
	}
	return []result.Block{{Text: text}, {Figure: &result.Figure{
		Name: id + "-projection", Title: "Best linear projection of the effect",
		Layout: result.Rows, Series: []result.Series{series},
		X: result.Axis{Label: "Change in the effect for one standard deviation", Guides: []result.Number{0}},
	}}, {Table: slopes}}
}

func (e evidence) targetingBlocks(id string, h result.Heterogeneity, effect string) []result.Block {
	series := result.Series{Name: "Highest predicted effect first", Mark: result.Line}
	everyone := h.Targeting[targetingSteps-1].Estimate
	for _, level := range h.Targeting {
		series.Points = append(series.Points, point(level.At, level.Interval))
	}
	ends := []result.Point{{X: h.Targeting[0].At, Y: everyone}, {X: 1, Y: everyone}}
	random := result.Series{Name: "At random", Mark: result.Guide, Points: ends}
	top := h.Targeting[targetingSteps/5-1]
	return []result.Block{
		{Text: fmt.Sprintf("Among the %s of rows with the highest predicted effect, "+
			"the effect is %s, against %s among all that were sorted.",
			num.Percent(float64(top.At)), e.span(top.Interval), format(everyone))},
		{Figure: &result.Figure{
			Name: id + "-targeting", Title: "Targeting curve",
			Layout: result.Plane, Series: []result.Series{series, random},
			X: result.Axis{Label: "Share of rows treated", Percent: true}, Y: result.Axis{Label: effect},
			Caption: "The average effect among those treated, when only a share of the rows can be.",
		}},
	}
}

package check

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

func placeboSection(in study.Case, trials []*trial) result.Section {
	const mostRows = 40
	const introduction = "A placebo repeats the whole analysis where the true effect is known to be zero. " +
		"It passes when its interval holds zero. " +
		"A failure points to a flaw. A pass neither proves the real effect nor counts against it."
	blocks := []result.Block{paragraph(introduction)}
	say := func(format string, args ...any) {
		if p := paragraph(format, args...); !slices.Contains(blocks, p) && len(blocks) < mostRows {
			blocks = append(blocks, p)
		}
	}
	var rows [][]result.Value
	var points []result.Point
	for _, t := range trials {
		if t.skip != "" {
			say("The %s was not run: %s.", t.label, t.skip)
			continue
		}
		say("We estimated %s.%s", t.tested, t.caveats(in))
		for _, p := range t.found {
			label := t.label
			if t.kind != "outcome" && len(in.Study.Outcomes) > 1 {
				label += " on " + p.Outcome
			}
			label = qualified(label, p.By)
			u := placeboUnit(in, p)
			verdict := map[bool]string{true: "holds zero", false: "excludes zero"}[p.Passed]
			rows = append(rows, []result.Value{
				result.Text(label), u.cell(p.Estimate), u.span(p.CILow, p.CIHigh),
				result.Text(pValue(p.PValue)), result.Text(verdict),
			})
			// Placebos differ in their units, so the plot is in standard errors.
			at := point(label, float64(p.Estimate/p.StdError), 0)
			at.Low, at.High = new(p.CILow/p.StdError), new(p.CIHigh/p.StdError)
			points = append(points, at)
		}
	}
	if len(rows) > mostRows {
		note := paragraph("The first %d of %d placebos are shown; results.json has them all.", mostRows, len(rows))
		blocks = append(blocks, note)
		rows, points = rows[:mostRows], points[:mostRows]
	}
	if len(rows) > 0 {
		p := "p"
		if in.Study.Spec.Sequential != nil {
			p = "p, valid at every look"
		}
		main := in.Estimates[0]
		actual := point("the real effect on "+main.Outcome, float64(main.Estimate/main.StdError), 0)
		actual.Low, actual.High = new(main.CILow/main.StdError), new(main.CIHigh/main.StdError)
		blocks = append(blocks, result.Block{Figure: &result.Figure{
			Name: "placebos", Title: "Placebos beside the real effect", Layout: result.Rows,
			X: result.Axis{Label: "Estimate, in its own standard errors", Guides: []result.Number{0}},
			Series: []result.Series{
				{Name: "Real", Mark: result.Dots, Points: []result.Point{actual}},
				{Name: "Placebo", Mark: result.Dots, Points: points},
			},
		}}, tableBlock("", []string{"Test", "Estimate", "Interval", p, "Reading"}, rows))
	}
	return result.Section{ID: "placebos", Title: "Placebos", Blocks: blocks}
}

func pValue(p result.Number) string {
	if p < 0.001 {
		return "<0.001"
	}
	return fmt.Sprintf("%.3f", p)
}

// caveats says what limits the meaning of a trial.
func (t *trial) caveats(in study.Case) (text string) {
	if t.lenient {
		text += fmt.Sprintf(" %s is also a covariate and was left out here. "+
			"It may be the very confounder that the main estimate adjusts for, "+
			"so this placebo can only warn.", t.name)
	}
	if t.dropped > 0 {
		text += fmt.Sprintf(" It leaves out %s without a value.", num.Counted(t.dropped, "row"))
	}
	if t.showsLittle(in) {
		text += " Its interval is wider than the real effect, so its pass shows little."
	}
	return text
}

// showsLittle reports whether a placebo passed with an interval that could hide a bias as large as the real effect.
func (t *trial) showsLittle(in study.Case) bool {
	return slices.ContainsFunc(t.found, func(p result.Placebo) bool {
		k := slices.IndexFunc(in.Estimates, func(e result.Estimate) bool {
			return e.Outcome == p.Outcome && e.By.String() == p.By.String()
		})
		return k >= 0 && p.Passed && float64(p.CIHigh-p.CILow) > math.Abs(float64(in.Estimates[k].Estimate))
	})
}

func placeboUnit(in study.Case, p result.Placebo) unit {
	if p.Kind == "outcome" {
		return unitOf(in, p.Name)
	}
	return unitOf(in, p.Outcome)
}

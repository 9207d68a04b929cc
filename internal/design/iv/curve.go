package iv

import (
	"context"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/iv/instrument"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// bends returns the residuals of the curved terms of c's spline.
func (p slopeFit) bends(
	ctx context.Context, role study.Role, c *table.Column, basis instrument.Spline,
) ([][]float64, error) {
	if basis.Terms() == 1 {
		return nil, nil
	}
	return p.residuals(ctx, role, num.Map(basis.Terms()-1, func(term int) *table.Column {
		values := num.Map(c.Len(), func(i int) float64 { return basis.At(term+1, c.Values()[i]) })
		return table.Numbers(c.Name()+" spline", values)
	}))
}

// curves draws each outcome at each dose, or says why it cannot.
func (p slopeFit) curves(ctx context.Context) ([]result.Block, error) {
	const doseTerms, instrumentTerms, allTerms, fewestRows = 4, 6, 12, 200
	const straight = "these instruments can tell only an average slope. " +
		"A curve needs an instrument with many values, or several instruments, and a treatment with many values"
	s, dose := p.study, p.study.Treatment.Column
	none := func(why string) []result.Block { return []result.Block{{Text: "No curve is drawn: " + why + "."}} }
	if p.residuals == nil {
		return none("it needs further fits, and the predictions were supplied as columns"), nil
	}
	if s.Len() < fewestRows {
		return none(fmt.Sprintf("it needs at least %d rows", fewestRows)), nil
	}
	z := slices.Clone(p.z)
	for _, coded := range instrumentsOf(s).coded {
		basis := instrument.NewSpline(coded.Column.Values(), min(instrumentTerms, allTerms/len(p.z)))
		more, err := p.bends(ctx, instrumentRole, coded.Column, basis)
		if err != nil {
			return nil, err
		}
		z = append(z, more...)
	}
	if len(z) < 2 {
		return none(straight), nil
	}
	basis := instrument.NewSpline(dose.Values(), min(doseTerms, len(z)))
	terms, err := p.bends(ctx, study.TreatmentRole, dose, basis)
	if err != nil {
		return nil, err
	}
	var blocks []result.Block
	for k, o := range s.Outcomes {
		r := p.of(k, nil)
		r.Z = z
		curve, ok := r.Curve(basis, slices.Concat([][]float64{p.uptake}, terms))
		if !ok {
			return none(straight), nil
		}
		if k == 0 {
			blocks = append(blocks, result.Block{Text: describeCurve(s, curve)})
		}
		blocks = append(blocks, curveBlocks(s, o.Name, curve)...)
	}
	return blocks, nil
}

func describeCurve(s study.Study, c instrument.Curve) string {
	var p study.Sentences
	p.Say("The curve shows how the outcome would change if %s were set to each value in place of its median, %s.",
		s.Spec.Treatment, num.Format(c.Middle))
	p.Say("It is a natural cubic spline of %d terms, fitted in two stages.", c.Terms())
	p.Say("It assumes more than the slope does: that hidden confounders only add to the outcome, " +
		"so that the curve has one shape for everyone.")
	if c.Strength < instrument.StrongCurve {
		p.Say("The instruments say little about its bend (F = %s), "+
			"so the band may be too narrow and the shape should not be trusted.", num.Format(c.Strength))
	}
	return p.String()
}

func curveBlocks(s study.Study, outcome string, c instrument.Curve) []result.Block {
	const count, tableEvery = 41, 5
	dose, change := s.Spec.Treatment, "Change in "+outcome
	values := &result.Table{Columns: []string{dose, change, "Low", "High", "Band low", "Band high"}}
	var points []result.Point
	for k, p := range c.Points(count, s.Sampling(), s.Spec.Level, s.Seed().For("curve")) {
		points = append(points, study.Whiskered(p.Dose, p.Band.Estimate, p.Band.Low, p.Band.High))
		if k%tableEvery == 0 {
			i := p.Interval
			values.Rows = append(values.Rows, study.Numbers(p.Dose, i.Estimate, i.Low, i.High, p.Band.Low, p.Band.High))
		}
	}
	figure := &result.Figure{
		Name: s.PerOutcome("dose-response", outcome), Title: outcome + " at each dose of " + dose, Layout: result.Plane,
		Caption: fmt.Sprintf("The band holds the whole curve with %s confidence. "+
			"The doses span the middle 95%% of the rows.", num.Percent(s.Spec.Level)),
		X:      result.Axis{Label: dose},
		Y:      result.Axis{Label: change, Guides: []result.Number{0}},
		Series: []result.Series{{Mark: result.Line, Points: points}},
	}
	return []result.Block{{Figure: figure}, {Table: values}}
}

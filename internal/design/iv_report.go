package design

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/iv/instrument"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/pipeline/result"
)

// WeakInstrument is the effective F below which the usual interval is in doubt:
// the 5% test that the bias may pass a tenth of its worst case (Montiel Olea and Pflueger, 2013).
const WeakInstrument = 23.1

// InstrumentSection is the ID of the section on the first stage.
const InstrumentSection = "instrument"

// finishIV pools the splits' first stages, and inverts the Anderson-Rubin test.
func finishIV(found *Findings) {
	if found.FirstStage == nil {
		return
	}
	s, splits := found.Study, found.firstStages
	median := func(of func(*FirstStage) float64) float64 {
		return num.Median(num.Map(len(splits), func(r int) float64 { return of(splits[r]) }))
	}
	// A first stage without noise, as under perfect compliance, has no finite F.
	finite := func(f float64) float64 { return min(f, 1e12) }
	robustF := median(func(f *FirstStage) float64 {
		if len(f.Coefficients.Values) == 1 {
			return finite(f.Strength)
		}
		return finite(f.Coefficients.AllZero().Statistic / float64(len(f.Coefficients.Values)))
	})
	strength := median(func(f *FirstStage) float64 { return finite(f.Strength) })
	blocks := firstStageBlocks(s, found.FirstStage.Coefficients, robustF, strength)
	for k, o := range s.Outcomes {
		usual := found.Intervals[k*len(s.Spec.Estimators)]
		set := instrument.AndersonRubin(num.Map(len(splits), func(r int) instrument.Moments { return splits[r].Moments[k] }), usual, s.Spec.Level)
		found.Instrument = append(found.Instrument, result.Instrument{
			Outcome: o.Name, FirstStage: result.Number(median(func(f *FirstStage) float64 { return f.Coefficients.Values[0] })), FirstStageF: result.Number(robustF),
			AndersonRubin: num.Map(len(set), func(j int) result.Range {
				return result.Range{Low: result.Number(set[j].Low), High: result.Number(set[j].High)}
			}),
			Weak:       !(strength >= WeakInstrument) || len(set) > 0 && math.IsInf(set[0].Low, 0),
			EffectiveF: result.Number(strength),
		})
		blocks = append(blocks, result.Block{Text: fmt.Sprintf("For %s, the %s Anderson-Rubin set is %s. It holds however weak the instrument is. The usual interval, which needs a strong one, is %s to %s.",
			o.Name, num.Percent(s.Spec.Level), describeSet(set), num.Format(usual.Low), num.Format(usual.High))})
		if spare := found.FirstStage.Spare; spare != nil {
			found.Instrument[k].Overidentification = &result.Test{Statistic: result.Number(spare[k].Statistic), DF: spare[k].Rank, PValue: result.Number(spare[k].PValue)}
			blocks = append(blocks, result.Block{Text: describeSpare(o.Name, spare[k])})
		}
	}
	if !s.Spec.Placebo.Off {
		blocks = append(blocks, result.Block{Text: "A shuffled or placebo instrument moves nobody, so those placebos estimate its own effect on the outcome, not the treatment's."})
	}
	found.Sections = slices.Insert(found.Sections, 0, result.Section{ID: InstrumentSection, Title: "The instrument", Blocks: blocks})
}

func firstStageBlocks(s Study, stage infer.Family, robustF, strength float64) []result.Block {
	n := len(stage.Values)
	text := fmt.Sprintf("The first stage is how far the instrument moves %s. Its F statistic is %s", s.Spec.Treatment, num.Format(robustF))
	if n > 1 {
		text += fmt.Sprintf(", and the effective F, which better tells the strength of several instruments, is %s", num.Format(strength))
	}
	rows := num.Map(n, func(j int) []result.Value {
		z, i := s.Instruments[j], infer.Around(stage.Values[j], stage.Covariance[j*n+j], stage.DF, s.Spec.Level)
		name := z.Column.Name()
		if z.Arms != nil {
			name = fmt.Sprintf("%s = %s, against %s", name, z.Arms[1], z.Arms[0])
		}
		return []result.Value{result.Text(name), result.Num(i.Estimate), result.Num(i.StdError), result.Num(i.Low), result.Num(i.High)}
	})
	return []result.Block{{Text: text + "."}, {Table: &result.Table{Columns: []string{"Instrument", "Effect on " + s.Spec.Treatment, "Standard error", "Low", "High"}, Rows: rows}}}
}

func describeSet(set []instrument.Piece) string {
	if len(set) == 0 {
		return "empty: no single effect fits all the instruments"
	}
	return strings.Join(num.Map(len(set), func(j int) string {
		switch low, high := set[j].Low, set[j].High; {
		case math.IsInf(low, 0) && math.IsInf(high, 0):
			return "every number: the data rule out no effect"
		case math.IsInf(low, 0):
			return "up to " + num.Format(high)
		case math.IsInf(high, 0):
			return num.Format(low) + " or more"
		default:
			return num.Format(low) + " to " + num.Format(high)
		}
	}), ", or ")
}

func describeSpare(outcome string, t infer.Test) string {
	verdict := "They may agree; that does not show them valid, since all could err the same way."
	if math.IsNaN(t.PValue) {
		return fmt.Sprintf("For %s, there are too few clusters for an over-identification test.", outcome)
	} else if t.PValue < 0.05 {
		verdict = "They disagree: one may reach the outcome by another way, or they may move rows with different effects."
	}
	return fmt.Sprintf("The over-identification test asks whether all the instruments point to one effect on %s: Hansen's J is %s on %s of freedom (p = %s). %s",
		outcome, num.Format(t.Statistic), num.Counted(t.Rank, "degree"), num.Format(t.PValue), verdict)
}

func describeCurve(s Study, c instrument.Curve) string {
	text := fmt.Sprintf("The curve shows how the outcome would change if %s were set to each value in place of its median, %s. It is a natural cubic spline of %d terms, fitted in two stages. "+
		"It assumes more than the slope does: that hidden confounders only add to the outcome, so that the curve has one shape for everyone.",
		s.Spec.Treatment, num.Format(c.Middle), c.Terms())
	if c.Strength < instrument.StrongCurve {
		text += fmt.Sprintf(" The instruments say little about its bend (F = %s), so the band may be too narrow and the shape should not be trusted.", num.Format(c.Strength))
	}
	return text
}

func curveBlocks(s Study, outcome string, c instrument.Curve) []result.Block {
	const count, tableEvery = 41, 5
	values := &result.Table{Columns: []string{s.Spec.Treatment, "Change in " + outcome, "Low", "High", "Band low", "Band high"}}
	var points []result.Point
	for k, p := range c.Points(count, s.Clusters, s.Spec.Level, s.Seed().For("curve")) {
		points = append(points, result.Point{X: result.Number(p.Dose), Y: result.Number(p.Band.Estimate), Low: new(result.Number(p.Band.Low)), High: new(result.Number(p.Band.High))})
		if k%tableEvery == 0 {
			values.Rows = append(values.Rows, numbers(p.Dose, p.Interval.Estimate, p.Interval.Low, p.Interval.High, p.Band.Low, p.Band.High))
		}
	}
	return []result.Block{{Figure: &result.Figure{
		Name: suffixed("dose-response", outcome, len(s.Outcomes) > 1), Title: fmt.Sprintf("%s at each dose of %s", outcome, s.Spec.Treatment), Layout: result.Plane,
		Caption: fmt.Sprintf("The band holds the whole curve with %s confidence. The doses span the middle 95%% of the rows.", num.Percent(s.Spec.Level)),
		X:       result.Axis{Label: s.Spec.Treatment}, Y: result.Axis{Label: "Change in " + outcome, Guides: []result.Number{0}},
		Series: []result.Series{{Mark: result.Line, Points: points}},
	}}, {Table: values}}
}

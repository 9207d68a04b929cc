package iv

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/iv/instrument"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// sectionID names the section on the first stage.
const sectionID = "instrument"

// finish pools the splits' first stages, and inverts the Anderson-Rubin test.
func finish(found *study.Findings) {
	first, hasFirstStage := found.Evidence.(*firstStage)
	if !hasFirstStage {
		return
	}
	s := found.Study
	splits := num.Map(len(found.Splits), func(r int) *firstStage { return found.Splits[r].(*firstStage) })
	median := func(of func(*firstStage) float64) float64 {
		return num.Median(num.Map(len(splits), func(r int) float64 { return of(splits[r]) }))
	}
	robustF, strength := median((*firstStage).robustF), median((*firstStage).effectiveF)
	coefficient := median(func(f *firstStage) float64 { return f.coefficients.Values[0] })
	blocks := firstStageBlocks(s, first.coefficients, robustF, strength)
	for k, o := range s.Outcomes {
		usual := found.Intervals[k*len(s.Spec.Estimators)]
		set := andersonRubin(splits, k, usual, s.Spec.Level)
		reported := result.Instrument{
			Outcome: o.Name, FirstStage: result.Number(coefficient), AndersonRubin: set,
			FirstStageF: result.Number(robustF), EffectiveF: result.Number(strength),
			Weak: !(strength >= study.WeakInstrument) || len(set) > 0 && math.IsInf(float64(set[0].Low), 0),
		}
		if first.overidentification != nil {
			test := first.overidentification[k]
			reported.Overidentification = &result.Test{
				Statistic: result.Number(test.Statistic), DF: test.Rank, PValue: result.Number(test.PValue),
			}
			blocks = append(blocks, result.Block{Text: describeOveridentification(o.Name, test)})
		}
		found.Result.Instrument = append(found.Result.Instrument, reported)
	}
	if !s.Spec.Placebo.Off {
		blocks = append(blocks, result.Block{Text: "A shuffled or placebo instrument moves nobody, " +
			"so those placebos estimate its own effect on the outcome, not the treatment's."})
	}
	section := result.Section{ID: sectionID, Title: "The instrument", Blocks: blocks}
	found.Sections = slices.Insert(found.Sections, 0, section)
}

func (f *firstStage) effectiveF() float64 { return min(f.strength, study.LargestF) }

func (f *firstStage) robustF() float64 {
	n := len(f.coefficients.Values)
	if n == 1 {
		return f.effectiveF()
	}
	return min(f.coefficients.AllZero().Statistic/float64(n), study.LargestF)
}

func andersonRubin(splits []*firstStage, outcome int, usual estimators.Interval, level float64) []result.Range {
	moments := num.Map(len(splits), func(r int) instrument.Moments { return splits[r].moments[outcome] })
	set := instrument.AndersonRubin(moments, usual, level)
	return num.Map(len(set), func(j int) result.Range {
		return result.Range{Low: result.Number(set[j].Low), High: result.Number(set[j].High)}
	})
}

func firstStageBlocks(s study.Study, stage infer.Family, robustF, strength float64) []result.Block {
	n := len(stage.Values)
	text := fmt.Sprintf("The first stage is how far the instrument moves %s. Its F statistic is %s",
		s.Spec.Treatment, num.Format(robustF))
	if n > 1 {
		text += ", and the effective F, which better tells the strength of several instruments, is " +
			num.Format(strength)
	}
	t := &result.Table{
		Columns: []string{"Instrument", "Effect on " + s.Spec.Treatment, "Standard error", "Low", "High"},
	}
	for j, z := range instrumentsOf(s).coded {
		name := z.Column.Name()
		if z.Arms != nil {
			name = fmt.Sprintf("%s = %s, against %s", name, z.Arms[1], z.Arms[0])
		}
		i := infer.Around(stage.Values[j], stage.Covariance[j*n+j], stage.DF, s.Spec.Level)
		t.Rows = append(t.Rows, study.Row(name, i.Estimate, i.StdError, i.Low, i.High))
	}
	return []result.Block{{Text: text + "."}, {Table: t}}
}

func describeOveridentification(outcome string, t infer.Test) string {
	if math.IsNaN(t.PValue) {
		return fmt.Sprintf("For %s, there are too few clusters for an over-identification test.", outcome)
	}
	verdict := "They may agree; that does not show them valid, since all could err the same way."
	if t.PValue < 0.05 {
		verdict = "They disagree: one may reach the outcome by another way, " +
			"or they may move rows with different effects."
	}
	return fmt.Sprintf("The over-identification test asks whether all the instruments point to one effect on %s: "+
		"Hansen's J is %s on %s of freedom (p = %s). %s",
		outcome, num.Format(t.Statistic), num.Counted(t.Rank, "degree"), num.Format(t.PValue), verdict)
}

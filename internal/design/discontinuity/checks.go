package discontinuity

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/discontinuity/local"
	"github.com/causal/causal/internal/stat/feature"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

const noCutoff = "The study has no cutoff."

// A sound study faces four of these tests at once, so only that of the density, which has least power, warns at 5%.
var checks = []study.Check{
	study.StrengthCheck(judgeFirstStage),
	{
		Name: "manipulation", Limits: study.Limits{Warn: 0.05, Fail: 0.001, Below: true},
		Run: manipulation, Absent: noCutoff,
	},
	{
		Name: "continuity", Limits: study.Limits{Warn: 0.01, Fail: 0.0005, Below: true},
		Run: continuity, Absent: noCutoff,
	},
	{
		Name: "placebo_cutoffs", Limits: study.Limits{Warn: 0.01, Fail: study.Never, Below: true},
		Run: placeboCutoffs, Absent: noCutoff,
	},
	{Name: "bandwidth", Limits: study.Limits{Warn: 3.5, Fail: study.Never}, Run: stability, Absent: noCutoff},
}

// judgeFirstStage asks whether the treatment clearly jumps. Its value is the least F over the outcomes' bandwidths.
func judgeFirstStage(_ context.Context, c study.Case, l study.Limits) (study.Verdict, error) {
	if len(c.Result.Instrument) == 0 {
		return study.Skipped("The cutoff settles who is treated."), nil
	}
	weakest := slices.MinFunc(c.Result.Instrument, func(a, b result.Instrument) int {
		return cmp.Compare(a.EffectiveF, b.EffectiveF)
	})
	strength := float64(weakest.EffectiveF)
	jump := fmt.Sprintf("At the cutoff, %s changes by %s (F = %s)",
		c.Study.Spec.Treatment, num.Format(float64(weakest.FirstStage)), num.Format(strength))
	v := l.Judge(strength, jump+".", "Read the Anderson-Rubin set in place of the usual interval. "+
		"Only more rows near the cutoff will narrow it.")
	v.Section = sectionID
	if v.Status != result.Pass {
		v.Message = jump + ", which is too little to divide by: the usual interval may be too narrow."
		return v, nil
	}
	for _, fit := range evidenceOf(c.Analysis).groups {
		if f := strengthOf(fit.FirstStage()); f < l.Warn {
			v.Status, v.Advice = result.Warn, "Run that group alone, with `where`, and read its Anderson-Rubin set."
			v.Message += fmt.Sprintf(" It changes too little%s (F = %s), whose interval may be far too narrow.",
				fit.where, num.Format(f))
			break
		}
	}
	return v, nil
}

// strengthOf returns a first stage's F.
func strengthOf(j local.Jump) float64 { return min(j.Value*j.Value/j.Variance, study.LargestF) }

// manipulation asks whether rows crowd on one side of the cutoff. Its value is the p of a jump
// in their density or, with groups, the least over all rows and each group, times their number.
func manipulation(_ context.Context, c study.Case, l study.Limits) (study.Verdict, error) {
	sp, sample := c.Study.Spec, evidenceOf(c.Analysis).fits[0].Sample
	d, err := sample.Density(sp.DensityBandwidth)
	if err != nil && sp.DensityBandwidth > 0 {
		return study.Verdict{}, fault.New("`density_bandwidth` holds too few values of %q", sp.Running)
	}
	if err != nil || math.IsNaN(d.PValue) {
		return study.Skipped(sp.Running + " has too few values near the cutoff to test its density."), nil
	}
	section := result.Section{ID: "manipulation", Title: "Did rows choose their side?", Blocks: []result.Block{
		{Text: fmt.Sprintf("If rows could place themselves, they would crowd on one side of the cutoff. "+
			"Within %s of it, the density of %s is %s just below and %s just above (p = %s; "+
			"Cattaneo, Jansson and Ma, 2020).", num.Format(d.Bandwidth), sp.Running,
			num.Format(d.Limits[local.Left]), num.Format(d.Limits[local.Right]), num.Format(d.PValue))},
		{Figure: histogram(c.Study, sample, d.Bandwidth)},
	}}
	samples, where := evidenceOf(c.Analysis).ofFirstOutcome(), ""
	for _, fit := range samples[1:] {
		if within, err := fit.Density(sp.DensityBandwidth); err == nil && within.PValue < d.PValue {
			d, where = within, fit.where
		}
	}
	p := min(1, d.PValue*float64(len(samples)))
	message := fmt.Sprintf("Rows do not clearly crowd on either side of the cutoff (p = %s).", num.Format(p))
	v := l.Judge(p, message,
		"Those on the crowded side may have chosen it, and so differ from the others. "+
			"Find out how the score was recorded, and whether rows were lost or rounded on one side.", section)
	if v.Status != result.Pass {
		side := map[bool]string{true: "above", false: "below"}[d.Limits[local.Right] > d.Limits[local.Left]]
		v.Message = fmt.Sprintf("Rows crowd just %s the cutoff%s (p = %s).", side, where, num.Format(p))
	}
	return v, nil
}

// A null is a jump that should be zero.
type null struct {
	label string
	estimators.Interval
}

// judgeNulls judges the least p-value, by Bonferroni's correction, and returns the null that has it.
func judgeNulls(nulls []null, l study.Limits, advice string, section result.Section) (study.Verdict, null) {
	worst := slices.MinFunc(nulls, func(a, b null) int { return cmp.Compare(a.PValue, b.PValue) })
	return l.Judge(min(1, worst.PValue*float64(len(nulls))), "", advice, section), worst
}

func (n null) String() string {
	return fmt.Sprintf("%s (%s to %s)", num.Format(n.Estimate), num.Format(n.Low), num.Format(n.High))
}

// fewestMarked is the rows on the rarer side of an indicator below which its test is unsound.
const fewestMarked = 10

// covariateJumps returns the jump of each covariate that varies within a fit's window.
func covariateJumps(s study.Study, fit groupFit, features []feature.Feature) (nulls []null) {
	window := slices.Concat(fit.Window(local.Left).Rows, fit.Window(local.Right).Rows)
	for _, f := range features {
		values := num.Take(f.Values, window)
		ones, span := num.Sum(values), slices.Max(values)-slices.Min(values)
		if span == 0 || f.Indicator && min(ones, float64(len(values))-ones) < fewestMarked {
			continue
		}
		// A covariate that the score determines jumps by rounding alone.
		j, rounding := fit.Jump(f.Values), 1e-9*span
		j.Variance = max(j.Variance, rounding*rounding)
		nulls = append(nulls, null{f.Name + fit.where, intervalOf(s, j)})
	}
	return nulls
}

// lossJump returns the jump in the share of rows dropped for a gap, if enough were near the cutoff.
// That share is mostly flat, so the test takes the plain local line, which has more power.
func lossJump(s study.Study, fit local.Fit) []null {
	p := s.Own.(places)
	near := num.Where(len(p.lost), func(i int) bool { return math.Abs(p.lost[i]) < fit.Main })
	if len(near) < fewestMarked {
		return nil
	}
	x := slices.Concat(p.used, p.lost)
	isLost := num.Map(len(x), func(i int) float64 { return num.Indicator(i >= len(p.used)) })
	sample := local.Sample{Sides: local.Sides(x, nil), Kernel: fit.Kernel, Degree: 1, Y: isLost}
	losses, err := sample.Fit(fit.Bandwidths)
	if err != nil {
		return nil
	}
	j := losses.Effect(false)
	if !(j.Variance > 0) {
		return nil
	}
	return []null{{"the share of rows lost to gaps", intervalOf(s, j)}}
}

// continuity asks whether the covariates, or the share of rows lost, jump at
// the cutoff. Its value is their least p, times their number.
func continuity(ctx context.Context, c study.Case, l study.Limits) (study.Verdict, error) {
	s, found := c.Study, evidenceOf(c.Analysis)
	nulls := lossJump(s, found.fits[0])
	for _, fit := range found.ofFirstOutcome() {
		nulls = append(nulls, covariateJumps(s, fit, found.features)...)
		if ctx.Err() != nil {
			return study.Verdict{}, ctx.Err()
		}
	}
	if nulls == nil {
		return study.Skipped("No covariate varies near the cutoff."), nil
	}
	section := nullSection("continuity", "Are the two sides alike?", "Covariate", nulls,
		"What was fixed before treatment should not jump at the cutoff. "+
			"Each covariate is estimated as an outcome would be, at the first outcome's bandwidths.")
	v, worst := judgeNulls(nulls, l, "The sides differ in more than the treatment, and adjusting does not mend that. "+
		"Find out why. A covariate that the treatment can change should be removed.", section)
	v.Message = "Nothing that should be smooth clearly jumps at the cutoff."
	if v.Status != result.Pass {
		v.Message = fmt.Sprintf("At the cutoff, %s jumps by %s.", worst.label, worst)
	}
	return v, nil
}

// placeboCutoffs looks for jumps where there should be none: at each side's thirds, among that side's rows alone.
func placeboCutoffs(ctx context.Context, c study.Case, l study.Limits) (study.Verdict, error) {
	s := c.Study
	if s.Spec.Placebo.Off {
		return study.Skipped("Placebos are turned off."), nil
	}
	var nulls []null
	var placebos []result.Placebo
	for k, fit := range evidenceOf(c.Analysis).fits {
		left, right := fit.Sides[local.Left], fit.Sides[local.Right]
		for j, side := range []local.Side{left, left, right, right} {
			place := side.Len() * []int{2, 1, 1, 2}[j] / 3
			i, ok := placeboAt(s, fit.Sample, side.Split(side.X[place]))
			if ctx.Err() != nil {
				return study.Verdict{}, ctx.Err()
			}
			name := s.Spec.Running + " = " + placeText(s, side.Rows[place])
			if !ok {
				continue
			}
			nulls = append(nulls, null{s.Outcomes[k].Name + " at " + name, i})
			placebos = append(placebos, result.Placebo{
				Kind: "cutoff", Name: name, Outcome: s.Outcomes[k].Name,
				Interval: infer.Reported(i), PValue: result.Number(i.PValue), Passed: i.Low <= 0 && 0 <= i.High,
			})
		}
	}
	if nulls == nil {
		return study.Skipped("Neither side has enough values of " + s.Spec.Running + " for a cutoff of its own."), nil
	}
	section := nullSection("placebo-cutoffs", "Placebo cutoffs", "Placebo", nulls,
		"The outcome should not jump where the treatment does not. Each placebo uses one side's rows alone, "+
			"with bandwidths of its own.")
	v, worst := judgeNulls(nulls, l, "The outcome is less smooth than the fits assume, or another rule applies there. "+
		"A jump at the real cutoff may then have another cause.", section)
	v.Placebos = placebos
	v.Message = fmt.Sprintf("The outcome does not clearly jump at any of %s. That does not prove the real jump.",
		num.Counted(len(nulls), "placebo cutoff"))
	if v.Status != result.Pass {
		v.Message = fmt.Sprintf("There is a jump of %s in %s, where there should be none.", worst, worst.label)
	}
	return v, nil
}

// placeboAt estimates the outcome's jump between two sides, if they have enough rows for that.
func placeboAt(s study.Study, sample local.Sample, sides [2]local.Side) (i estimators.Interval, ok bool) {
	const fewest = 30
	sample.Sides, sample.A = sides, nil
	if min(sample.Independent(sides[local.Left]), sample.Independent(sides[local.Right])) < fewest {
		return i, false
	}
	b, err := sample.Choose(local.Bandwidths{})
	if err != nil || b.Main < sample.Narrowest() {
		return i, false
	}
	fit, err := sample.Fit(b)
	if err != nil {
		return i, false
	}
	i = intervalOf(s, fit.Effect(true))
	return i, i.StdError > 0
}

// placeText writes a row's running value.
func placeText(s study.Study, row int32) string {
	c := s.Table.Column(s.Spec.Running)
	if c.Kind() == table.Date {
		return c.Text(int(row))
	}
	return strconv.FormatFloat(c.Values()[row], 'g', 6, 64)
}

// nullSection draws jumps that should be zero. They differ in their units, so the plot is in standard errors.
func nullSection(id, title, noun string, nulls []null, text string) result.Section {
	const most = 25
	if len(nulls) > most {
		text += fmt.Sprintf(" The %d clearest of %d are shown.", most, len(nulls))
		byP := func(a, b null) int { return cmp.Compare(a.PValue, b.PValue) }
		nulls = slices.SortedStableFunc(slices.Values(nulls), byP)[:most]
	}
	values := &result.Table{Columns: []string{noun, "Jump", "Low", "High", "p"}}
	series := result.Series{Mark: result.Dots}
	for _, n := range nulls {
		values.Rows = append(values.Rows, study.Row(n.label, n.Estimate, n.Low, n.High, n.PValue))
		point := study.Whiskered(n.Estimate/n.StdError, 0, n.Low/n.StdError, n.High/n.StdError)
		point.Label = n.label
		series.Points = append(series.Points, point)
	}
	figure := &result.Figure{
		Name: id, Title: "Jumps that should be zero", Layout: result.Rows, Series: []result.Series{series},
		X: result.Axis{Label: "Jump, in its own standard errors", Guides: []result.Number{0}},
	}
	return result.Section{ID: id, Title: title, Blocks: []result.Block{{Text: text}, {Figure: figure}, {Table: values}}}
}

package reports

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/pipeline/result"
)

// A finding is one effect, told to someone who knows no statistics.
type finding struct {
	Subject  string // what the figure is the effect on
	Figure   string
	Unit     string
	Range    string
	Sentence string
	Details  []string
}

// mostFindings is how many effects are told in sentences; more go in a table.
const mostFindings = 3

// overall returns the estimates for everyone, by every estimator.
func (s study) overall() []result.Estimate {
	return filter(s.Estimates, interpret.IsForAll)
}

// grouped returns the estimates for some part of the data.
func (s study) grouped() []result.Estimate {
	return filter(s.Estimates, func(e result.Estimate) bool { return !interpret.IsForAll(e) })
}

func (s study) headlines() []result.Estimate {
	return filter(s.Estimates, interpret.IsHeadline)
}

func (s study) isRate(outcome string) bool {
	return s.Question != nil && slices.Contains(s.Question.Outcomes, result.Outcome{Name: outcome, Rate: true})
}

// ruler gives all estimators of one overall effect the primary one's digits, so that they line up.
func (s study) ruler(e result.Estimate) ruler {
	if (!e.Primary || e.EffectName != "") && interpret.IsForAll(e) {
		if k := slices.IndexFunc(s.Estimates, func(p result.Estimate) bool {
			return p.Primary && p.Outcome == e.Outcome && maps.Equal(p.By, e.By) && finite(p.StdError)
		}); k >= 0 {
			e = s.Estimates[k]
		}
	}
	return newRuler(e.Interval, s.isRate(e.Outcome)).withDigits(s.Digits)
}

// intervalName is "95% interval", or as much of that as is known.
func (s study) intervalName() string {
	if s.Question == nil || !(s.Question.Level > 0) {
		return "Interval"
	}
	level := trimZeros(fixed(100*float64(s.Question.Level), 4))
	if s.Sequential != nil {
		return level + "% sequential interval"
	}
	return level + "% interval"
}

func (s study) answer(p *page) {
	if s.hasCard() {
		p.Answer = nil
		return
	}
	if len(p.Answer) > 0 && s.failed() {
		p.Answer = slices.Insert(p.Answer, 0, "A check failed, so do not act on what follows until you know why.")
	}
	headlines := s.headlines()
	if len(headlines) > mostFindings {
		p.Answer, p.Overview = append(p.Answer, s.tally(headlines)), s.overview(headlines)
		return
	}
	for _, e := range headlines {
		p.Findings = append(p.Findings, s.finding(e))
	}
}

func (s study) failed() bool {
	return slices.ContainsFunc(s.Checks, func(c result.Check) bool { return c.Status == result.Fail })
}

// condition opens a claim with no more confidence than the checks allow.
func (s study) condition() string {
	if s.failed() {
		return "Taken at face value, despite a failed check,"
	}
	return "If the assumptions hold,"
}

// cause names the change in treatment whose effect e is.
func (s study) cause(e result.Estimate) string {
	q := s.Question
	treated := cmp.Or(e.By[interpret.ArmKey].String(), q.Treated)
	switch {
	case e.EffectOf != "":
		return e.EffectOf
	case treated == "" && q.Control == "":
		return "one more unit of " + q.Treatment
	case treated == "":
		return q.Treatment
	case q.Control == "":
		return q.Treatment + " = " + treated
	}
	return fmt.Sprintf("%s = %s (rather than %s)", q.Treatment, treated, q.Control)
}

func (s study) forWhom() string {
	if s.Question.Population == "" {
		return ""
	}
	words := " for " + s.Question.Population
	if d := s.Data; d.RowsUsed < d.RowsRead {
		words += fmt.Sprintf(" (counting only the %s rows used, of %s)", num.Count(d.RowsUsed), num.Count(d.RowsRead))
	}
	return words
}

func (s study) finding(e result.Estimate) finding {
	r := s.ruler(e)
	f := finding{Subject: kindOf(e) + " on " + e.Outcome, Figure: r.signed(e.Estimate)}
	f.Unit = strings.TrimSpace(r.unit())
	if arm, isArm := interpret.Arm(e); isArm {
		f.Subject = fmt.Sprintf("%s of %s on %s", kindOf(e), arm, e.Outcome)
	}
	if set := interpret.ConfidenceSet(s.Result, e); set != nil {
		return s.setFinding(f, e, set)
	}
	if !finite(e.Estimate) {
		f.Sentence = fmt.Sprintf("The effect of %s on %s could not be estimated.", s.cause(e), e.Outcome)
		return f
	}
	f.Range = s.intervalName() + ": " + r.span(e.CILow, e.CIHigh)
	size := r.amount(result.Number(math.Abs(float64(e.Estimate)))) + baseline(e, r)
	switch {
	case e.CILow == 0 && e.CIHigh == 0:
		f.Sentence = fmt.Sprintf("%s %s leaves %s at %s.",
			s.condition(), s.cause(e), e.Outcome, optional(e.MeanControl, r.level))
	case excludesZero(e.CILow, e.CIHigh):
		f.Sentence = fmt.Sprintf("%s %s %s %s by %s.", s.condition(), s.cause(e), direction(e), e.Outcome, size)
	default:
		f.Sentence = fmt.Sprintf("The data do not settle whether %s raises or lowers %s. ", s.cause(e), e.Outcome) +
			fmt.Sprintf("%s the best estimate is %s of %s.", s.condition(), movement(e.Estimate), size)
	}
	if interpret.IsQuantile(e) {
		f.Details = append(f.Details,
			"This compares two distributions"+s.forWhom()+". It is not the effect on any one row.")
	} else if s.forWhom() != "" {
		f.Details = append(f.Details, "This is the average effect"+s.forWhom()+".")
	}
	f.Details = append(f.Details, s.uncertainty(e, r)...)
	f.Details = append(f.Details, s.asides(e)...)
	for _, sum := range s.Cumulative {
		if sum.Outcome == e.Outcome {
			total := newRuler(sum.Interval, false)
			f.Details = append(f.Details, fmt.Sprintf("Summed over all that was treated, the effect comes to %s (%s).",
				total.signed(sum.Estimate), total.span(sum.CILow, sum.CIHigh)))
		}
	}
	for _, d := range s.Discontinuity {
		if d.Outcome == e.Outcome {
			f.Details = append(f.Details, fmt.Sprintf("A bandwidth of %s takes in %s below the cutoff and %s above.",
				num.Format(float64(d.Bandwidth)), num.Counted(d.NLeft, "row"), num.Count(d.NRight)))
		}
	}
	return f
}

// kindOf names e's kind of effect, to open a heading.
func kindOf(e result.Estimate) string {
	label := cmp.Or(e.EffectName, "effect")
	_, size := utf8.DecodeRuneInString(label)
	return strings.ToUpper(label[:size]) + label[size:]
}

// asides tells the other named effects that stand beside a headline, except those that are only details.
func (s study) asides(headline result.Estimate) (said []string) {
	for _, e := range s.overall() {
		beside := e.Primary && e.Aside && e.Outcome == headline.Outcome && maps.Equal(e.By, headline.By)
		if beside && e.EffectName != "" && !e.Detail && finite(e.Estimate) {
			r := s.ruler(e)
			said = append(said, fmt.Sprintf("The %s is %s%s (%s).",
				e.EffectName, r.signed(e.Estimate), r.unit(), r.span(e.CILow, e.CIHigh)))
		}
	}
	return said
}

func excludesZero(low, high result.Number) bool { return low > 0 || high < 0 }

func direction(e result.Estimate) string {
	if e.Estimate < 0 {
		return "lowers"
	}
	return "raises"
}

func movement(x result.Number) string {
	if x < 0 {
		return "a fall"
	}
	return "a rise"
}

func baseline(e result.Estimate, r ruler) string {
	if e.MeanControl == nil {
		return ""
	}
	words := ", from " + r.level(*e.MeanControl)
	// The end is the sum of the two numbers as shown, which a reader will check.
	if e.MeanTreated != nil && math.Abs(r.scaled(*e.MeanTreated-*e.MeanControl-e.Estimate)) < r.step() {
		words += " to " + r.level(r.rounded(*e.MeanControl)+r.rounded(e.Estimate))
	}
	return words
}

// relative words the relative effect, if there is one.
func (s study) relative(e result.Estimate) []string {
	words := "Relative to the baseline, the change is %s%% (%s%% to %s%%)."
	switch {
	case e.Relative == nil:
		return nil
	case slices.Contains(s.Question.Outcomes, result.Outcome{Name: e.Outcome, Log: true}):
		words = "The outcome is a logarithm, so in the quantity itself the change is %s%% (%s%% to %s%%)."
	case e.MeanControl == nil || *e.MeanControl <= 0 || e.Relative.CILow < -1:
		return nil // A run stored by the first release may hold a ratio that means nothing.
	}
	rel, percent := e.Relative, newRuler(*e.Relative, true)
	percent.decimals = min(percent.decimals, max(1, percent.decimals-1))
	return []string{
		fmt.Sprintf(words, percent.signed(rel.Estimate), percent.signed(rel.CILow), percent.signed(rel.CIHigh)),
	}
}

func (s study) uncertainty(e result.Estimate, r ruler) []string {
	if !finite(e.CILow) || !finite(e.CIHigh) {
		return []string{"It has no interval, so how far chance could have moved it is unknown."}
	}
	if e.CILow == e.CIHigh {
		return append([]string{"So many rows have the same value that chance leaves no other."}, s.relative(e)...)
	}
	var said []string
	low, high := result.Number(math.Abs(float64(e.CILow))), result.Number(math.Abs(float64(e.CIHigh)))
	if excludesZero(e.CILow, e.CIHigh) {
		said = append(said, fmt.Sprintf("Allowing for chance, it could be %s of anything from %s to %s.",
			movement(e.Estimate), r.word(min(low, high)), r.amount(max(low, high))))
	} else {
		span := fmt.Sprintf("from a fall of %s to a rise of %s", r.word(low), r.amount(high))
		said = append(said, "Allowing for chance, it could be anything "+span+", so this is not proof of no effect.")
	}
	said = slices.Concat(said, s.relative(e), riskSentences(e))
	if excludesZero(e.CILow, e.CIHigh) && !settled(e) {
		said = append(said, "Several effects were tested, and allowing for that, this one could be zero.")
	}
	return said
}

// settled reports whether e is clear of zero, allowing for the other effects tested with it.
func settled(e result.Estimate) bool {
	if e.BandLow != nil && e.BandHigh != nil {
		return excludesZero(*e.BandLow, *e.BandHigh)
	}
	return excludesZero(e.CILow, e.CIHigh)
}

func parenthesis(s string) string {
	if s == "" {
		return ""
	}
	return " (" + s + ")"
}

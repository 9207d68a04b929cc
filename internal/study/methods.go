package study

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/pipeline/result"
)

// Inputs are what an estimator's answer depends on. The methods paragraph
// tells only of the steps that feed the primary estimator.
type Inputs uint8

// The inputs.
const (
	Covariates   Inputs = 1 << iota // the covariates themselves, through no learner
	OutcomeModel                    // the predictions of the outcome
	OtherModels                     // those of every other role, such as the propensities
	Clipping                        // the propensities after the clip
	Normalizing                     // `propensity.normalize`
	Flooring                        // `propensity.variance_floor`

	// Weighting is what an estimator reads that divides by the propensities.
	Weighting = OtherModels | Clipping
)

// Reads reports whether the primary estimate depends on any of the inputs.
func (s Study) Reads(in Inputs) bool {
	reads := s.Primary().Reads
	if s.Design.Reads != nil {
		reads = s.Design.Reads(s, reads)
	}
	return reads&in != 0
}

func (s Study) readsModelOf(role Role) bool {
	if role == OutcomeRole {
		return s.Reads(OutcomeModel)
	}
	return s.Reads(OtherModels) && slices.Contains(s.Roles, role)
}

// Adjusts reports whether the primary estimate depends on the covariates.
func (s Study) Adjusts() bool {
	fitted := func(role Role) bool { return s.readsModelOf(role) && !s.Supplied(role) }
	return len(s.X) > 0 && (s.Reads(Covariates) || slices.ContainsFunc(s.Roles, fitted))
}

// Sentences are a paragraph being written.
type Sentences []string

// Say adds a sentence, unless the paragraph has it.
func (p *Sentences) Say(format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !slices.Contains(*p, sentence) {
		*p = append(slices.Clip(*p), sentence)
	}
}

func (p Sentences) String() string { return strings.Join(p, " ") }

// methods writes the methods paragraph: the design's opening, and then each step in the order that it ran.
func methods(d Description, a Analysis) string {
	s, p := a.Study, Sentences{d.Method}
	p.sayLosses(s)
	p = append(p, s.Steps...)
	p.sayGaps(s)
	p.sayFits(s, a.Fits)
	if len(s.Absorbed) > 0 && s.Adjusts() {
		p.Say("Fixed effects for %s and a linear term for each other covariate were fitted in sample, "+
			"and the variance allows for their leverage.", num.Listed(s.Absorbed))
	}
	p.sayPropensities(s, a.Assignments)
	p = append(p, a.Steps...)
	if s.Spec.Weights != "" {
		p.Say("Rows were weighted by %s.", s.Spec.Weights)
	}
	p.sayVariance(a, d.Variance)
	if a.doubted {
		p.Say("It also includes the square of the fits' likely bias, as judged by the distance between the best two " +
			"models of the outcome.")
	}
	if a.widening != "" {
		p.Say("%s", a.widening)
	}
	return p.String()
}

func (p *Sentences) sayLosses(s Study) {
	var losses []string
	read := s.Count()
	for _, d := range s.Dropped {
		read += d.Rows
		if d.Rows > 0 {
			losses = append(losses, num.Count(d.Rows)+" "+whyLost(d))
		}
	}
	if len(losses) > 1 {
		losses[0] = num.Count(read-s.Count()) + ": " + losses[0]
	}
	if losses != nil {
		p.Say("Of the %s read, we left out %s.", num.Counted(read, "row"), num.Listed(losses))
	}
}

func whyLost(d result.Dropped) string {
	switch d.Reason {
	case "where":
		return "that did not meet the condition " + d.Detail
	case "missing":
		return "that lacked " + d.Detail
	case "washout":
		return "in the first " + d.Detail + " of their period"
	case "zero_weight":
		return "of weight 0"
	case "trim":
		return "with " + d.Detail + " in a first fit"
	}
	return fmt.Sprintf("for having %s (%s)", d.Reason, d.Detail)
}

func (p *Sentences) sayGaps(s Study) {
	if gaps, _ := s.describeGaps(); gaps != "" && s.Adjusts() {
		p.Say("%s", gaps)
	}
}

func (p *Sentences) sayFits(s Study, fits []result.Nuisance) {
	var models []string
	for _, fit := range fits {
		if fit.Learner == "python" { // The kind says nothing of the model.
			fit.Learner = fit.Chosen
		}
		switch role, model := Role(fit.Role), fit.Role+": "+fit.Learner; {
		case !s.readsModelOf(role):
		case s.Supplied(role):
			p.Say("The predictions of the %s were supplied with the data.", role)
		case !slices.Contains(models, model):
			models = append(models, model)
		}
	}
	switch listed := strings.Join(models, "; "); {
	case len(models) == 0:
		return
	case s.Folds.Count == 1:
		p.Say("The nuisance models (%s) were fitted and evaluated in sample.", listed)
	case s.Spec.Crossfit.FoldColumn != "":
		p.Say("The nuisance models (%s) were cross-fitted in the %d folds given by %s (Chernozhukov et al., 2018).",
			listed, s.Folds.Count, s.Spec.Crossfit.FoldColumn)
	default:
		p.Say("The nuisance models (%s) were cross-fitted in %d folds (Chernozhukov et al., 2018).",
			listed, s.Folds.Count)
	}
	p.sayCap(s)
	if repeats := s.Spec.Crossfit.Repeats; repeats > 1 {
		p.Say("The split was drawn %d times, and the median estimate is reported, "+
			"with a variance that counts their spread.", repeats)
	}
}

func (p *Sentences) sayPropensities(s Study, assignments []Assignment) {
	if len(assignments) == 0 {
		return
	}
	o := s.Spec.Propensity
	if o.Calibrate && !assignments[0].Known && s.Reads(OtherModels) {
		p.Say("The propensities were recalibrated by a logistic regression on their log odds (Platt, 1999).")
	}
	if s.Reads(Clipping) && (!s.Primary().Slope || o.ClipSides != NeededSides) {
		p.sayClipping(s, assignments)
	}
	if *o.Normalize && s.Reads(Normalizing) {
		p.Say("Each arm's weights were normalised.")
	}
}

// sayClipping tells of the ends at which a propensity was moved.
func (p *Sentences) sayClipping(s Study, assignments []Assignment) {
	clip := *s.Spec.Propensity.Clip
	raised, lowered := false, false
	for _, g := range assignments {
		for i, raw := range g.Raw {
			raised = raised || g.G[i] > raw || g.G0 != nil && g.G0[i] > g.Raw0[i]
			lowered = lowered || g.G[i] < raw || g.G0 != nil && g.G0[i] < g.Raw0[i]
		}
	}
	// A panel keeps the propensities of only some of its comparisons, so the rule is stated whatever those show.
	lowered = lowered || s.Long != nil && clip > 0
	switch low, high := num.Format(clip), num.Format(1-clip); {
	case raised && lowered:
		p.Say("Propensities were clipped to [%s, %s].", low, high)
	case raised:
		p.Say("Propensities below %s were clipped to it.", low)
	case lowered:
		p.Say("Propensities above %s were clipped to it.", high)
	}
}

func (p *Sentences) sayVariance(a Analysis, own string) {
	sp := a.Study.Spec
	variance := cmp.Or(own, varianceWords[a.Effects[0].Basis])
	if sp.Bootstrap > 0 {
		variance = fmt.Sprintf("%d bootstrap resamples with refits", sp.Bootstrap)
	}
	variance += a.Study.samplingWords()
	if a.Effects[0].Estimand == interpret.Quantile {
		p.Say("The variances behind the %s intervals come from %s.", num.Percent(sp.Level), variance)
	} else if words := a.IntervalWords(); words != "" {
		p.Say("The standard errors come from %s. %s", variance, words)
	} else {
		p.Say("The %ss come from %s.", a.Study.intervalName(), variance)
	}
	if a.Study.Reads(Flooring) && sp.Bootstrap == 0 && *sp.Propensity.VarianceFloor {
		p.Say("The variance was not allowed below that implied by the propensities and the residual variance.")
	}
}

var varianceWords = map[estimators.Basis]string{
	estimators.Influence:    "the influence function",
	estimators.Sandwich:     "the stacked sandwich variance, which counts the fitted coefficients",
	estimators.Matching:     "the variance of Abadie and Imbens (2006)",
	estimators.Conservative: "a variance that treats the propensities as known",
	estimators.Approximate:  "an approximate variance that leaves out some of the fits' error",
	panel.Placebo: "placebo effects on other units, rescaled by each one's noise before treatment " +
		"(after Conley and Taber, 2011, and Ferman and Pinto, 2019), with Student's t",
	panel.SmallGroup: "a variance corrected for small groups, with Satterthwaite's degrees of freedom",
}

// Package discontinuity compares the rows just above a cutoff with those just below it.
package discontinuity

import (
	"fmt"

	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/pipeline/spec"
)

const (
	robust       = "robust"
	conventional = "conventional"
	estimand     = "cutoff"
	below        = "below"
)

// Design is the discontinuity's line of the table.
var Design = &study.Design{
	Name: "discontinuity",
	When: "was given by a rule, from some score on",
	Keys: []study.Key{
		arms.Control,
		{
			Name: "running", Flag: "the `COLUMN` of the score that decides who is treated",
			Prompt: "The column of the score that decides who is treated.",
		},
		{
			Name: "cutoff", Flag: "the `VALUE` of the score from which the treatment changes",
			Prompt: "The score from which the treatment changes. If crossing it settles who is treated,\n" +
				"leave `treatment` empty; if it only changes their chance, name that column too.",
		},
		{
			Name: "treated_side", Flag: "the `SIDE` of the cutoff that is treated: above or below (default above)",
			Example: below, Why: "the rows under the cutoff are the treated ones",
		},
		{Name: "bandwidth", Flag: "fit within this `DISTANCE` of the cutoff (default: chosen from the data)"},
		{Name: "bias_bandwidth"}, {Name: "density_bandwidth"}, {Name: "degree"}, {Name: "kernel"},
	},
	Columns: func(s spec.Spec) []study.Use {
		return study.Uses("running", study.Exclusive|study.NotAdjusted, s.Running)
	},
	Estimators: []study.Estimator{
		{
			Name: robust, Words: "with robust bias correction (Calonico, Cattaneo and Titiunik, 2014)",
			Reads: study.Covariates,
			Gloss: "corrects for the curve's bend near the cutoff, and counts that correction in its interval",
		},
		{
			Name: conventional, Words: "without bias correction", Rough: true,
			Reads: study.Covariates,
			Gloss: "is the plain gap between the two fits, whose interval is too narrow where the curve bends",
		},
	},
	Memory: func(s spec.Spec) memory.Design {
		return memory.Design{Estimators: 2, Vectors: 6 + len(s.Covariates)} // the sorted sides, and a fit's residuals
	},

	Validate:       validate,
	ValidateLevels: arms.ValidateLevels,
	Bind:           bind,
	Run:            run,
	Finish:         finish,
	Describe:       describe,
	CountArms:      countArms,
	Checks:         checks,
	Claim:          claim,

	CovariatesPrompt: "Any columns from before the treatment. They only narrow the intervals.",
}

func isFuzzy(s spec.Spec) bool { return s.Treatment != "" }

func validate(s spec.Spec) error {
	p := study.Problems{study.RefuseRatios(s), study.RefuseFitting(s)}
	if s.Running == "" {
		p.Add(study.Required("running", "the column of the score that decides who is treated"))
	}
	if s.Cutoff == "" {
		p.Add(study.Required("cutoff", "the score from which the treatment changes"))
	}
	if s.Estimand != "" && s.Estimand != estimand {
		what := "a discontinuity tells only of the rows at its cutoff, so it cannot estimate the " + s.Estimand
		p.Refuse("estimand", what, "remove `estimand`")
	}
	if isFuzzy(s) && s.TreatedSide != "" {
		p.Refuse("treated_side", "`treatment` already says who was treated", "remove `treated_side`")
	}
	if !isFuzzy(s) && s.Treated+s.Control != "" {
		p.Refuse("treated", "`treated` and `control` name levels of a `treatment`, and this study has none",
			"remove them; `treated_side` says which side is treated")
	}
	if !isFuzzy(s) && s.Graph != "" {
		p.Refuse("graph", "a graph is reviewed from its treatment, and a sharp discontinuity names none",
			"remove `graph`")
	}
	if shuffles := s.Placebo.Permutations; len(s.Placebo.Treatments) > 0 || shuffles != nil && *shuffles > 0 {
		p.Refuse("placebo", "a discontinuity has no place for a placebo or shuffled treatment",
			"remove `treatments` and `permutations`; placebo cutoffs are tried anyway")
	}
	if s.Sensitivity.Bias != 0 || len(s.Sensitivity.Groups) > 0 {
		p.Refuse("sensitivity", "a discontinuity has no Austen plot to set up",
			"remove `bias` and `groups`; other bandwidths are tried anyway")
	}
	return p.Err()
}

// claim asks little of a graph: a hidden cause that is smooth at the cutoff does no harm.
func claim(s spec.Spec) study.Claim {
	return study.Timing(s, "that nothing else changes at the cutoff")
}

func describe(s study.Study) study.Description {
	sp := s.Spec
	at := fmt.Sprintf("%s = %s", sp.Running, sp.Cutoff)
	d := study.Description{
		Population: "the rows at the cutoff, " + at,
		Assumptions: []string{
			"Nothing but the treatment changes abruptly at " + at + ". The data cannot confirm this.",
			"Rows could not choose precisely which side of the cutoff they fell on.",
			study.NoInterference,
		},
	}
	if s.Clusters == nil {
		d.Variance = "a sandwich variance that measures each row's noise from its three nearest neighbours"
	} else {
		d.Variance = "a sandwich variance with Satterthwaite's degrees of freedom"
	}
	var method study.Sentences
	what := "the jump in the outcome at " + at
	if isFuzzy(sp) {
		d.Population = "the rows at " + at + " whose treatment the cutoff changes"
		d.Assumptions = append(d.Assumptions, "Crossing the cutoff never moves rows' treatment in opposite directions.")
		what += ", over the jump in " + sp.Treatment + ","
	}
	method.Say("We estimated %s by local polynomials of degree %d with a %s kernel, %s, from %s.",
		what, *sp.Degree, sp.Kernel, s.Primary().Words, s.Size())
	if sp.Bandwidth > 0 {
		method.Say("The bandwidth was set to %s.", num.Format(sp.Bandwidth))
	} else {
		method.Say("The bandwidth was chosen to minimise the estimated mean squared error.")
	}
	if len(s.X) > 0 {
		d.Assumptions = append(d.Assumptions, arms.PretreatmentCovariates)
		method.Say("The covariates entered linearly, with one slope for both sides.")
	}
	d.Method = method.String()
	return d
}

// Package synthetic compares a few treated units with a mix of controls that followed the same path before treatment.
package synthetic

import (
	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/internal/study/long"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

const sdid, sc, difference = "sdid", "sc", "difference"

var unitKey = study.Key{Name: long.Unit.Name, Flag: long.Unit.Flag, Prompt: long.Unit.Prompt}

// Design is the synthetic control's line of the table.
var Design = &study.Design{
	Name:    "synthetic",
	When:    "reached a few units with a long past, as in a geo test",
	Keys:    []study.Key{arms.Control, long.Time, unitKey, long.FirstTreated, long.Start},
	Columns: long.Columns,
	Estimators: []study.Estimator{
		{
			Name: sdid, Words: "synthetic difference in differences (Arkhangelsky et al., 2021)",
			Gloss: "weights the controls to run parallel to the treated, and the earlier periods to resemble the later",
		},
		{
			Name: sc, Words: "a synthetic control (Abadie, Diamond and Hainmueller, 2010)", Rough: true,
			Gloss: "weights the controls to match the level of the treated too, which fails if none is as high or low",
		},
		{
			Name: difference, Words: "plain difference in differences", Rough: true,
			Gloss: "weights all controls and earlier periods alike, and shows what weighting changed",
		},
	},
	Memory: func(s spec.Spec) memory.Design {
		return memory.Design{Estimators: 1, Vectors: 4 + len(s.Outcome)} // the paths, and the points of two problems
	},

	Validate:       validate,
	ValidateLevels: arms.ValidateLevels,
	Bind:           bind,
	Run:            run,
	Finish:         finish,
	Slow:           slow,
	Describe:       describe,
	CountArms:      func(s study.Study) []result.Count { return layoutOf(s).Counts() },
	Checks:         checks,
	Claim:          study.Backdoor,
}

func validate(s spec.Spec) error {
	p := study.Problems{long.ValidatePath(s), long.Validate(s)}
	if s.Unit == "" {
		p.Refuse("unit", "`unit` is missing",
			"add `unit:` with the column that tells units apart; for one series alone, use the interrupted design")
	}
	if len(s.Covariates) > 0 {
		p.Refuse("covariates", "the synthetic design matches on the outcome's own past, and takes no `covariates`",
			"remove them; to keep to controls of the treated's kind, use `where`")
	}
	return p.Err()
}

func describe(s study.Study) study.Description {
	l := layoutOf(s)
	plan := planOf(l)
	var method study.Sentences
	method.Say("We estimated the average effect on the treated by %s, from %s and %s over %d periods.",
		s.Primary().Words, num.Counted(plan.treated(), "treated unit"), num.Counted(len(plan.controls), "control"),
		len(l.Periods))
	if len(plan.cohorts) > 1 {
		method.Say("Each of %d cohorts had weights of its own on the never treated, "+
			"and counted by its units times its treated periods.", len(plan.cohorts))
	}
	d := study.Description{
		Population: "each treated unit and period", Method: method.String(),
		Variance: "placebo effects on the controls, rescaled by each one's noise before treatment, with Student's t",
		Assumptions: []string{
			"Without treatment, the treated would have kept following the mix of controls that they followed before. " +
				"The data cannot confirm this.",
			"Nothing else befell the treated alone, or the controls that stand in for them, at the same time.",
			"The treatment had no effect before it began, and none on the controls.",
		},
	}
	if plan.basis(s.Spec.Estimators[0]) == jackknife {
		d.Variance = "the jackknife over units, at fixed weights, with Student's t"
	}
	return d
}

// Package iv uses only the part of the treatment that an instrument moves.
package iv

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/graph"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/internal/study/regress"
	"github.com/causal/causal/pipeline/spec"
)

const (
	late     = "late" // both an estimator and its estimand
	twoStage = "2sls"

	instrumentRole study.Role = "instrument"
)

// Design is the instrumental design's line of the table.
var Design = &study.Design{
	Name: "iv",
	When: "was nudged by something as good as random, such as a lottery",
	Keys: []study.Key{arms.Control, {
		Name: "instrument", Flag: "the `COLUMNS` that move the treatment and nothing else", List: true,
		Prompt: "The column that moves the treatment, and has no other way to the outcome.",
	}, study.FixedEffects, study.SecondWay},
	Columns: func(s spec.Spec) []study.Use { return study.Uses("instrument", study.Exclusive, s.Instrument...) },
	Roles:   []study.Role{study.OutcomeRole, study.TreatmentRole, instrumentRole},
	// An estimator's words take the treatment's name and the instrument's.
	Estimators: []study.Estimator{
		{
			Name: late, Reads: study.OutcomeModel | study.Weighting | study.Normalizing,
			Words: "the local average treatment effect of %s (Imbens and Angrist, 1994) " +
				"as the ratio of two augmented inverse probability weighted effects of the instrument %s",
		},
		{
			Name: arms.Partial, Slope: true, Reads: study.OutcomeModel | study.OtherModels,
			Words: "the slope of %s in a partially linear model (Chernozhukov et al., 2018), " +
				"instrumenting its residuals with those of %s",
		},
		{
			Name: twoStage, Slope: true, Reads: study.Covariates,
			Words: "the slope of %s by two-stage least squares, in sample, instrumenting it with %s",
		},
	},
	Memory: func(s spec.Spec) memory.Design {
		// A prediction and a residual of the treatment, and of each instrument and outcome.
		return memory.Design{Estimators: 2, Vectors: 2 * (1 + len(s.Instrument) + len(s.Outcome))}
	},

	Validate:       validate,
	ValidateLevels: arms.ValidateLevels,
	Bind:           bind,
	Absorb:         suitLevels,
	Run:            run,
	Streaming:      streaming,
	Finish:         finish,
	Describe:       describe,
	Checks:         []study.Check{study.StrengthCheck(judgeStrength)},
	Claim:          claim,
	Narrowings:     func(study.Study) (trim, ato bool) { return true, false },
	Suggest:        suggest,

	Permute:          permute,
	PlaceboTreatment: placeboInstrument,

	CovariatesPrompt: "The columns given which the instrument is as good as random, if it is not so already.\n" +
		"List none that the instrument or the treatment could have changed.",
}

func validate(s spec.Spec) error {
	p := study.Problems{study.NeedTreatment(s), study.RefuseRatios(s), regress.ValidateKeys(twoStage, s)}
	if regress.Asked(s) && (s.Estimand == late || s.Propensity.Trim > 0 || s.Propensity.Calibrate) {
		p.Refuse("estimand", "with `fixed_effects` or `second_cluster` the estimate is a slope, with no propensity",
			"remove `estimand` and `propensity`")
	}
	if len(s.Instrument) == 0 {
		p.Add(study.Required("instrument", "the column that moves the treatment and has no other way to the outcome"))
	}
	for k, name := range s.Instrument {
		if slices.Index(s.Instrument, name) < k {
			p.Refuse("instrument", fmt.Sprintf("the instrument %q is listed twice", name), "remove one")
		}
	}
	if s.Estimand != "" && s.Estimand != late && s.Estimand != study.Slope {
		p.Refuse("estimand", "an instrument tells only of those whom it moves, so it cannot estimate the "+s.Estimand,
			"remove `estimand`")
	}
	if floor := s.Propensity.VarianceFloor; floor != nil && *floor {
		p.Refuse("propensity.variance_floor", "the iv design has no variance floor", "remove it")
	}
	return p.Err()
}

// permute shuffles the first instrument. That leaves no first stage to
// divide by, so the study then estimates the instrument's own effect on the outcome.
func permute(s study.Study, seed num.Seed) study.Study {
	z := instrumentsOf(s).coded[0]
	z.Column = s.Shuffled(z.Column, seed)
	s.Own = instruments{coded: []study.Treatment{z}, reducedForm: true}
	stratify(&s)
	return s
}

// placeboInstrument asks, of the default design, for a placebo column's own effect on the outcome, for the same reason.
func placeboInstrument(s spec.Spec, column string) spec.Spec {
	s = study.PlaceboTreatment(s, column)
	s.Design, s.Instrument, s.Estimand, s.Estimators = "", nil, "", nil
	s.Learners.Treatment, s.Learners.Instrument = s.Learners.Instrument, spec.Learner{}
	return s
}

func claim(s spec.Spec) study.Claim {
	if len(s.Instrument) == 0 { // The study is refused for that, and the graph can add nothing.
		return study.Backdoor(s)
	}
	roles := map[string]string{}
	for _, name := range s.Instrument {
		roles[name] = "instrument"
	}
	return study.Claim{
		Words: "given the covariates, " + strings.Join(s.Instrument, " and ") + " can serve as an instrument",
		Review: func(e *graph.Effect, covariates []string) ([]graph.Finding, error) {
			return e.ReviewInstruments(s.Instrument, covariates)
		},
		Propose: func(e *graph.Effect, barred []string) [][]string { return e.Proposals(s.Instrument, "", barred) },
		Roles:   roles,
	}
}

func suggest(a *graph.Answer) string {
	if len(a.Instruments) == 0 {
		return ""
	}
	return "`instrument: " + a.Instruments[0].Name + "`"
}

func describe(s study.Study) study.Description {
	z, a := strings.Join(s.Spec.Instrument, " and "), s.Spec.Treatment
	given := ""
	if len(s.X) > 0 {
		given = ", among rows with the same covariates"
	}
	if len(s.Spec.FixedEffects) > 0 {
		given = cmp.Or(given, ",") + " within the fixed effects"
	}
	population := fmt.Sprintf("those whose treatment responds to %s, with more weight where it responds more", z)
	if s.Spec.Estimand == late {
		population = fmt.Sprintf("the compliers: those whom the instrument, %s, moves into or out of treatment", z)
	}
	return study.Description{
		Population: population,
		Assumptions: []string{
			fmt.Sprintf("The instrument (%s) is as good as randomly assigned%s. The data cannot confirm this.",
				z, given),
			fmt.Sprintf("The instrument reaches the outcome only through %s. The data cannot confirm this either.", a),
			fmt.Sprintf("The instrument moves %s, and never in opposite directions for different rows.", a),
			study.NoInterference,
		},
		Method: fmt.Sprintf("We estimated %s, from %s%s. ",
			fmt.Sprintf(s.Primary().Words, a, z), s.Size(), regress.WithFixed(s)) +
			"We also report the Anderson-Rubin (1949) confidence set, which stays valid when the instrument is weak.",
	}
}

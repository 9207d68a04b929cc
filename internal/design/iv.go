package design

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

const (
	late     = "late" // both an estimator and its estimand
	twoStage = "2sls"

	maxInstruments = 100
)

// iv uses only the part of the treatment that an instrument moves.
func iv() Design {
	return Design{
		Name:       "iv",
		Keys:       []string{"instrument", "control"},
		Estimators: []string{late, partialEstimator, twoStage},
		Validate:   validateIV,
		Bind:       bindIV,
		Run:        runIV,
		Finish:     finishIV,
		Describe:   describeIV,
		Permute:    permuteInstrument,
		Fake:       fakeInstrument,
	}
}

func validateIV(s spec.Spec) error {
	problems := []error{needTreatment(s), refuseRatios(s)}
	if len(s.Instrument) == 0 {
		problems = append(problems, required("instrument", "the column that moves the treatment and has no other way to the outcome"))
	}
	for k, name := range s.Instrument {
		if slices.Index(s.Instrument, name) < k {
			problems = append(problems, fault.New("the instrument %q is listed twice", name).In("instrument").Try("remove one"))
		}
	}
	if s.Estimand != "" && s.Estimand != late && s.Estimand != slope {
		problems = append(problems, fault.New("an instrument tells only of those whom it moves, so it cannot estimate the %s", s.Estimand).In("estimand").
			Try("remove `estimand`"))
	}
	if floor := s.Propensity.VarianceFloor; floor != nil && *floor {
		problems = append(problems, fault.New("the iv design has no variance floor").In("propensity.variance_floor").Try("remove it"))
	}
	return errors.Join(problems...)
}

func bindIV(s Study) (Study, error) {
	sp := &s.Spec
	wantsLATE := slices.Contains(sp.Estimators, late) || len(sp.Estimators) == 0 && sp.Estimand == late
	mayBeLATE := wantsLATE || len(sp.Estimators) == 0 && sp.Estimand == ""
	if err := errors.Join(s.codeUptake(mayBeLATE), s.codeInstruments(mayBeLATE)); err != nil {
		return s, err
	}
	binary := s.Treatment.Arms != nil && s.hasBinaryInstrument()
	if wantsLATE && !binary {
		return s, fault.New("`late` needs a treatment with two levels and one instrument with two levels").In("estimators").
			Try("use `estimators: [partial]` or `[2sls]`, which take continuous treatments and several instruments")
	}
	if len(sp.Estimators) == 0 {
		if sp.Estimators = []string{partialEstimator, twoStage}; binary && mayBeLATE {
			sp.Estimators[0] = late
		}
	}
	if p := sp.Propensity; (p.Trim > 0 || p.Calibrate) && !s.hasBinaryInstrument() {
		return s, fault.New("only a single instrument with two levels has a propensity to trim or calibrate").In("propensity").Try("remove `trim` and `calibrate`")
	}
	sp.Estimand, sp.Propensity.VarianceFloor = ivEstimand(sp.Estimators[0]), new(false)
	s.stratifyByInstrument()
	return s, nil
}

func ivEstimand(estimator string) string {
	if estimator == late {
		return late
	}
	return slope
}

func (s Study) hasBinaryInstrument() bool {
	return len(s.Instruments) == 1 && s.Instruments[0].Arms != nil
}

// codeUptake codes the treatment as two arms or as a dose. Two numbers other
// than 0 and 1 are a dose where only slopes are asked for.
func (s *Study) codeUptake(mayBeLATE bool) (err error) {
	c := s.Table.Column(s.Spec.Treatment)
	named := s.Spec.Treated != "" || s.Spec.Control != "" || s.isCategorical(c.Name())
	if c.Kind() == table.Number && !named && !fewValues(c, 1) && (!mayBeLATE || !fewValues(c, 2)) {
		s.Treatment = Treatment{Column: c}
		return nil
	}
	if s.Treatment, err = codeTwoArms(c, s.Spec); err == nil {
		s.Spec.Control, s.Spec.Treated = s.Treatment.Arms[0].String(), s.Treatment.Arms[1].String()
	}
	return err
}

// codeInstruments keeps numbers as they are, and gives each level but the first a 0/1 column.
func (s *Study) codeInstruments(mayBeLATE bool) error {
	s.Instruments = nil
	for _, name := range s.Spec.Instrument {
		c := s.Column(name)
		switch {
		case fewValues(c, 1):
			return fault.New("the instrument %q is %s in every row used, so it cannot move the treatment", name, c.Text(0)).In("instrument").Try("check the column and any `where`")
		case fewValues(c, 2) && (c.Kind() != table.Number || mayBeLATE):
			z, err := codeArms(c, "", "")
			if err != nil { // Which level is the encouragement changes no effect, so any order will do.
				_, first := c.Groups()
				z, err = codeArms(c, "", c.Text(int(first[0])))
			}
			if err != nil {
				return err
			}
			s.Instruments = append(s.Instruments, z)
		case c.Kind() != table.Category:
			s.Instruments = append(s.Instruments, Treatment{Column: c})
		}
		levels := c.Levels()
		if len(s.Instruments)+len(levels)-1 > maxInstruments {
			return fault.New("with %q there are more than %d instruments, and so many bias the slope toward that of plain regression", name, maxInstruments).In("instrument").
				Try("combine them into one score, such as each level's treatment rate among the other rows")
		}
		for level := 1; len(levels) > 2 && level < len(levels); level++ {
			s.Instruments = append(s.Instruments, Treatment{Column: table.Numbers(name+" = "+levels[level], num.Map(s.Len(), func(i int) float64 {
				return num.Indicator(int(c.Values()[i]) == level)
			}))})
		}
	}
	return nil
}

// stratifyByInstrument spreads a binary instrument over the folds, or failing that a binary treatment.
func (s *Study) stratifyByInstrument() {
	if !s.hasBinaryInstrument() {
		s.stratify(s.Treatment)
		return
	}
	s.stratify(s.Instruments[0])
}

// permuteInstrument shuffles the first instrument. That leaves no first stage
// to divide by, so the study then estimates the instrument's own effect on the outcome.
func permuteInstrument(s Study, seed num.Seed) Study {
	z := s.Instruments[0]
	z.Column = s.shuffled(z.Column, seed)
	s.Instruments, s.reducedForm = []Treatment{z}, true
	s.stratifyByInstrument()
	return s
}

// fakeInstrument asks for a placebo column's own effect on the outcome, for the same reason.
func fakeInstrument(s spec.Spec, column string) spec.Spec {
	s = fakeTreatment(s, column)
	s.Design, s.Instrument, s.Estimand, s.Estimators = "", nil, "", nil
	s.Learners.Treatment, s.Learners.Instrument = s.Learners.Instrument, spec.Learner{}
	return s
}

func describeIV(s Study) Description {
	z, a := strings.Join(s.Spec.Instrument, " and "), s.Spec.Treatment
	given := ""
	if len(s.X) > 0 {
		given = ", among rows with the same covariates"
	}
	d := Description{
		Population: fmt.Sprintf("those whose treatment responds to %s, with more weight where it responds more", z),
		Assumptions: []string{
			fmt.Sprintf("The instrument (%s) is as good as randomly assigned%s. The data cannot confirm this.", z, given),
			fmt.Sprintf("The instrument reaches the outcome only through %s. The data cannot confirm this either.", a),
			fmt.Sprintf("The instrument moves %s, and never in opposite directions for different rows.", a),
			noInterference,
		},
	}
	how := map[string]string{
		late:             "the local average treatment effect of %s (Imbens and Angrist, 1994) as the ratio of two augmented inverse probability weighted effects of the instrument %s",
		partialEstimator: "the slope of %s in a partially linear model (Chernozhukov et al., 2018), instrumenting its residuals with those of %s",
		twoStage:         "the slope of %s by two-stage least squares, in sample, instrumenting it with %s",
	}[s.Spec.Estimators[0]]
	if s.Spec.Estimand == late {
		d.Population = fmt.Sprintf("the compliers: those whom the instrument, %s, moves into or out of treatment", z)
	}
	d.Method = fmt.Sprintf("We estimated "+how+", from %s with %s. We also report the Anderson-Rubin (1949) confidence set, which stays valid when the instrument is weak.",
		a, z, num.Counted(s.Len(), "row"), num.Counted(len(s.X), "covariate"))
	return d
}

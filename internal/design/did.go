package design

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

const notYet = "not_yet"

// did compares the treated's change over time with the controls'.
//
// A panel of two periods is adjustment for the effect on the treated, with the
// change as its outcome. Anything else is a table of such comparisons, or cells.
func did() Design {
	return Design{
		Name:       "did",
		Keys:       []string{"outcome_before", "time", "unit", "first_treated", "start", "controls", "anticipation", "event_window", "control"},
		Estimators: []string{"aiptw", difference, "outcome", "iptw", "hajek"},
		Validate:   validateDiD,
		Bind:       bindDiD,
		Run:        runDiD,
		Finish:     finishDiD,
		Describe:   describeDiD,
		Permute:    permuteAdoption,
		Fake:       fakeAdoption,
	}
}

func validateDiD(s spec.Spec) error {
	problems := []error{refuseRatios(s)}
	refuse := func(when bool, key, what, hint string) {
		if when {
			problems = append(problems, fault.New("%s", what).In(key).Try("%s", hint))
		}
	}
	refuse(s.Estimand != "" && s.Estimand != string(estimators.ATT), "estimand", "difference in differences estimates only the effect on the treated", "remove `estimand`")
	switch wide := len(s.OutcomeBefore) > 0; {
	case wide:
		problems = append(problems, needTreatment(s))
		refuse(len(s.OutcomeBefore) != len(s.Outcome), "outcome_before", "`outcome_before` needs one column for each outcome", "list them in the same order")
		for _, key := range studyfile.Keys(s) {
			refuse(slices.Contains([]string{"time", "unit", "first_treated", "start", "anticipation", "event_window"}, key), key,
				fmt.Sprintf("`%s` is for long data, but `outcome_before` says that the data is wide", key), "remove one of them")
		}
	case s.Time == "":
		refuse(true, "time", "difference in differences needs to know what came before treatment",
			"add `outcome_before:` for data with a row for each unit, or `time:` for data with a row for each unit and period")
	default:
		refuse(s.Treatment == "" && s.FirstTreated == "", "first_treated", "nothing says who was treated, and when",
			"add `first_treated:`, or `treatment:` with a column that is on from adoption onward")
		refuse(s.Treatment != "" && s.FirstTreated != "", "treatment", "`treatment` and `first_treated` both say when units adopt", "keep one of them")
		refuse(s.Start != "" && s.FirstTreated != "", "start", "`start` and `first_treated` both say when units adopt", "keep one of them")
		refuse(s.FirstTreated != "" && s.Treated+s.Control != "", "first_treated", "`treated` and `control` name levels of a `treatment`, and this study has none", "remove them")
		refuse(s.Time == s.Unit, "unit", "`time` and `unit` are the same column", "name the column that tells units apart")
		refuse(s.EventWindow != nil && (len(s.EventWindow) != 2 || s.EventWindow[0] > 0 || s.EventWindow[1] < 0), "event_window",
			"`event_window` is the first and last event time, and must hold 0", "write it as `event_window: [-4, 6]`")
	}
	return errors.Join(problems...)
}

func bindDiD(s Study) (Study, error) {
	sp := &s.Spec
	sp.Estimand = string(estimators.ATT)
	if len(sp.Estimators) == 0 {
		if sp.Estimators = []string{"aiptw", difference}; len(s.X) == 0 && !s.Supplied(OutcomeRole, TreatmentRole) {
			sp.Estimators = sp.Estimators[1:]
		}
	}
	if sp.Time != "" {
		return bindLong(s)
	}
	var err error
	if s.Treatment, err = codeTwoArms(s.Table.Column(sp.Treatment), *sp); err != nil {
		return s, err
	}
	sp.Control, sp.Treated = s.Treatment.Arms[0].String(), s.Treatment.Arms[1].String()
	if len(sp.Placebo.Outcomes) > 0 {
		s.note(fmt.Sprintf("A placebo outcome takes the place of the outcome after treatment, and is still compared with %q, so it should be an earlier measure of the same thing.", sp.OutcomeBefore[0]))
	}
	return bindChanges(s, func(k int) (before, after *table.Column) {
		return s.Table.Column(sp.OutcomeBefore[k]), s.Outcomes[k].Y
	})
}

// bindChanges makes each outcome its change over two periods.
func bindChanges(s Study, measures func(k int) (before, after *table.Column)) (Study, error) {
	var problems []error
	s.Outcomes = num.Map(len(s.Outcomes), func(k int) Outcome {
		before, after := measures(k)
		o := Outcome{Name: s.Outcomes[k].Name, After: after}
		if o.Y = change(o.Name, before.Values(), after.Values()); fewValues(o.Y, 1) {
			problems = append(problems, fault.New("the outcome %q changes by %s in every unit, so nothing can have affected it", o.Name, o.Y.Text(0)).In("outcome").
				Try("check the columns before and after"))
		}
		return o
	})
	s.stratify(s.Treatment)
	for arm, name := range s.StrataNames {
		if units := num.Where(s.Len(), func(i int) bool { return int(s.Strata[i]) == arm }); s.Clusters != nil && s.CountIndependent(units) < 2 {
			problems = append(problems, fault.New("%s is a single cluster, so its own noise cannot be told from the effect", name).In("cluster").
				Try("cluster at a finer level, if shocks to a whole %q can be ruled out", s.Spec.Cluster))
		}
	}
	return s, errors.Join(problems...)
}

func change(name string, before, after []float64) *table.Column {
	return table.Numbers(name, num.Map(len(after), func(i int) float64 { return after[i] - before[i] }))
}

// hasCells reports whether the study is more than one comparison of the same units.
func (s Study) hasCells() bool {
	return s.Panel != nil && (s.Panel.Rows == nil || len(s.Panel.Periods) > 2)
}

func runDiD(ctx context.Context, f Fitter, s Study) (Analysis, error) {
	if s.hasCells() {
		return runCells(ctx, f, s)
	}
	a, err := runAdjustment(ctx, f, s)
	if dropped := a.Study.Dropped; err == nil && s.Panel != nil && len(dropped) > len(s.Dropped) {
		dropped[len(dropped)-1].Rows *= 2 // Trimming counted units, and each has two rows.
	}
	return a, err
}

// atLevel restates the arms' means, which are of changes, as the treated's mean after treatment and what it would have been.
func (e *Effect) atLevel(after *table.Column, sample estimators.Sample) {
	treated := num.Where(len(sample.A), func(i int) bool {
		_, in := slices.BinarySearch(sample.Units, int32(i))
		return sample.A[i] == 1 && (in || sample.Units == nil)
	})
	e.Treated = new(estimators.Mean(after.Values(), sample.W, treated))
	e.Control = new(e.Treated.Minus(e.Estimate))
}

// permuteAdoption shuffles which units adopt when.
func permuteAdoption(s Study, seed num.Seed) Study {
	if !s.hasCells() {
		return permuteTreatment(s, seed)
	}
	layout := *s.Panel.Layout
	first := s.shuffled(table.Numbers("", num.Map(s.Len(), func(u int) float64 { return float64(layout.First[u]) })), seed).Values()
	layout.First = num.Map(s.Len(), func(u int) int32 { return int32(first[u]) })
	s.Panel = &Panel{Layout: &layout, x: s.Panel.x}
	s.markCohorts()
	return s
}

func fakeAdoption(s spec.Spec, column string) spec.Spec {
	if s.FirstTreated == "" {
		return fakeTreatment(s, column)
	}
	s.FirstTreated = column
	return s
}

func describeDiD(s Study) Description {
	given, data := "", num.Counted(s.Len(), "unit")+" seen before and after"
	if len(s.X) > 0 && s.Spec.Estimators[0] != difference {
		given = " with the same covariates"
	}
	d := Description{Population: "those who were treated", Assumptions: []string{
		fmt.Sprintf("Without treatment, the treated would have changed as the controls%s did (parallel trends). The data cannot confirm this.", given),
		"The treatment had no effect before it began.",
		"One unit's treatment does not change another unit's outcome.",
	}}
	if n := s.Spec.Anticipation; n > 0 {
		d.Assumptions[1] = fmt.Sprintf("The treatment had no effect more than %s before it began.", num.Counted(n, "period"))
	}
	estimator, _ := armEstimatorNamed(s.Spec.Estimators[0])
	how := fmt.Sprintf("applying %s to the change in the outcome", estimator.words)
	if s.hasCells() {
		data = fmt.Sprintf("%s over %d periods", num.Counted(s.Len(), "unit"), len(s.Panel.Periods))
		if s.Panel.Rows == nil {
			data = fmt.Sprintf("%s in %d repeated cross-sections", num.Counted(s.Len(), "row"), len(s.Panel.Periods))
			how = fmt.Sprintf("applying %s in each period (Sant'Anna and Zhao, 2020)", estimator.words)
			d.Assumptions = append(d.Assumptions, "Each group is sampled from the same population in every period, and the treatment does not change the covariates.")
		}
	}
	d.Method = fmt.Sprintf("We estimated the average effect on the treated of %s by difference in differences, %s, from %s with %s.",
		cmp.Or(s.Spec.Treatment, "adoption"), how, data, num.Counted(len(s.X), "covariate"))
	if s.hasCells() && len(s.Panel.Periods) > 2 {
		d.Population += ", over the periods from their adoption on"
		if w := s.Spec.EventWindow; w != nil {
			d.Population += fmt.Sprintf(", up to event time %d", w[1])
			d.Method += fmt.Sprintf(" Only event times %d to %d were estimated and averaged.", w[0], w[1])
		}
		d.Method += fmt.Sprintf(" Each cohort was compared in each period with %s, against its last untreated period; the overall effect averages each cohort's periods from adoption on, and then the cohorts by size (Callaway and Sant'Anna, 2021).", s.controlWords())
	}
	return d
}

func (s Study) controlWords() string {
	if s.Spec.Controls == notYet {
		return "the units not yet treated"
	}
	return "the never treated"
}

// Package events suits a design that compares arms to outcomes that are times to an event.
package events

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// The keys that such a design takes.
var (
	Horizon = study.Key{Name: "horizon", Flag: "the `TIME` by which the risk of an event is compared"}
	Grid    = study.Key{Name: "grid"}
)

const (
	robust    = "aiptw"
	predicted = "outcome"
	weighted  = "hajek"

	mostSteps = 200
)

var offered = []study.Estimator{
	{
		Name: robust, Reads: study.OutcomeModel | study.Weighting | study.Normalizing,
		Words: "a doubly robust estimator on discrete hazards (Benkeser, Carone and Gilbert, 2018)",
		Gloss: "corrects a model of the event with weights for treatment and for censoring, " +
			"so that one poor model does little harm",
	},
	{Name: predicted, Reads: study.OutcomeModel, Words: "averaging the risks predicted by discrete hazards"},
	{
		Name: weighted, Reads: study.Weighting, Rough: true,
		Words: "Aalen-Johansen curves weighted by the inverse probability of treatment (Cole and Hernán, 2004)",
		Gloss: "weights Kaplan-Meier curves for who was treated, but not for who was censored",
	},
	{
		Name: arms.Difference, Rough: true, Words: "unadjusted Aalen-Johansen curves",
		Gloss: "compares plain Kaplan-Meier curves, and shows what adjusting changed",
	},
}

// Timed returns the design as it is for times to an event.
func Timed(plain *study.Design) *study.Design {
	d := *plain
	d.Roles = append(slices.DeleteFunc(slices.Clone(plain.Roles), isCensoring), study.CensoringRole)
	d.Estimators, d.ByRow, d.Memory = offered, false, demand
	d.Slow, d.Reads, d.Run = nil, nil, run
	d.Absorb = func(s study.Study, stated spec.Spec) (study.Study, error) {
		stated.Estimand = s.Spec.Estimand // No slope can take its place.
		return plain.Absorb(s, stated)
	}
	d.Narrowings = func(study.Study) (trim, ato bool) { return true, false }
	d.Validate = func(s spec.Spec) error { return errors.Join(validate(s), plain.Validate(s)) }
	d.Bind = func(s study.Study) (study.Study, error) { return bind(s, plain) }
	d.Finish = func(found *study.Findings) { finish(found, plain) }
	d.Describe = func(s study.Study) study.Description { return describe(s, plain) }
	d.Narrow = func(s spec.Spec) spec.Spec {
		if !study.HasTimes(s) { // A placebo outcome has taken their place.
			s.Horizon, s.Grid, s.Estimand = 0, nil, ""
		}
		return s
	}
	return &d
}

func isCensoring(r study.Role) bool { return r == study.CensoringRole }

// Refuse reports the keys about times to an event in a study that is not of one. Takes says that its design could be.
func Refuse(s spec.Spec, takes bool) error {
	var p study.Problems
	const hint = "write the outcome as {name: churn, time: days, event: churned}, or remove `%s`"
	for _, key := range []struct {
		name  string
		given bool
	}{{"horizon", s.Horizon != 0 && takes}, {"grid", s.Grid != nil && takes}, {"estimand", isOwn(s.Estimand)}} {
		if key.given && !study.HasTimes(s) {
			what := fmt.Sprintf("this `%s` is for a time to an event, and no outcome is one", key.name)
			p.Refuse(key.name, what, fmt.Sprintf(hint, key.name))
		}
	}
	if study.HasTimes(s) && !takes {
		p.Refuse("outcome", fmt.Sprintf("the %s design does not take a time to an event", s.Design),
			"use the adjustment or the experiment design, or an outcome that is known for every row")
	}
	return p.Err()
}

func isOwn(estimand string) bool {
	return estimand == interpret.RiskDifference || estimand == interpret.RMST
}

func validate(s spec.Spec) error {
	var p study.Problems
	for _, o := range s.Outcome {
		p.Add(validateOutcome(o))
	}
	if s.Horizon == 0 {
		p.Add(study.Required("horizon", "the time, above 0, by which to compare the risks; for dates, in days"))
	}
	for k, end := range s.Grid {
		if end <= 0 || k > 0 && end <= s.Grid[k-1] || s.Horizon > 0 && end > s.Horizon {
			p.Refuse("grid", fmt.Sprintf("grid: %v is out of place", end),
				"list times that rise from above 0 to at most the horizon")
			break
		}
	}
	if len(s.Grid) > mostSteps {
		p.Refuse("grid", fmt.Sprintf("grid: %d steps are over the limit of %d", len(s.Grid), mostSteps),
			"remove `grid` to have the steps chosen")
	}
	if !isOwn(s.Estimand) && cmp.Or(s.Estimand, "ate") != "ate" {
		p.Refuse("estimand", fmt.Sprintf("a time to an event is compared over everyone, so it has no %s", s.Estimand),
			"choose risk_difference or rmst")
	}
	refuse := func(given bool, key, hint string) {
		if given {
			p.Refuse(key, fmt.Sprintf("this `%s` does not work with a time to an event", key), hint)
		}
	}
	const eachStep = "name a learner, since a prediction is needed for each step"
	h, floor := s.Heterogeneity, s.Propensity.VarianceFloor
	refuse(len(s.Learners.Outcome.Columns) > 0, "learners.outcome", eachStep)
	refuse(len(s.Learners.Censoring.Columns) > 0, "learners.censoring", eachStep)
	refuse(s.Missing == study.AdjustGaps, "missing", "censor a row that was lost at the time it was last seen")
	refuse(h.Enabled != nil && *h.Enabled || h.Covariates != nil || h.Groups != 0,
		"heterogeneity", "compare a few groups with `by`")
	refuse(slices.Contains(studyfile.Keys(s), "matching"), "matching", "remove it")
	refuse(len(s.FixedEffects) > 0, "fixed_effects", "list the columns as `covariates`")
	refuse(s.SecondCluster != "", "second_cluster", "remove it")
	refuse(s.Sensitivity.Bias != 0, "sensitivity.bias", "remove it: there is no Austen plot")
	refuse(s.Sensitivity.Groups != nil, "sensitivity.groups", "remove it: there is no Austen plot")
	refuse(floor != nil && *floor, "propensity.variance_floor", "remove it")
	return p.Err()
}

func validateOutcome(o spec.Outcome) error {
	hasDates := o.Start != "" || o.End != ""
	switch {
	case !study.IsTimed(o):
		return fault.New("%q is not a time to an event, as another outcome is", o.Name).In("outcome").
			Try("give it a study of its own")
	case o.Numerator != "" || o.Scale != "":
		return fault.New("%q is a time to an event, so it is no ratio and has no scale", o.Name).In("outcome").
			Try("remove `numerator`, `denominator` and `scale`")
	case o.Event == "" || (o.Time != "") == hasDates || (o.Start == "") != (o.End == ""):
		return fault.New("%q needs an `event`, and either a `time` or a `start` and an `end`", o.Name).In("outcome").
			Try("write {name: churn, time: days, event: churned}, " +
				"or {name: churn, start: joined, end: last_seen, event: churned}")
	}
	return nil
}

func describe(s study.Study, plain *study.Design) study.Description {
	over := s
	over.Spec.Estimand = string(estimators.ATE)
	d, primary := plain.Describe(over), s.Primary()
	_, rest, _ := strings.Cut(d.Method, s.Size()+".")
	d.Method = fmt.Sprintf("We estimated the effect of %s on the risk of the event and on the restricted mean time "+
		"free of it, %s, by %s, from %s.%s",
		s.Spec.Treatment, within(s, s.Spec.Outcome[0]), primary.Words, s.Size(), rest)
	alike := "in the same arm"
	if inSteps(primary.Name) && len(s.X) > 0 {
		alike += " and with the same covariates"
	}
	d.Assumptions = append(d.Assumptions, "Rows whose follow-up ended early were at the same risk afterwards as rows "+
		alike+" that were followed on. The data cannot confirm this.",
		"Time counts from when the arm was settled, so no row had to last a while in order to be treated.")
	return d
}

// inSteps reports whether an estimator rests on models of the hazards.
func inSteps(estimator string) bool { return estimator == robust || estimator == predicted }

var timeUnit = regexp.MustCompile(`(?i)(?:^|[^a-z])(second|minute|hour|day|week|month|quarter|year)s?(?:$|[^a-z])`)

// unitOf returns an outcome's unit of time, or "" if neither its dates nor its column's name tell.
func unitOf(s study.Study, o spec.Outcome) string {
	if o.Start != "" && s.Table.Column(o.Start).Kind() == table.Date {
		return "day"
	}
	if found := timeUnit.FindAllStringSubmatch(cmp.Or(o.Time, o.End), -1); len(found) == 1 {
		return strings.ToLower(found[0][1])
	}
	return ""
}

// within puts the horizon in words.
func within(s study.Study, o spec.Outcome) string {
	horizon, unit := written(s.Spec.Horizon), unitOf(s, o)
	switch {
	case unit == "":
		return "up to time " + horizon
	case s.Spec.Horizon == 1:
		return "within 1 " + unit
	}
	return "within " + horizon + " " + unit + "s"
}

// written spells a time as a study would.
func written(time float64) string { return strconv.FormatFloat(time, 'f', -1, 64) }

package longitudinal

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/expression"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// A regime is a way of treating, applied to the data.
type regime struct {
	spec.Regime
	// treats holds, by period and unit, the arm that the regime gives.
	treats [][]float64
}

func regimesOf(s spec.Spec) []spec.Regime {
	if s.Regimes == nil {
		return []spec.Regime{{Name: "always", Rule: "1"}, {Name: "never", Rule: "0"}}
	}
	return s.Regimes
}

func referenceOf(s spec.Spec) string { return cmp.Or(s.Reference, "never") }

// fixedArm returns the arm of a rule that always gives the same one.
func fixedArm(rule string) (arm int, fixed bool) {
	arm, fixed = map[string]int{"0": 0, "false": 0, "1": 1, "true": 1}[strings.TrimSpace(rule)]
	return arm, fixed
}

func validateRegimes(s spec.Spec) error {
	const most = 20
	var p study.Problems
	regimes := regimesOf(s)
	names := num.Map(len(regimes), func(k int) string { return regimes[k].Name })
	switch {
	case len(names) < 2 || len(names) > most:
		what := fmt.Sprintf("the study has %s, and takes 2 to %d", num.Counted(len(names), "regime"), most)
		p.Refuse("regimes", what, "list those to compare, the reference among them")
	case !slices.Contains(names, referenceOf(s)):
		p.Refuse("reference", fmt.Sprintf("there is no regime %q to compare the others with", referenceOf(s)),
			"set `reference` to one of "+fault.List(names))
	case len(names) > 2 && slices.Contains(s.By, regimeKey):
		p.Refuse("by", `by: the results use the key "regime" for the regimes`,
			"copy the column to another name with `derive`")
	}
	for k, r := range regimes {
		if r.Name == "" || slices.Index(names, r.Name) < k {
			p.Refuse("regimes", fmt.Sprintf("the regime %q needs a name of its own", r.Name), "rename it")
		}
		_, err := expression.Parse(r.Rule)
		p.Add(within(r, err))
	}
	return p.Err()
}

// within names the regime that an error is about.
func within(r spec.Regime, err error) error {
	for _, problem := range fault.All(err) {
		problem.In("regimes." + r.Name).What = "regimes." + r.Name + ": " + problem.What
	}
	return err
}

// apply returns the arm that a rule gives each of the study's rows.
func apply(s *study.Study, r spec.Regime) ([]float64, error) {
	arm, fixed := fixedArm(r.Rule)
	if fixed {
		return num.Filled(s.Len(), float64(arm)), nil
	}
	rule, err := expression.Parse(r.Rule)
	if err != nil {
		return nil, err
	}
	for _, name := range rule.Columns() {
		if name != s.Spec.Time && !slices.Contains(s.Spec.Covariates, name) {
			return nil, fault.New("a rule may read the covariates and the time, but this one reads %q", name).
				Try("list the column in `covariates` if it is known before the period's treatment")
		}
	}
	if rule.Pooled() {
		return nil, fault.New("a rule for one unit cannot depend on the others' values").Try("write the number itself")
	}
	answer, err := rule.Evaluate(context.Background(), r.Name, s.Table)
	if err != nil {
		return nil, err
	}
	for _, note := range answer.Notes {
		s.Note("In `regimes.%s`, %s.", r.Name, note)
	}
	treats := answer.Column.Values()
	if i := slices.IndexFunc(treats, math.IsNaN); i >= 0 {
		return nil, fault.New("a missing value leaves the rule undecided in row %d", s.Position(i)+1).
			Try("say what is then done, as in !missing(x) && x > 0")
	}
	if answer.Column.Kind() != table.Binary {
		return nil, fault.New("%.80q is not 1, 0 or a condition", r.Rule).Try("compare it with something, as in x > 0")
	}
	return treats, nil
}

// describe gives a regime's name with what it does.
func (r regime) describe(s study.Study) string {
	arm, fixed := fixedArm(r.Rule)
	if fixed {
		return fmt.Sprintf("%s (%s = %s in every period)", r.Name, s.Spec.Treatment, s.Treatment.Arms[arm])
	}
	return fmt.Sprintf("%s (%s = %s just when %s)", r.Name, s.Spec.Treatment, s.Treatment.Arms[1], r.Rule)
}

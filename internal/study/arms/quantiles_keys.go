package arms

import (
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// ofQuantiles lists the estimators that compare quantiles, with their words.
var ofQuantiles = map[string]string{
	robust: "weighting by the inverse probability of treatment, augmented by a model of which rows lie below " +
		"each arm's quantile (Firpo, 2007; Kallus, Mao and Uehara, 2024)",
	"hajek":    "weighting by the inverse probability of treatment (Firpo, 2007)",
	Difference: "the unadjusted difference between the arms",
}

const mostQuantiles = 99

// ValidateQuantiles reports what is wrong with a study's quantiles. Takes says that its design compares any.
func ValidateQuantiles(s spec.Spec, takes bool) error {
	var p study.Problems
	if len(s.Quantiles) > 0 && s.Estimand != interpret.Quantile && takes {
		p.Refuse("quantiles", "`quantiles` is for the estimand quantile", "set `estimand: quantile`")
	}
	if !study.HasQuantiles(s) {
		return p.Err()
	}
	key := "outcome"
	if s.Estimand == interpret.Quantile {
		key = "estimand"
	}
	if study.HasTimes(s) {
		p.Refuse(key, "a study of a time to an event compares no quantiles", "give them a study of their own")
		return p.Err()
	}
	if !takes {
		p.Refuse(key, fmt.Sprintf("the %s design does not compare quantiles", s.Design),
			"use the adjustment or the experiment design, or compare means")
		return p.Err()
	}
	for k, q := range s.Quantiles {
		p.Add(validateShare("quantiles", q))
		if slices.Index(s.Quantiles, q) < k {
			p.Refuse("quantiles", fmt.Sprintf("quantiles: %v is listed twice", q), "remove one")
		}
	}
	if len(s.Quantiles) > mostQuantiles {
		p.Refuse("quantiles", fmt.Sprintf("%d quantiles are over the limit of %d", len(s.Quantiles), mostQuantiles),
			"list fewer")
	}
	for _, o := range s.Outcome {
		if o.Quantile != 0 {
			p.Add(validateShare("outcome", o.Quantile))
		}
		if study.QuantilesOf(s, o.Name) != nil && o.Numerator != "" {
			p.Refuse(key, fmt.Sprintf("%q is a ratio of means, which has no quantile", o.Name),
				"ask for quantiles of columns alone, as in {name: latency, quantile: 0.9}")
		}
	}
	for _, name := range s.Estimators {
		if ofQuantiles[name] == "" {
			p.Refuse("estimators", fmt.Sprintf("`%s` does not compare quantiles", name),
				"choose from aiptw, hajek and difference")
		}
	}
	refuse := func(given bool, key, hint string) {
		if given {
			p.Refuse(key, fmt.Sprintf("this `%s` does not work with quantiles", key), hint)
		}
	}
	h, allQuantiles := s.Heterogeneity, !slices.ContainsFunc(s.Outcome, func(o spec.Outcome) bool {
		return study.QuantilesOf(s, o.Name) == nil
	})
	refuse(h.Enabled != nil && *h.Enabled || h.Covariates != nil || h.Groups != 0,
		"heterogeneity", "compare a few groups with `by`")
	refuse(slices.Contains(studyfile.Keys(s), "matching"), "matching", "remove it")
	refuse(len(s.FixedEffects) > 0, "fixed_effects", "list the columns as `covariates`")
	refuse(s.Bootstrap > 0, "bootstrap", "remove it: resampling fails at ties, which the usual interval allows for")
	refuse(len(s.Learners.Outcome.Columns) > 0, "learners.outcome",
		"name a learner, since it is asked which rows lie below each quantile")
	refuse(slices.Contains(s.By, interpret.QuantileKey), "by", "copy the column to another name with `derive`")
	refuse(allQuantiles && s.Sensitivity.Bias != 0, "sensitivity.bias", "remove it: there is no Austen plot")
	refuse(allQuantiles && s.Sensitivity.Groups != nil, "sensitivity.groups", "remove it: there is no Austen plot")
	return p.Err()
}

func validateShare(key string, q float64) error {
	if q > 0 && q < 1 {
		return nil
	}
	return fault.New("%v is no quantile, which is a share between 0 and 1", q).In(key).
		Try("write 0.9 for the 90th percentile")
}

// bindQuantiles keeps the estimators that compare quantiles, and refuses the outcomes that have none to compare.
func bindQuantiles(s *study.Study) error {
	sp := &s.Spec
	if !study.HasQuantiles(*sp) {
		return nil
	}
	if sp.Estimand == interpret.Quantile {
		sp.Quantiles = study.QuantilesOf(*sp, "")
	}
	sp.Estimators = slices.DeleteFunc(slices.Clone(sp.Estimators), func(name string) bool {
		return ofQuantiles[name] == ""
	})
	var p study.Problems
	for _, o := range s.Outcomes {
		switch {
		case study.QuantilesOf(*sp, o.Name) == nil:
		case o.Y.Kind() == table.Binary && !study.FewValues(o.Y, 1):
			p.Refuse("outcome", fmt.Sprintf("%q is 0 or 1, so its quantiles say less than its rate", o.Name),
				"compare its mean, and ask for another outcome's quantile as in {name: latency, quantile: 0.9}")
		case o.Y.Missing() > 0:
			p.Refuse("missing", fmt.Sprintf("`missing: adjust` cannot estimate a quantile of %q", o.Name),
				"use `missing: drop`")
		}
	}
	return p.Err()
}

// meanColumns lists the columns behind the outcomes whose means are compared.
func meanColumns(s study.Study) []*table.Column {
	s.Outcomes = slices.DeleteFunc(slices.Clone(s.Outcomes), func(o study.Outcome) bool {
		return study.QuantilesOf(s.Spec, o.Name) != nil
	})
	return s.OutcomeColumns()
}

// describeQuantiles amends the description of a study that compares quantiles.
func describeQuantiles(s study.Study, d study.Description) study.Description {
	var named []string
	for _, o := range s.Outcomes {
		if quantiles := study.QuantilesOf(s.Spec, o.Name); quantiles != nil {
			each := num.Map(len(quantiles), func(k int) string { return interpret.Percentile(quantiles[k]) })
			named = append(named, "the "+num.Listed(each)+" of "+o.Name)
		}
	}
	if named == nil {
		return d
	}
	what, words := num.Listed(named), ofQuantiles[s.Primary().Name]
	if len(named) == len(s.Outcomes) {
		d.Method = fmt.Sprintf("We estimated the effect of %s on %s by %s, from %s.",
			s.Spec.Treatment, what, words, s.Size())
	} else {
		d.Method += fmt.Sprintf(" The effect on %s was estimated by %s.", what, words)
	}
	d.Method += " The interval of a difference of quantiles inverts a test of the arms' shares at or below " +
		"each value (after Woodruff, 1952), which allows for ties."
	return d
}

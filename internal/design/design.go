// Package design is the table of designs. Each is a package below this one, and none imports another.
package design

import (
	"errors"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/adjustment"
	"github.com/causal/causal/internal/design/did"
	"github.com/causal/causal/internal/design/discontinuity"
	"github.com/causal/causal/internal/design/experiment"
	"github.com/causal/causal/internal/design/frontdoor"
	"github.com/causal/causal/internal/design/interrupted"
	"github.com/causal/causal/internal/design/iv"
	"github.com/causal/causal/internal/design/longitudinal"
	"github.com/causal/causal/internal/design/mediation"
	"github.com/causal/causal/internal/design/synthetic"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/internal/study/events"
	"github.com/causal/causal/internal/study/regress"
	"github.com/causal/causal/internal/study/switchback"
	"github.com/causal/causal/pipeline/spec"
)

// All lists the designs. The first is the default.
var All = []*study.Design{
	regress.Offer(adjustment.Design, regress.Plain),
	switchback.Offer(regress.Offer(experiment.WithDoses(adjustment.Design), regress.Plain)),
	iv.Design,
	did.WithRegression(),
	mediation.Design,
	frontdoor.Design,
	discontinuity.Design,
	synthetic.Design,
	longitudinal.Design,
	interrupted.Design,
}

// Names lists the designs' names.
func Names() []string { return num.Map(len(All), func(k int) string { return All[k].Name }) }

// Guide returns lines that lead from how a treatment was given out to its design.
func Guide() []string {
	lines := []string{"The design follows from how the treatment was given out. Choose the one for a treatment that:"}
	for _, d := range All {
		lines = append(lines, fmt.Sprintf("  %-14s %s", d.Name, d.When))
	}
	return lines
}

// Of returns the design that a study names. For a name that [Validate] refuses it
// returns the default, so that the study's other problems can still be found.
func Of(s spec.Spec) *study.Design {
	d := All[max(0, slices.Index(Names(), s.Design))]
	if study.HasTimes(s) && d.Takes(events.Horizon.Name) {
		return events.Timed(d)
	}
	return d
}

// Keys lists, once each, the keys that only some designs take.
func Keys() (keys []study.Key) {
	for _, d := range All {
		for _, key := range d.Keys {
			if Taking(key.Name)[0] == d {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// Taking lists the designs that have the key among their own.
func Taking(key string) []*study.Design {
	return slices.DeleteFunc(slices.Clone(All), func(d *study.Design) bool { return !d.Takes(key) })
}

// CheckName refuses a study that names no design of the table.
func CheckName(s spec.Spec) error {
	if s.Design == "" || slices.Contains(Names(), s.Design) {
		return nil
	}
	return fault.New("unknown design %q", s.Design).In("design").Try("%s", fault.Suggest(s.Design, Names()))
}

// Validate reports everything that is wrong with a study and can be told without its data.
func Validate(s spec.Spec) error {
	p := study.Problems{study.ValidateCommon(s)}
	if err := CheckName(s); err != nil {
		return errors.Join(p.Err(), err)
	}
	d := Of(s)
	p.Add(events.Refuse(s, d.Takes(events.Horizon.Name)))
	p.Add(arms.ValidateQuantiles(s, d.Takes(study.QuantileList.Name)))
	meant := d // The default design may not be the one meant, and its own demands would then mislead.
	for _, key := range studyfile.Keys(s) {
		owners := Taking(key)
		if len(owners) == 0 || d.Takes(key) {
			continue
		}
		if s.Design == "" {
			meant = owners[0]
		}
		p.Refuse(key, fmt.Sprintf("the %s design has no use for `%s`", d.Name, key), wayOut(s, owners))
	}
	if s.Missing == study.AdjustGaps && meant.AdjustGaps == nil {
		p.Refuse("missing", fmt.Sprintf("the %s design cannot adjust for missing outcomes", meant.Name),
			"use `missing: drop` to leave those rows out")
	}
	offered := estimatorNames(d)
	for k, name := range s.Estimators {
		if !slices.Contains(offered, name) && !slices.Contains(estimatorNames(meant), name) {
			what := fmt.Sprintf("the %s design has no estimator %q", d.Name, name)
			if study.HasTimes(s) {
				what += " for a time to an event"
			}
			p.Refuse("estimators", what, fault.Suggest(name, offered))
		} else if slices.Index(s.Estimators, name) < k {
			p.Refuse("estimators", fmt.Sprintf("the estimator %q is listed twice", name), "remove one")
		}
	}
	if meant == d {
		p.Add(d.Validate(s))
	}
	return p.Err()
}

// wayOut is the hint for a key of other designs. It offers one of them only if that takes all of the study's keys.
func wayOut(s spec.Spec, owners []*study.Design) string {
	for _, d := range owners {
		foreign := func(key string) bool { return len(Taking(key)) > 0 && !d.Takes(key) }
		if !slices.ContainsFunc(studyfile.Keys(s), foreign) {
			return fmt.Sprintf("remove it, or set `design: %s`%s", d.Name, d.Caveat)
		}
	}
	return fmt.Sprintf("remove it; it belongs to the %s design", owners[0].Name)
}

func estimatorNames(d *study.Design) []string {
	return num.Map(len(d.Estimators), func(k int) string { return d.Estimators[k].Name })
}

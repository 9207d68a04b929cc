package arms

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
)

// AdjustGaps is the [study.Design.AdjustGaps] of a design that runs by [Run].
func AdjustGaps(s study.Study) (study.Study, error) {
	gappy := gappyOutcomes(s)
	if len(gappy) == 0 {
		return s, nil
	}
	if err := refuseAdjusting(s); err != nil {
		return s, err
	}
	var p study.Problems
	for _, y := range gappy {
		p.Add(refuseUnseenArms(s, y))
	}
	if !slices.Contains(s.Roles, study.CensoringRole) {
		s.Roles = append(slices.Clip(s.Roles), study.CensoringRole)
	}
	return s, p.Err()
}

func gappyOutcomes(s study.Study) []*table.Column {
	return slices.DeleteFunc(s.OutcomeColumns(), func(y *table.Column) bool { return y.Missing() == 0 })
}

func refuseAdjusting(s study.Study) error {
	const orDrop = ", or use `missing: drop`"
	var p study.Problems
	_, averages := populations[estimators.Estimand(s.Spec.Estimand)]
	switch {
	case s.Treatment.Arms == nil:
		p.Refuse("missing", fmt.Sprintf("`missing: adjust` compares arms, and %q is a dose", s.Spec.Treatment),
			"band it with `derive`"+orDrop)
	case len(s.Absorbed) > 0:
		what := fmt.Sprintf("the levels of %s are too small or many to tell who is lost in each", s.AbsorbedNames())
		p.Refuse("missing", what, "replace that covariate by broader groups"+orDrop)
	case !averages:
		p.Refuse("missing", "`missing: adjust` cannot estimate the "+s.Spec.Estimand,
			"choose ate, att, atc or ato"+orDrop)
	default:
		for _, name := range s.Spec.Estimators {
			if e, _ := s.Design.Estimator(name); !e.Gaps {
				p.Refuse("estimators", fmt.Sprintf("`%s` cannot adjust for missing outcomes", name),
					"use `aiptw`"+orDrop)
			}
		}
	}
	return p.Err()
}

func refuseUnseenArms(s study.Study, y *table.Column) error {
	seen := make([]int, len(s.Treatment.Arms))
	for _, i := range study.Observed(y) {
		seen[int(s.Treatment.Column.Values()[i])]++
	}
	if arm := slices.IndexFunc(seen, func(rows int) bool { return rows < 2 }); arm >= 0 {
		return fault.New("%s has %q in %s, and an arm needs at least 2 for a variance",
			s.StrataNames[arm], y.Name(), num.Counted(seen[arm], "row")).In("outcome").
			Try("check the column and any `where`, or leave that arm out")
	}
	return nil
}

// An observation is each unit's chance of having one outcome, under each arm. The zero value is for one without gaps.
type observation struct {
	chance, raw [][]float64 // after the clip, and before
	modelled    []int       // the arms of the fit's vectors; the others lose nothing
	fit         nuisance.Prediction
}

// fitObservation fits the chance of being observed, for each outcome column with gaps.
func fitObservation(ctx context.Context, f study.Fitter, a *study.Analysis) (map[*table.Column]observation, error) {
	s, gappy := a.Study, gappyOutcomes(a.Study)
	if len(gappy) == 0 {
		return nil, nil
	}
	requests, modelled := make([]study.Request, len(gappy)), make([][]int, len(gappy))
	for k, y := range gappy {
		requests[k], modelled[k] = observationModel(s, y)
	}
	fitted, err := a.Fit(ctx, f, requests...)
	if err != nil {
		return nil, err
	}
	all := map[*table.Column]observation{}
	for k, y := range gappy {
		o := observation{modelled: modelled[k], fit: fitted[k]}
		o.raw = slices.Repeat([][]float64{num.Filled(s.Len(), 1)}, len(s.Treatment.Arms))
		for place, arm := range o.modelled {
			o.raw[arm] = o.fit.Values[place]
		}
		o.chance = num.Map(len(o.raw), func(arm int) []float64 {
			return clamped(o.raw[arm], *s.Spec.Propensity.Clip, 1)
		})
		if err := o.refuseVanishing(s, y); err != nil {
			return nil, err
		}
		o.tell(a, y)
		all[y] = o
	}
	return all, nil
}

// observationModel asks whether y is observed, under each of the arms that it returns: those that lose a row.
func observationModel(s study.Study, y *table.Column) (_ study.Request, modelled []int) {
	values, arms := y.Values(), s.Treatment.Column.Values()
	seen := num.Map(len(values), func(i int) float64 { return num.Indicator(!math.IsNaN(values[i])) })
	loses := slices.Repeat([]bool{s.Supplied(study.CensoringRole)}, len(s.Treatment.Arms))
	for i, arm := range arms {
		loses[int(arm)] = loses[int(arm)] || seen[i] == 0
	}
	place := make([]float64, len(loses))
	for arm := range loses {
		if loses[arm] {
			place[arm], modelled = float64(len(modelled)), append(modelled, arm)
		}
	}
	r := s.Model(study.CensoringRole, table.Numbers(y.Name()+" observed", seen))
	if len(modelled) < len(loses) {
		r.Train = num.Where(len(arms), func(i int) bool { return loses[int(arms[i])] })
	}
	if len(modelled) > 1 {
		places := num.Map(len(arms), func(i int) float64 { return place[int(arms[i])] })
		r.Arm, r.Arms = table.Numbers(s.Treatment.Column.Name(), places), len(modelled)
	}
	return r, modelled
}

func (o observation) refuseVanishing(s study.Study, y *table.Column) error {
	const vanishing = 1e-8
	hopeless := num.Where(s.Len(), func(i int) bool {
		return slices.ContainsFunc(o.chance, func(chance []float64) bool { return chance[i] < vanishing })
	})
	if len(hopeless) == 0 {
		return nil
	}
	return fault.New("in %s, first in row %d, the covariates leave no chance of observing %q, "+
		"so a weight would be infinite", num.Counted(len(hopeless), "row"), s.Position(int(hopeless[0]))+1, y.Name()).
		In("propensity").Try("set `propensity: {clip: 0.01}`, or keep to the rows that were followed with `where`")
}

// tell says, in the notes and the methods paragraph, what became of the rows that lack y.
func (o observation) tell(a *study.Analysis, y *table.Column) {
	s := a.Study
	kept := fmt.Sprintf("We kept the %s without %s", num.Counted(y.Missing(), "row"), y.Name())
	fate := "and observed rows like them stand in for them"
	switch {
	case s.Reads(study.Weighting):
		kept += ", and weighted each of the others by the inverse of its chance of being observed, " +
			"given its arm and any covariates (Robins, Rotnitzky and Zhao, 1994)."
	case s.Reads(study.OutcomeModel):
		kept += ", and predicted their outcomes from the others."
	default:
		fate = "but the unadjusted difference uses only the others"
		kept += ", " + fate + "."
	}
	a.Steps.Say("%s", kept)
	a.Note("%s lacked %s and stayed in the study, %s.", num.Counted(y.Missing(), "row"), y.Name(), fate)
	arms, values := s.Treatment.Column.Values(), y.Values()
	raised := num.Where(s.Len(), func(i int) bool {
		return !math.IsNaN(values[i]) && o.chance[int(arms[i])][i] != o.raw[int(arms[i])][i]
	})
	if len(raised) == 0 {
		return
	}
	clip := num.Format(*s.Spec.Propensity.Clip)
	a.Note("The chance of observing %s was raised to %s in %s.", y.Name(), clip, num.Counted(len(raised), "row"))
	if s.Reads(study.Clipping) {
		a.Steps.Say("Chances of being observed below %s were raised to it.", clip)
	}
}

// against returns the chances for comparing an arm with the control, or nil if the outcome has no gaps.
func (o observation) against(arm int) *study.Seen {
	if o.chance == nil {
		return nil
	}
	return &study.Seen{Chance: [2][]float64{o.chance[0], o.chance[arm]}, Raw: [2][]float64{o.raw[0], o.raw[arm]}}
}

func (o observation) inOwnArm(t study.Treatment) []float64 {
	arms := t.Column.Values()
	return num.Map(len(arms), func(i int) float64 { return o.chance[int(arms[i])][i] })
}

// correction returns the [Comparison.CorrectSeen] of an arm against the control.
func (o observation) correction(treated int) func(dSeen0, dSeen1 []float64) ([]float64, error) {
	if o.fit.Correction == nil {
		return nil
	}
	return func(dSeen0, dSeen1 []float64) ([]float64, error) {
		byArm := map[int][]float64{0: dSeen0, treated: dSeen1}
		return o.fit.Correction(num.Map(len(o.modelled), func(place int) []float64 {
			arm := o.modelled[place]
			for i := range byArm[arm] {
				if o.chance[arm][i] != o.raw[arm][i] { // A clipped chance no longer moves with its model.
					byArm[arm][i] = 0
				}
			}
			return byArm[arm]
		}))
	}
}

// observedArms returns the arms with -1, as for a third arm, wherever y is missing.
func observedArms(arms, y []float64) []float64 {
	return num.Map(len(arms), func(i int) float64 {
		if math.IsNaN(y[i]) {
			return -1
		}
		return arms[i]
	})
}

// observedOnly returns the sample without the units that lack the outcome.
func observedOnly(s estimators.Sample) estimators.Sample {
	if !slices.ContainsFunc(s.Y, math.IsNaN) {
		return s
	}
	units := slices.Clone(s.Units)
	if units == nil {
		units = num.Every(len(s.Y))
	}
	s.Units = slices.DeleteFunc(units, func(i int32) bool { return math.IsNaN(s.Y[i]) })
	return s
}

package longitudinal

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// chances are one period's predictions, before any clip, for the units present.
type chances struct {
	treated []float64
	stays   [2][]float64 // under each arm; nil where it loses no unit
}

// of returns unit i's chance of getting an arm, and then of staying in it.
func (c chances) of(arm, i int) (treatment, staying float64) {
	return [2]float64{1 - c.treated[i], c.treated[i]}[arm], num.Weight(c.stays[arm], i)
}

// model asks for y given period t's history, learned among the units marked 1, for all those present.
func model(s study.Study, role study.Role, y *table.Column, t int, among []float64) study.Request {
	r, present := s.Model(role, y), courseOf(s).periods[t].present
	r.X = history(s, t)
	r.Train = num.Where(s.Len(), func(i int) bool { return among[i] == 1 })
	r.On = num.Where(s.Len(), func(i int) bool { return present[i] == 1 })
	return r
}

// inArm returns those of the units that have an arm in period p.
func (p period) inArm(units []int32, arm int) []int32 {
	return slices.DeleteFunc(slices.Clone(units), func(i int32) bool { return int(p.treatment.Values()[i]) != arm })
}

// fitChances fits every period's models of treatment and of staying.
func fitChances(ctx context.Context, f study.Fitter, a *study.Analysis) ([]chances, error) {
	s, c := a.Study, courseOf(a.Study)
	all := make([]chances, len(c.periods))
	var treatments, stayings []study.Request
	var ofTreatments, ofStayings []*[]float64 // where each vector of the answers goes
	for t, p := range c.periods {
		r := model(s, study.TreatmentRole, p.treatment, t, p.present)
		all[t].treated = p.treatment.Values() // where all have one arm
		if len(p.inArm(r.Train, 0)) > 0 && len(p.inArm(r.Train, 1)) > 0 {
			treatments, ofTreatments = append(treatments, r), append(ofTreatments, &all[t].treated)
		}
		r = model(s, study.CensoringRole, table.Numbers("staying after "+c.name(t), p.stays), t, p.present)
		losing := slices.DeleteFunc([]int{0, 1}, func(arm int) bool {
			return !slices.ContainsFunc(p.inArm(r.Train, arm), func(i int32) bool { return p.stays[i] == 0 })
		})
		switch len(losing) {
		case 0:
			continue
		case 1:
			r.Train = p.inArm(r.Train, losing[0])
		default:
			r.Arm, r.Arms = p.treatment, 2
		}
		stayings = append(stayings, r)
		for _, arm := range losing {
			ofStayings = append(ofStayings, &all[t].stays[arm])
		}
	}
	fitted, err := a.Fit(ctx, f, slices.Concat(treatments, stayings)...)
	if err != nil {
		return nil, err
	}
	calibrated, err := arms.Calibrate(ctx, f, a, treatments, fitted[:len(treatments)])
	places := slices.Concat(ofTreatments, ofStayings)
	for _, p := range slices.Concat(calibrated, fitted[len(treatments):]) {
		for _, values := range p.Values {
			*places[0], places = values, places[1:]
		}
	}
	return all, err
}

// misses returns each unit's treatments and stays, less their chances, summed over its periods.
func misses(s study.Study, all []chances) []study.Miss {
	treated, stayed := make([]float64, s.Len()), make([]float64, s.Len())
	for t, p := range courseOf(s).periods {
		for i, arm := range p.treatment.Values() {
			if p.present[i] == 1 {
				_, staying := all[t].of(int(arm), i)
				treated[i], stayed[i] = treated[i]+arm-all[t].treated[i], stayed[i]+p.stays[i]-staying
			}
		}
	}
	return []study.Miss{{Name: s.Spec.Treatment, Values: treated}, {Name: "staying", Values: stayed}}
}

// A following is how a regime's followers are weighted to stand for everyone.
type following struct {
	regime
	// ratios holds ρ by period and unit: the inverse chance of keeping to the regime and staying, or 0 if it did not.
	ratios [][]float64
	weight []float64 // their product
	first  []float64 // each unit's chance of treatment in the first period
	steps  []step
}

// A step sums up one period of a regime.
type step struct {
	effective float64 // the equally weighted units that its followers are worth
	// These are shares of everyone, had they kept to the regime so far: those with next
	// to no chance of going on with it, and those whose chance is under the clip.
	barred, clipped float64
}

// slight is a chance that is next to none.
const slight = 0.01

// follow weighs a regime's followers.
func follow(s study.Study, r regime, all []chances) (following, error) {
	const vanishing = 1e-8
	c, clip, w := courseOf(s), *s.Spec.Propensity.Clip, s.Weights.Values()
	f := following{regime: r, weight: num.Filled(s.Len(), 1), first: all[0].treated}
	for t, p := range c.periods {
		ratio := make([]float64, s.Len())
		standing := num.Map(s.Len(), func(i int) float64 { return f.weight[i] * num.Weight(w, i) })
		total := num.Sum(standing)
		var now step
		for i, arm := range r.treats[t] {
			if p.present[i] == 0 {
				continue
			}
			treatment, staying := all[t].of(int(arm), i)
			share := standing[i] / total
			now.barred += share * num.Indicator(min(treatment, staying) < slight)
			now.clipped += share * num.Indicator(min(treatment, staying) < clip)
			if p.treatment.Values()[i] == arm && p.stays[i] == 1 {
				ratio[i] = 1 / (clipped(treatment, s.Spec.Propensity) * max(staying, clip))
			}
			if ratio[i]*vanishing > 1 {
				return f, fault.New("the models leave the unit %q no chance of what it did in %s, so a weight would "+
					"be infinite", s.Table.Column(s.Spec.Unit).Text(i), c.name(t)).In("propensity").
					Try("set `propensity: {clip: 0.01}`")
			}
		}
		f.weight = num.Map(s.Len(), func(i int) float64 { return f.weight[i] * ratio[i] })
		after := num.Mean(f.weight, w)
		if !(after > 0) {
			return f, fault.New("no unit follows the regime %q past %s", r.Name, c.name(t)).In("regimes")
		}
		if *s.Spec.Propensity.Normalize {
			for i := range ratio {
				ratio[i], f.weight[i] = ratio[i]/after, f.weight[i]/after
			}
		}
		now.effective = num.Effective(num.Map(s.Len(), func(i int) float64 { return standing[i] * ratio[i] }))
		f.ratios, f.steps = append(f.ratios, ratio), append(f.steps, now)
	}
	return f, nil
}

// clipped bounds the chance of the arm that a unit had. Only a stated clip also lowers one that is near 1.
func clipped(chance float64, p spec.Propensity) float64 {
	if p.ClipSides == study.NeededSides {
		return max(chance, *p.Clip)
	}
	return num.Clamp(chance, *p.Clip, 1-*p.Clip)
}

// noteClipping counts the rows in which the clip moved a chance.
func noteClipping(a *study.Analysis, all []chances) {
	s, moved := a.Study, 0
	o := s.Spec.Propensity
	for t, p := range courseOf(s).periods {
		for i, arm := range p.treatment.Values() {
			treatment, staying := all[t].of(int(arm), i)
			if p.stays[i] == 1 && (clipped(treatment, o) != treatment || staying < *o.Clip) {
				moved++
			}
		}
	}
	if moved == 0 {
		return
	}
	a.Note("The clip of %s moved the chance of the row's own treatment, or of staying, in %s of %s.",
		num.Format(*o.Clip), num.Count(moved), num.Counted(s.Rows().Len(), "row"))
	if s.Reads(study.Clipping) {
		a.Steps.Say("Each period's chances were clipped at %s.", num.Format(*o.Clip))
	}
}

package synthetic

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/long"
	"github.com/causal/causal/pipeline/result"
)

// evidence is each outcome's estimations, the primary first, and each effect's textbook variance.
type evidence struct {
	outcomes [][]estimation
	textbook []float64
}

func evidenceOf(a study.Analysis) evidence { return a.Evidence.(evidence) }

func run(ctx context.Context, _ study.Fitter, s study.Study) (study.Analysis, error) {
	a, l := study.Analysis{Study: s}, layoutOf(s)
	if err := checkCohorts(l); err != nil { // A check may have left units out.
		return a, err
	}
	p, found := planOf(l), evidence{outcomes: make([][]estimation, len(s.Outcomes))}
	for k, o := range s.Outcomes {
		y := pathsOf(s, o.Name)
		for j, name := range s.Spec.Estimators {
			e, err := estimate(ctx, s, y, name, p, j == 0 && !s.Rerun)
			if err == nil && !(e.infer(overall, s.Spec.Level).StdError > 1e-9*e.sigma[0]) {
				err = errors.New("the controls follow each other exactly, so nothing shows how far chance moves them")
			}
			if err != nil {
				return a, cmp.Or(ctx.Err(), error(study.CannotEstimate(o.Name, err)))
			}
			found.textbook = append(found.textbook, addEffects(&a, o.Name, e)...)
			if j > 0 {
				e.placebos = nil
			}
			found.outcomes[k] = append(found.outcomes[k], e)
		}
	}
	a.Evidence = found
	noteFewControls(&a, p)
	return a, nil
}

// addEffects adds the overall effect, each cohort's and each period's, and returns their textbook variances.
func addEffects(a *study.Analysis, outcome string, e estimation) (textbook []float64) {
	s, l := a.Study, layoutOf(a.Study)
	add := func(cells span, by result.By) {
		effect := study.Group{Size: s.Len()}.Effect(s, outcome, e.estimator, by)
		if by != nil {
			effect.Family, effect.Detail = "", cells.period != every
		}
		shares, _ := cells.shares(e.plan)
		means := num.Map(len(shares), func(k int) float64 { return cells.mean(e.cohorts[k], e.fits[k].path) })
		i := e.infer(cells, s.Spec.Level)
		long.Fill(&effect, i.Interval, i.basis, num.Dot(shares, means))
		a.Add(effect)
		textbook = append(textbook, i.textbook)
	}
	add(overall, nil)
	if s.Rerun {
		return textbook
	}
	for k, c := range e.cohorts {
		if len(e.cohorts) > 1 {
			add(span{k, every}, result.By{"cohort": l.Labels[c.start]})
		}
	}
	for t := e.cohorts[0].start; t < len(l.Periods); t++ {
		add(span{every, t}, result.By{"time": l.Periods[t]})
	}
	return textbook
}

func noteFewControls(a *study.Analysis, p plan) {
	const few = 10
	n, primary := len(p.controls), a.Study.Spec.Estimators[0]
	if n < few {
		a.Thin = fmt.Sprintf("Only %s show how far chance moves a unit.", num.Counted(n, "control"))
		a.ThinAdvice = "The interval allows for so few, but only roughly. Add untreated units."
	}
	if n < p.treated()+2 {
		a.Note("The controls are too few to stand in for all of the treated, so each placebo has fewer units.")
	}
	if count := p.placeboCount(primary); p.treated() == 1 && count < n {
		a.Note("The placebos are %s of the %s, drawn at random.", num.Count(count), num.Counted(n, "control"))
	}
}

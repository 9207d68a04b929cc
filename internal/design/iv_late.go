package design

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/infer"
	"github.com/causal/causal/internal/instrument"
	"github.com/causal/causal/internal/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A lateFit estimates the compliers' effect as the instrument's effect on the
// outcome over its effect on the treatment.
type lateFit struct {
	study    Study
	z        Assignment
	uptake   response
	outcomes []response
	treated  []response // of the outcome times the treatment, which tell the compliers' mean when treated
}

// A response is a column with its predictions under each arm of the instrument.
type response struct {
	y []float64
	q [][]float64
}

func (a *Analysis) fitLATE(ctx context.Context, f Fitter) (ivFit, error) {
	s, n := a.Study, len(a.Study.Outcomes)
	l := lateFit{study: s, z: a.Assignments[0]}
	requests := num.Map(n, func(k int) request { return s.armModel(OutcomeRole, s.Outcomes[k].Y, s.Instruments[0]) })
	responses, err := a.respond(ctx, f, append(requests, s.armModel(TreatmentRole, s.Treatment.Column, s.Instruments[0])))
	if err != nil {
		return nil, err
	}
	l.outcomes, l.uptake = responses[:n], responses[n]
	for arm, suffix := range []string{"_z0", "_z1"} {
		a.keep("expected_treatment"+suffix, l.uptake.q[arm])
		for k, o := range s.Outcomes {
			a.keep(suffixed("q"+suffix, o.Name, n > 1), l.outcomes[k].q[arm])
		}
	}
	if s.reducedForm || s.Supplied(OutcomeRole) {
		return l, nil
	}
	aside := Analysis{Study: a.Quick()} // These fits serve only the arms' means, and stay out of the report.
	l.treated, err = aside.respond(ctx, f, num.Map(n, func(k int) request {
		product := num.Map(s.Len(), func(i int) float64 { return l.uptake.y[i] * l.outcomes[k].y[i] })
		return aside.Study.armModel(OutcomeRole, table.Numbers(s.Outcomes[k].Name+" of the treated", product), s.Instruments[0])
	}))
	return l, err
}

// respond answers requests for both arms. Where the target is constant in an
// arm, as under one-sided compliance, that constant is the arm's model.
func (a *Analysis) respond(ctx context.Context, f Fitter, requests []request) ([]response, error) {
	z := a.Study.Instruments[0].Column.Values()
	arms := num.Map(2, func(arm int) []int32 { return num.Where(len(z), func(i int) bool { return int(z[i]) == arm }) })
	responses := make([]response, len(requests))
	var asked []request
	for k, r := range requests {
		y := r.Y.Values()
		responses[k] = response{y, make([][]float64, 2)}
		for arm, rows := range arms {
			if len(r.Learner.Columns) == 0 && !slices.ContainsFunc(rows, func(i int32) bool { return y[i] != y[rows[0]] }) {
				responses[k].q[arm] = num.Filled(len(y), y[rows[0]])
				r.Arm, r.Arms, r.Train = nil, 0, arms[1-arm]
			}
		}
		if responses[k].open() {
			asked = append(asked, r)
		}
	}
	fitted, err := a.fit(ctx, f, asked...)
	if err != nil {
		return nil, err
	}
	for _, r := range responses {
		if !r.open() {
			continue
		}
		for arm := range r.q {
			if r.q[arm] == nil {
				r.q[arm] = fitted[0].Values[min(arm, len(fitted[0].Values)-1)]
			}
		}
		fitted = fitted[1:]
	}
	return responses, nil
}

// open reports whether an arm still lacks its predictions.
func (r response) open() bool { return r.q[0] == nil || r.q[1] == nil }

// on returns the instrument's effect on a response.
func (l lateFit) on(r response, units []int32) (estimators.Effect, error) {
	return estimators.AIPTW(
		estimators.Sample{Y: r.y, A: l.z.A, W: l.study.Weights.Values(), Units: units},
		estimators.Predictions{Q0: r.q[0], Q1: r.q[1], G: l.z.G},
		estimators.Options{Normalize: *l.study.Spec.Propensity.Normalize},
	)
}

// sure is [lateFit.on] where effect has already shown that it succeeds.
func (l lateFit) sure(r response, units []int32) estimators.Effect {
	effect, _ := l.on(r, units)
	return effect
}

func (l lateFit) effect(e *Effect, k int, units []int32) error {
	reduced, err := l.on(l.outcomes[k], units)
	if e.Estimate = reduced.Estimate; err != nil || l.study.reducedForm {
		return err
	}
	first, err := l.on(l.uptake, units)
	if err != nil {
		return err
	} else if math.Abs(first.Value) < 1e-12 {
		return instrument.ErrUnmoved
	}
	if e.Estimate = reduced.Over(first.Estimate); l.treated != nil {
		e.Treated = new(l.sure(l.treated[k], units).Over(first.Estimate))
		e.Control = new(e.Treated.Minus(e.Estimate))
	}
	return nil
}

func (l lateFit) firstStage(units []int32) (infer.Family, float64) {
	stage := infer.NewFamily([]estimators.Estimate{l.sure(l.uptake, units).Estimate}, l.study.Clusters)
	return stage, stage.Values[0] * stage.Values[0] / stage.Covariance[0]
}

func (l lateFit) moments(k int) instrument.Moments {
	return instrument.NewMoments([]estimators.Estimate{l.sure(l.outcomes[k], nil).Estimate}, []estimators.Estimate{l.sure(l.uptake, nil).Estimate}, l.study.Clusters)
}

// explain says how many the compliers are, and how they differ from everyone.
func (l lateFit) explain(_ context.Context, _ Fitter, a *Analysis) error {
	s, first := l.study, l.sure(l.uptake, nil)
	high, low := first.Treated, first.Control
	if first.Value < 0 {
		high, low = low, high
	}
	shares := &result.Table{Columns: []string{"Kind", "Who they are", "Share", "Low", "High"}}
	for _, kind := range []struct {
		name, who string
		share     estimators.Estimate
	}{
		{"Compliers", "treated or not as the instrument decides", high.Minus(low)},
		{"Always-takers", "treated either way", low},
		{"Never-takers", "untreated either way", estimators.Estimate{Value: 1}.Minus(high)},
	} {
		i := estimators.Infer(kind.share, s.Clusters, s.Spec.Level)
		percent := func(share float64) result.Value { return result.Text(num.Percent(num.Clamp(share, 0, 1))) }
		shares.Rows = append(shares.Rows, []result.Value{result.Text(kind.name), result.Text(kind.who), percent(i.Estimate), percent(i.Low), percent(i.High)})
	}
	text := fmt.Sprintf("The effect is that of the compliers, who are about %s of everyone. It says nothing of the others.", num.Percent(min(math.Abs(first.Value), 1)))
	if low.Value == 0 != (high.Value == 1) {
		text += " Compliance is one-sided: under one level of the instrument, the treatment never varies."
	}
	section := result.Section{ID: "compliers", Title: "Who the compliers are", Blocks: []result.Block{{Text: text}, {Table: shares}}}
	section.Blocks = append(section.Blocks, l.profile(first.Estimate)...)
	a.Sections = append(a.Sections, section)
	return nil
}

// profile compares the compliers' covariates with everyone's. A row's score for
// the first stage has as its mean the chance that such a row complies, so it serves as a weight.
func (l lateFit) profile(first estimators.Estimate) []result.Block {
	const mostShown = 20
	s := l.study
	w, mass := s.Weights.Values(), num.Sum(s.Weights.Values())
	if w == nil {
		mass = float64(s.Len())
	}
	_, influence := first.Influence()
	score := num.Map(s.Len(), func(i int) float64 { return first.Value + influence[i]*mass/num.Weight(w, i) })
	type line struct {
		row   []result.Value
		point result.Point
	}
	var lines []line
	for name, x := range traitsOf(s.X) {
		units := num.Where(len(x), func(i int) bool { return !math.IsNaN(x[i]) })
		everyone, spread := estimators.Mean(x, w, units), math.Sqrt(num.Variance(num.Take(x, units), num.Take(w, units)))
		compliers := estimators.Mean(num.Map(len(x), func(i int) float64 { return x[i] * score[i] }), w, units).Over(estimators.Mean(score, w, units))
		if gap := estimators.Infer(compliers.Minus(everyone), s.Clusters, s.Spec.Level); spread > 0 && num.Finite(gap.StdError) {
			lines = append(lines, line{
				[]result.Value{result.Text(name), result.Num(everyone.Value), result.Num(compliers.Value), result.Num(gap.Estimate), result.Num(gap.Low), result.Num(gap.High)},
				result.Point{Label: name, X: result.Number(gap.Estimate / spread), Low: new(result.Number(gap.Low / spread)), High: new(result.Number(gap.High / spread))},
			})
		}
	}
	if len(lines) == 0 {
		return nil
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(math.Abs(float64(b.point.X)), math.Abs(float64(a.point.X))) })
	shown := min(len(lines), mostShown)
	return []result.Block{
		{Figure: &result.Figure{
			Name: "compliers", Title: "How the compliers differ from everyone", Layout: result.Rows,
			Caption: "Right of the line, compliers have more of the covariate than everyone. The largest differences come first.",
			X:       result.Axis{Label: "Difference, in standard deviations", Guides: []result.Number{0}},
			Series:  []result.Series{{Mark: result.Dots, Points: num.Map(shown, func(k int) result.Point { return lines[k].point })}},
		}},
		{Table: &result.Table{
			Columns: []string{"Covariate", "Everyone", "Compliers", "Difference", "Low", "High"},
			Rows:    num.Map(shown, func(k int) []result.Value { return lines[k].row }),
		}},
	}
}

// traitsOf yields each number as it is, and each level of a category with few levels as a 0/1 column.
func traitsOf(columns []*table.Column) iter.Seq2[string, []float64] {
	return func(yield func(string, []float64) bool) {
		for _, c := range columns {
			if c.Kind() != table.Category && !yield(c.Name(), c.Values()) {
				return
			}
			for level, name := range c.Levels() {
				if len(c.Levels()) <= maxArms && !yield(c.Name()+" = "+name, num.Map(c.Len(), func(i int) float64 { return num.Indicator(c.Values()[i] == float64(level)) })) {
					return
				}
			}
		}
	}
}

package learn

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/pipeline/result"
)

func (r *Result) checkTraining() {
	var diverged []string
	for _, c := range r.Candidates {
		if c.Diverged {
			diverged = append(diverged, c.Method)
		}
	}
	message, advice := "No method's values ran beyond what the rewards could add up to.", ""
	if diverged != nil {
		message = fmt.Sprintf("Training diverged for %s, which could therefore not be chosen.", num.Listed(diverged))
		advice = "A lower --discount, or a higher --min-share, makes training more stable."
	}
	r.Check("training", float64(len(diverged)), 0, message, advice)
}

// checkEvaluation says whether fitted Q evaluation settled, and whether its first correction agrees with it.
func (r *Result) checkEvaluation(e evaluation) {
	const apart = 2 // standard errors
	if e.diverged {
		r.Check("evaluation", math.NaN(), apart, "Fitted Q evaluation diverged, so there is no estimate of the value.",
			"Lower --discount, or raise --min-share to keep the policy nearer the log.")
		r.Checks[len(r.Checks)-1].Status = result.Fail
		return
	}
	a, b := e.valuations[0].Gain, e.valuations[1].Gain
	distance := math.Abs(float64(a.Estimate-b.Estimate)) / max(1e-300, float64(a.StdError), float64(b.StdError))
	message, advice := fmt.Sprintf(
		"The gains by visitation ratios and by fitted Q evaluation are %s standard errors apart.",
		num.Format(distance)), ""
	switch {
	case e.damped:
		message = "Fitted Q evaluation ran away until it was held near a network's values, " +
			"and the intervals are wider for it."
		advice = "The policy goes where the log has little to say. Raise --min-share, or log more of what it does."
	case distance > apart:
		advice = "At least one of them fits poorly. Trust the gain only as far as both support it."
	}
	r.Check("evaluation", distance, apart, message, advice)
}

// checkSupport says how much of its time the policy would spend on choices that
// the held-out rows hardly speak for. It returns false if that is too much for a verdict.
func (r *Result) checkSupport(p *problem, e evaluation) bool {
	const warnAt, tooMuch, fewestEffective = 0.05, 0.25, 30
	share, advice := num.Mean(e.thin, e.visits), ""
	message := fmt.Sprintf("The policy would make %s of its choices where the held-out log has no step like them.",
		num.Percent(share))
	if share > 0.001 {
		where := r.showSupport(p, e)
		if share > warnAt {
			message += fmt.Sprintf(" They are commonest where %s.", where)
			advice = "Its value there is a guess, for which the intervals are widened. " +
				"Log more of those states, with more variety in the action."
		}
	}
	r.Check("support", share, warnAt, message, advice)

	effective := float64(e.valuations[0].Effective)
	advice = ""
	if effective < fewestEffective {
		advice = "So few carry the weight that the interval itself is unsure. Log more, or raise --min-share."
	}
	r.Check("effective_sample", effective, fewestEffective,
		fmt.Sprintf("The visitation ratios leave an effective sample of %s of the %s.",
			num.Format(effective), num.Counted(len(p.rowsOf(p.valuing)), "held-out transition")), advice)
	return share <= tooMuch && effective >= decide.FewestEffective
}

// A region is the states with some values of one column.
type region struct {
	name         string
	visits, thin float64
}

// showSupport lists the parts of the state in which thin choices gather, and returns the first.
func (r *Result) showSupport(p *problem, e evaluation) string {
	const shown = 5
	var regions []region
	for _, c := range decide.Take(p.columns, e.states) {
		for _, g := range groups(c, 6) {
			visits := num.Take(e.visits, g.rows)
			regions = append(regions, region{g.name, num.Sum(visits), num.Dot(visits, num.Take(e.thin, g.rows))})
		}
	}
	weight := func(g region) float64 { return g.thin * g.thin / max(g.visits, 1e-12) }
	slices.SortStableFunc(regions, func(a, b region) int { return cmp.Compare(weight(b), weight(a)) })
	t := result.Table{
		Caption: "Where the policy's choices have no like step in the held-out log. Visits are discounted.",
		Columns: []string{"States", "Share of the policy's visits", "Of those, unsupported"},
	}
	for _, g := range regions[:min(shown, len(regions))] {
		if g.thin > 0 {
			t.Rows = append(t.Rows,
				[]result.Value{result.Text(g.name), decide.Percent(g.visits), decide.Percent(g.thin / g.visits)})
		}
	}
	r.Show("support", "Where the policy leaves the log", result.Block{Table: &t})
	return regions[0].name
}

// checkExploration warns of a log in which the state all but fixes the action.
func (r *Result) checkExploration(p *problem) {
	const most = 0.5
	if p.Reward == nil {
		return
	}
	width := 1
	if p.Actions.Continuous() {
		width = 4 // points of the grid, which is about as fine as the model of the log can see
	}
	forced, advice := num.MeanOf(len(p.Next), nil, func(i int) float64 {
		shares := p.Shares.Row(i)
		tried := num.Where(len(shares), func(a int) bool { return shares[a] >= p.Floor(shares) })
		return num.Indicator(len(tried) <= width)
	}), ""
	if forced > most {
		advice = "The policy can only repeat the log there. " +
			"Log some random actions, so that there is something to learn."
	}
	r.Check("exploration", forced, most,
		fmt.Sprintf("In %s of the logged states the log tried no other action often enough for it to be considered.",
			num.Percent(forced)), advice)
}

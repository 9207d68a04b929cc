package check

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// influence asks whether a few rows or clusters carry a headline estimate. Its value is how far
// the estimate moves without them, in the standard errors that it then has.
//
// It looks in two ways. Each unit's influence shows a heavy weight or a large miss. It cannot show a
// value so wild that the fit bends to it, so the study is also run again without any such rows.
func influence(_ context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	const introduction = "An estimate is an average over the data, and should not rest on a few rows of it. " +
		"The shifts in the table hold the fitted models fixed, so they are approximate."
	section := result.Section{ID: "influence", Title: "Influence", Blocks: []result.Block{paragraph(introduction)}}
	f := study.Skipped("The primary estimator gives no influence for each row, and no value is far from all others.")
	for k, e := range in.Estimates {
		if !interpret.IsHeadline(e) {
			continue
		}
		if p, ok := pullsOn(in, k); ok {
			f = graver(f, p.judge(l))
			if len(section.Blocks) <= 2*mostFigures {
				section.Blocks = append(section.Blocks, paragraph("%s", p.fragility()), p.table())
			}
		}
	}
	refitted := judgeWildValues(in, l)
	if refitted.Advice != "" {
		section.Blocks = slices.Insert(section.Blocks, 1, paragraph("%s", refitted.Message))
	}
	// A wild value is the cause of whatever else was found.
	if refitted.Advice != "" && (f.Status != result.Fail || refitted.Status == result.Fail) {
		f = refitted
	}

	if len(section.Blocks) > 1 {
		f.Sections = []result.Section{section}
	}
	return f, nil
}

var gravity = []result.Status{result.Skipped, result.Pass, result.Warn, result.Fail}

// graver returns the verdict with the graver status or, of two alike, the larger value.
func graver(a, b study.Verdict) study.Verdict {
	by := slices.Index(gravity, b.Status) - slices.Index(gravity, a.Status)
	if by > 0 || by == 0 && b.Value > a.Value {
		return b
	}
	return a
}

// pulls holds what each independent unit, which is a cluster if there are any, adds to one estimate.
type pulls struct {
	in       study.Case
	estimate result.Estimate
	arms     *study.Assignment // nil unless the estimate is one comparison of two arms

	shift  []float64 // the estimate, less what it would be without the unit
	plain  []float64 // the same, if no weight were above its arm's mean
	weight []float64 // the unit's heaviest, over its arm's mean; nil is 1
	first  []int32   // its first place in the study, or -1 if the estimate does not draw on it; nil is its own
	count  int
}

func pullsOn(in study.Case, k int) (p pulls, ok bool) {
	s := in.Study
	units, infl := in.Effects[k].Influence()
	p = pulls{in: in, estimate: in.Estimates[k]}
	for j, g := range in.Assignments {
		if g.By.String() == interpret.Keys(p.estimate).String() {
			p.arms = &in.Assignments[j]
		}
	}
	weights := in.Effects[k].Weights
	if weights == nil {
		weights = p.relativeWeights()
	}
	if s.Clusters == nil && units == nil && len(infl) == s.Len() { // Each row is a unit, and needs no copy.
		p.shift, p.weight, p.count = infl, weights, len(infl)
		p.plain = num.Map(len(infl), func(i int) float64 { return infl[i] / max(1, num.Weight(weights, i)) })
	} else {
		p.gather(units, infl, weights)
	}
	spread := num.Dot(p.shift, p.shift)
	return p, p.count > 2 && spread > 0 && num.Finite(spread+float64(p.estimate.Estimate))
}

// gather totals the rows' influence by independent unit.
func (p *pulls) gather(units []int32, infl, weights []float64) {
	s, size := p.in.Study, p.in.Study.Len()
	if s.Clusters != nil {
		size = int(slices.Max(s.Clusters)) + 1
	}
	p.shift, p.plain, p.weight = make([]float64, size), make([]float64, size), make([]float64, size)
	p.first = slices.Repeat([]int32{-1}, size)
	for j, v := range infl {
		i := int32(j)
		if units != nil {
			i = units[j]
		}
		u := i
		if s.Clusters != nil {
			u = s.Clusters[i]
		}
		if p.first[u] < 0 {
			p.first[u] = i
			p.count++
		}
		w := num.Weight(weights, i)
		p.shift[u] += v
		p.plain[u] += v / max(1, w)
		p.weight[u] = max(p.weight[u], w)
	}
}

// relativeWeights returns each unit's weight over the mean in its arm, or nil if all are equal.
func (p pulls) relativeWeights() []float64 {
	sampling := p.in.Study.Weights.Values()
	if p.arms == nil {
		return sampling
	}
	weights := p.arms.Weights(sampling)
	gappy := false
	for _, o := range withGaps(p.in) {
		if o.Name == p.estimate.Outcome && o.Assignment.By.String() == p.arms.By.String() {
			weights, gappy = o.Weights(sampling), true
		}
	}
	var sums, counts [2]float64
	for i, arm := range p.arms.A {
		if arm >= 0 && (!gappy || weights[i] > 0) {
			sums[int(arm)] += weights[i]
			counts[int(arm)]++
		}
	}
	for i, arm := range p.arms.A {
		if arm >= 0 {
			weights[i] = orZero(weights[i] * counts[int(arm)] / sums[int(arm)])
		}
	}
	return weights
}

// beyondRest is the size of some shifts together, in the standard error that the others leave.
func beyondRest(shifts []float64, some []ranked) float64 {
	var own, rest float64
	for u, v := range shifts {
		if slices.ContainsFunc(some, func(r ranked) bool { return r.at == u }) {
			own += v
		} else {
			rest += v * v
		}
	}
	return math.Sqrt(own * own / max(rest, own*own*1e-12))
}

// judge blames a unit that stands apart from all others, or one that its weight makes large.
// One that is merely the end of a long tail, as in spending, is what the standard error already allows for.
func (p pulls) judge(l study.Limits) study.Verdict {
	const few, byChance = 3, 2.5
	advice := "Check the data there. If it is right, say that the result rests on it, " +
		"and compare a run that leaves it out with `where`."
	top, _ := apart(p.shift, few, 0)
	if top == nil || p.thin() {
		top = largest(p.shift, 1, reach{})
		chance := byChance * beyondRest(p.plain, largest(p.plain, 1, reach{}))
		l = l.AtLeast(chance, 2*chance)
	}
	total := 0.0
	for _, r := range top {
		total += p.shift[r.at]
	}
	var cause string
	if w := num.Weight(p.weight, top[0].at); w >= 2 {
		cause = fmt.Sprintf(" The weight there is %.0f times the average.", w)
		advice = "Check the data there. A heavy weight marks a row with few like it in its arm, " +
			"or a large sampling weight: see overlap, and narrow the study with `where` to rows that both arms have."
	}
	e, u := p.estimate, unitOf(p.in, p.estimate.Outcome)
	names := someOf(len(top), func(j int) string { return p.name(top[j].at) })
	without := e.Estimate - result.Number(total)
	message := fmt.Sprintf("Without %s, the effect on %s would be about %s%s.%s",
		names, qualified(e.Outcome, e.By), u.amount(without), u.andNot(without, e.Estimate), cause)
	f := l.Judge(beyondRest(p.shift, top), message, advice)
	if f.Status == result.Pass {
		f.Message = fmt.Sprintf("No %s has more influence than data like this leads one to expect. %s",
			p.in.Study.IndependentNoun(), message)
	}
	f.Message += " " + p.fragility()
	return f
}

// thin reports whether a few units must stand apart, there being few in an arm or few with an event.
// The interval and the clusters check answer for that.
func (p pulls) thin() bool {
	const enough = 20
	s := p.in.Study
	// Each arm, or cohort, is counted only as far as enough.
	members := map[int32]map[int32]bool{}
	var full []bool
	if s.Strata != nil {
		full = make([]bool, slices.Max(s.Strata)+1)
	}
	for i, stratum := range s.Strata {
		if full[stratum] {
			continue
		}
		if members[stratum] == nil {
			members[stratum] = map[int32]bool{}
		}
		members[stratum][independentOf(s, i)] = true
		full[stratum] = len(members[stratum]) == enough
	}
	for stratum := range members {
		if !full[stratum] {
			return true
		}
	}
	return p.count < enough || slices.ContainsFunc(s.Outcomes, func(o study.Outcome) bool {
		y := o.Y.Values()
		usual := roughMedian(y)
		unusual := num.Where(len(y), func(i int) bool { return y[i] != usual && !math.IsNaN(y[i]) })
		return o.Name == p.estimate.Outcome && y != nil && s.CountIndependent(unusual) < enough
	})
}

// independentOf returns a unit's cluster, or its own number if there are none.
func independentOf(s study.Study, i int) int32 {
	if s.Clusters == nil {
		return int32(i)
	}
	return s.Clusters[i]
}

// name says which unit u is. A row is given by its place and not its ID, since a report is handed round.
func (p pulls) name(u int) string {
	s, i := p.in.Study, u
	if p.first != nil {
		i = int(p.first[u])
	}
	if c := cmp.Or(s.ClusterColumn(), s.Table.Column(s.Design.UseWith(s.Spec, study.NamesUnit).Column)); c != nil {
		return fmt.Sprintf("%s = %s (from row %d)", c.Name(), c.Text(i), s.Position(i)+1)
	}
	return fmt.Sprint("row ", s.Position(i)+1)
}

// fragility says how few units would have to go to change the estimate's sign, or whether its interval holds zero.
// It takes the most influential first, as do Broderick, Giordano and Meager (2020).
func (p pulls) fragility() string {
	e, most := p.estimate, max(1, min(p.count/10, 1000))
	size, sign := math.Abs(float64(e.Estimate)), math.Copysign(1, float64(e.Estimate))
	margin := sign * float64(e.Estimate-e.CILow) // from the estimate to the end that is nearer zero
	if sign < 0 {
		margin = float64(e.CIHigh - e.Estimate)
	}
	variance := num.Dot(p.shift, p.shift)
	fewest := func(direction float64, changed func(size, margin float64) bool) string {
		left, spread := size, variance
		for k, r := range largest(p.shift, most, reach{side: direction * sign}) {
			left, spread = left-direction*r.size, max(0, spread-r.size*r.size)
			if changed(left, margin*math.Sqrt(spread/variance)) {
				return "about " + num.Count(k+1)
			}
		}
		return "over " + num.Count(most)
	}
	text := fmt.Sprintf("Of the %s, %s would have to go to change the sign of the effect on %s",
		num.Counted(p.count, p.in.Study.IndependentNoun()),
		fewest(1, func(size, _ float64) bool { return size < 0 }), qualified(e.Outcome, e.By))
	switch {
	case size > margin:
		text += ", and " + fewest(1, func(size, margin float64) bool { return size <= margin }) +
			" for its interval to hold zero"
	case size <= margin:
		text += ", and " + fewest(-1, func(size, margin float64) bool { return size > margin }) +
			" for its interval to exclude zero"
	}
	return text + "."
}

func (p pulls) table() result.Block {
	const shown = 5
	e, top := p.estimate, largest(p.shift, shown, reach{})
	variance := num.Dot(p.shift, p.shift)
	columns := []string{"In the data", "Weight, over the average", "Share of the variance", "Shift if left out"}
	return tableBlock(fmt.Sprintf("What moves the effect on %s most.", qualified(e.Outcome, e.By)),
		columns, num.Map(len(top), func(j int) []result.Value {
			u := top[j].at
			return []result.Value{
				result.Text(p.name(u)), result.Text(fmt.Sprintf("%.1f", num.Weight(p.weight, u))),
				result.Text(percent(p.shift[u] * p.shift[u] / variance)),
				unitOf(p.in, e.Outcome).cell(result.Number(-p.shift[u])),
			}
		}))
}

// someOf lists the first few of n things, and counts the rest.
func someOf(n int, name func(j int) string) string {
	const shown = 3
	names := num.Map(min(n, shown), name)
	if n > shown {
		names = append(names, num.Count(n-shown)+" more")
	}
	return num.Listed(names)
}

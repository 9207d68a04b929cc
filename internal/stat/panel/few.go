package panel

import (
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
)

const (
	// Few is the number of series below which a group has its variance corrected.
	Few = 20
	// Ample is the degrees of freedom from which t is taken as normal.
	Ample = 50
)

// The bases of a corrected variance.
const (
	// Placebo is the spread of the same comparison among the donors, scaled to the small group's own noise.
	Placebo estimators.Basis = "placebo"
	// SmallGroup is each small group's own spread, corrected for its size, with Satterthwaite's degrees of freedom.
	SmallGroup estimators.Basis = "small_group"
)

// A Share is the weight of the Cell-th cell in an effect.
type Share struct {
	Cell   int
	Weight float64
}

// A Variance is an effect's, with its degrees of freedom. Basis is empty if it is the textbook's.
type Variance struct {
	Value, DF float64
	Basis     estimators.Basis
}

// A spread is what one group's series show of their own noise in an effect.
type spread struct {
	group            int
	count, effective float64
	shared           bool    // all its clusters hold other cohorts too
	raw              float64 // its part of the textbook variance
	between          float64 // the part of raw that is due to the cohort's estimated size
	own, df          float64 // the rest, corrected for its bias
	steps            float64 // the mean degrees of freedom of its scales
}

func (n *Noise) spreadOf(members []int32) spread {
	p := spread{group: n.series[members[0]].group, count: float64(len(members)), shared: true}
	p.effective = n.effective(members)
	var mass, total, variance, fourth, within, expected float64
	for _, at := range members {
		mass, total = mass+n.series[at].mass, total+n.series[at].total
	}
	for _, at := range members {
		s := &n.series[at]
		share := s.mass / mass
		part, residual := share*share*s.scale, s.total-share*total
		variance, fourth, expected = variance+part, fourth+part*part, expected+part*(1-2*share)
		p.raw, within = p.raw+s.total*s.total, within+residual*residual
		p.steps, p.shared = p.steps+s.df/p.count, p.shared && s.shared
	}
	p.between = total * total / p.effective
	p.own = within * variance / (expected + variance/p.effective)
	p.df = max(1, variance*variance/fourth-1)
	return p
}

// lone reports whether one series is all of the group, or nearly all of its weight.
func (p spread) lone() bool { return p.effective < 1.3 }

// few reports whether the group's part of the variance needs correcting. Where clusters hold controls too,
// their shocks cancel in the textbook variance, and so that stands.
func (p spread) few() bool {
	const fewByWeight = 15
	return p.lone() || (p.count < Few || p.effective < fewByWeight) && !p.shared
}

// borrows reports whether the group's own spread says little, and its steps before treatment say enough.
func (p spread) borrows() bool {
	const enoughAlone, enoughSteps = 7, 3
	return p.lone() || p.df < enoughAlone && p.steps >= enoughSteps
}

// A satterthwaite sums variances, to find the degrees of freedom of their total.
type satterthwaite struct{ sum, squares float64 }

func (s *satterthwaite) add(variance, df float64) {
	if variance > 0 {
		s.sum, s.squares = s.sum+variance, s.squares+variance*variance/df
	}
}

func (s satterthwaite) df() float64 { return s.sum * s.sum / s.squares }

// Variance corrects the textbook variance of e, a sum of shares of cells, for its small groups. With mayBorrow
// false, each rests on its own spread if it has one. A nil Noise corrects nothing.
func (n *Noise) Variance(e estimators.Estimate, shares []Share, textbook Variance, mayBorrow bool) Variance {
	if n == nil {
		return textbook
	}
	units, influence := e.Influence()
	groups := n.totals(units, len(influence), func(j int, _ int32) float64 { return influence[j] })
	spreads := num.Map(len(groups), func(k int) spread { return n.spreadOf(groups[k]) })
	changes := n.changes(spreads, shares)

	v := textbook
	var all, lent, own satterthwaite // lent and own are two measures of the groups that borrow
	var added, ownSum, between, thin, unsure float64
	for _, p := range spreads {
		if !p.few() {
			all.add(p.raw, p.df)
			continue
		}
		placebo, placeboDF := n.borrowed(p.group, changes[p.group])
		if p.lone() {
			p.own = placebo
		} else if math.IsNaN(placebo) {
			placebo = p.own
		}
		v.Value, v.Basis, thin = v.Value-p.raw, SmallGroup, thin+p.count
		between += p.between - placebo/p.effective // Noise alone would part the cohorts by the latter.
		if p.lone() || mayBorrow && p.borrows() {
			const priorDF = 6 // The donors' scales are as uncertain, which their spread already counts in part.
			lent.add(placebo, (p.steps+priorDF)*p.df)
			own.add(placebo, p.df)
			ownSum, unsure = ownSum+p.own, unsure+placebo/placeboDF
		} else {
			// A spread that is small by chance must not raise the degrees of freedom.
			all.add(max(p.own, placebo), p.df)
			added += p.own
		}
	}
	if lent.sum > 0 {
		// A group that varies more than the donors suggest, as where its effects differ, keeps the excess.
		all.add(lent.sum, 1/(1/lent.df()+unsure/lent.sum))
		all.add(ownSum-lent.sum, own.df())
		v.Basis = Placebo
	}
	all.add(between, max(1, thin-1))
	df := all.df()
	if v.Basis == "" && !(df < Ample) {
		return textbook
	}
	v.Value = max(textbook.Value, max(0, v.Value)+added+max(lent.sum, ownSum)+max(0, between))
	if v.Basis == Placebo {
		df = min(df, n.donorDF)
	}
	if df < v.DF || v.DF == 0 && df > 0 {
		v.DF = df
	}
	return v
}

// changes returns, for each small group, the changes of its outcome that the shares of cells add up.
func (n *Noise) changes(spreads []spread, shares []Share) map[int][]change {
	changes, few := map[int][]change{}, make([]bool, len(n.groups))
	for _, p := range spreads {
		few[p.group] = p.few()
	}
	if !slices.Contains(few, true) {
		return nil
	}
	for _, share := range shares {
		c := n.cells[share.Cell]
		for _, l := range n.loadsOf(share.Cell) {
			if few[l.group] {
				changes[l.group] = append(changes[l.group], change{share.Weight * l.size, c.Base, c.Period})
			}
		}
	}
	return changes
}

package did

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/internal/study"
)

// thinSide is the fewest independent units on a side of a comparison that draw no warning.
const thinSide = 10

func (g grid) measureNoise(s study.Study) *panel.Noise {
	if s.Rerun && s.Spec.Bootstrap > 0 {
		return nil // Only the estimates are wanted.
	}
	fewest := math.MaxInt
	for _, n := range g.censuses {
		fewest = min(fewest, n.smallerSide())
	}
	y := s.Rows().Table.Column(s.Outcomes[g.outcome].Name).Values()
	return panel.NewNoise(panelOf(s).Layout, g.cells, y, s.Weights.Values(), s.Clusters, g.of.Units, fewest)
}

// infer returns an average's interval and, if a small group changed its variance, the method.
func (g grid) infer(s study.Study, mean panel.Average) (estimators.Interval, estimators.Basis) {
	usual := s.Infer(mean.Estimate)
	textbook := panel.Variance{Value: usual.Variance, DF: usual.DF}
	noise := g.drifting
	if g.cells[mean.Shares[0].Cell].Placebo() {
		noise = g.noise
	}
	// The bootstrap sees only a group's own spread, so the degrees of freedom must be those of that.
	v := noise.Variance(mean.Estimate, mean.Shares, textbook, s.Spec.Bootstrap == 0)
	if v == textbook {
		return usual, ""
	}
	return infer.Around(mean.Value, v.Value, v.DF, s.Spec.Level), v.Basis
}

// add keeps e, with the average as its estimate.
func (g grid) add(a *study.Analysis, e study.Effect, mean panel.Average) {
	interval, basis := g.infer(a.Study, mean)
	e.Estimate, e.Doubt = mean.Estimate, g.doubt
	if basis != "" {
		e.Basis, e.Unrelated = basis, true
	}
	if basis != "" && e.Control != nil { // The treated's level was seen. What is unsure is what it would have been.
		e.Unseen = max(0, interval.Variance-a.Study.Infer(e.Estimate).Variance)
	}
	if basis != "" || g.noise != nil && interval != a.Study.Infer(e.Estimate) {
		e.Interval = interval
	}
	a.Add(e)
}

// overallError opens the note on the headline's standard error.
const overallError = "The overall effect's standard error"

// noteMethods says how small groups were allowed for, given the headline's textbook standard error.
func noteMethods(a *study.Analysis, textbook float64) {
	noun := a.Study.IndependentNoun()
	uses := func(b estimators.Basis) bool {
		return a.Study.Spec.Bootstrap == 0 &&
			slices.ContainsFunc(a.Effects, func(e study.Effect) bool { return e.Basis == b })
	}
	if uses(panel.Placebo) {
		a.Note("Intervals marked `placebo` rest on too few %ss to show their own noise. Other %[1]ss stand in "+
			"for them in turn, rescaled by how much each moved before treatment (after Conley and Taber, 2011, "+
			"and Ferman and Pinto, 2019), and the interval is Student's.", noun)
	}
	if uses(panel.SmallGroup) {
		a.Note("Intervals marked `small_group` have a small group's variance corrected for its size and weights, " +
			"and are Student's, with Satterthwaite's degrees of freedom.")
	}
	if headline := a.Effects[0]; headline.Interval.StdError > textbook && a.Study.Spec.Bootstrap == 0 {
		a.Note(overallError+" is %s by the `%s` method. "+
			"The large-sample formula, which other programs report, gives %s.",
			num.Format(headline.Interval.StdError), headline.Basis, num.Format(textbook))
	}
}

// warnThinCohorts says which cohorts have a comparison with very few on one side. Three treated
// units or more draw only a note, where many controls show the noise that their interval allows for.
func warnThinCohorts(a *study.Analysis, cells []panel.Cell, results []cellResult) {
	const fewestTreated = 3
	var lone, few []int32
	a.Borrows = a.Study.Spec.Bootstrap == 0 && a.Effects[0].Unrelated
	doubtful := false
	for k, r := range results {
		a.Borrows = a.Borrows && r.census.independent[controlSide] >= thinSide
		doubtful = doubtful || r.census.independent[treatedSide] < fewestTreated
		if r.census.independent[treatedSide] == 1 {
			lone = append(lone, cells[k].Cohort)
		} else if r.census.smallerSide() < thinSide {
			few = append(few, cells[k].Cohort)
		}
	}
	p, noun := panelOf(a.Study), a.Study.IndependentNoun()
	a.ThinAdvice = thinAdvice(noun)
	if cells[0].Cohort != cells[len(cells)-1].Cohort {
		a.ThinAdvice += " The averages over several cohorts are firmer than a small cohort's own effects."
	}
	if few != nil {
		thin := fmt.Sprintf("Some comparisons of %s have fewer than %d treated or %[2]d control %ss.",
			p.Names(slices.Compact(few)), thinSide, noun)
		a.Note("%s", thin)
		if doubtful || !a.Borrows {
			a.Thin = thin
		}
	}
	if lone != nil {
		a.Thin = fmt.Sprintf("There is a single treated %s in %s.", noun, p.Names(slices.Compact(lone)))
		a.Note("%s", a.Thin)
	}
}

// warnThinArms is [warnThinCohorts] for a single comparison.
func warnThinArms(a *study.Analysis) {
	s := a.Study
	arm, noun := s.Treatment.Column.Values(), s.IndependentNoun()
	for side, name := range []string{controlSide: "control", treatedSide: "treated"} {
		n := s.CountIndependent(num.Where(s.Len(), func(i int) bool { return int(arm[i]) == side }))
		if n < thinSide {
			a.Thin = fmt.Sprintf("The comparison has only %s.", num.Counted(n, name+" "+noun))
			a.ThinAdvice = thinAdvice(noun)
		}
	}
}

func thinAdvice(noun string) string {
	return fmt.Sprintf("The intervals allow for so few, but not for anything else that befell those %ss "+
		"at the same time. Check that nothing did.", noun)
}

// suggestSynthetic notes where a few treated units have a past long enough to choose their controls by.
func suggestSynthetic(found *study.Findings) {
	const longPast, manyControls, fewTreated = 8, 10, 5
	s, p := found.Study, panelOf(found.Study)
	if p == nil || p.crossSections() || p.RowsUsed() < s.Len()*len(p.Periods) {
		return
	}
	treated, past := len(num.Where(s.Len(), func(u int) bool { return p.First[u] != p.Never() })), p.Cohorts()[0]
	if treated <= fewTreated && past >= longPast && s.Len()-treated >= manyControls {
		found.Note("With %s and %d periods before treatment, this study suits a synthetic control, which weights "+
			"the controls to match that past and does not need all of them to run parallel. "+
			"Try the synthetic design, with only the outcome and the keys that say who was treated when.",
			num.Counted(treated, "treated unit"), past)
	}
}

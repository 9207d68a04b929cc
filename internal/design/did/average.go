package did

import (
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// The keys of a staggered design's effects.
const (
	cohortKey = "cohort"
	timeKey   = "time"
	eventKey  = "event_time"
)

// evidence is what the design keeps for its Finish and its check.
type evidence struct {
	trends    []trend    // one for each outcome, in more than two periods
	pretrends []pretrend // one for each that is seen in two periods before treatment
	textbook  float64    // the headline's standard error, had no small group been allowed for
}

// A trend is one outcome's event study. Its integers are places in the Analysis's Effects.
type trend struct {
	outcome  string
	overall  int
	events   []event // earliest first
	placebos []int   // the cells before treatment
	reach    float64 // the mean number of periods from the baseline to a cell in the overall effect

	waldDF float64               // for Hotelling's F where a group is small, or 0
	rough  bool                  // the placebos are too many, or their groups too small, to estimate their covariance
	slope  *estimators.Interval  // the steady drift before treatment
	drifts []estimators.Interval // from each event before treatment to the next, where the covariance is not used
}

// An event is the average of the cells at one distance from adoption.
type event struct {
	effect, lag                int
	cohorts, treated, controls int
}

// A place picks one group, outcome and estimator from each cell's results.
type place struct{ group, outcome, estimator int }

// A grid is one place's estimates, for the cells that have one.
type grid struct {
	place
	of              study.Group
	lacking         int // cells
	cells           []panel.Cell
	censuses        []census
	effects, levels []estimators.Estimate
	doubt           float64 // the mean of the cells'
	sizes           panel.Sizes
	noise, drifting *panel.Noise // for placebos and for effects; nil where no group is small
}

// gridAt moves one place's effects out of the results, so that each is freed once it is averaged.
func gridAt(s study.Study, cells []panel.Cell, results []cellResult, of study.Group, at place) grid {
	g := grid{place: at, of: of, sizes: panel.NewSizes(panelOf(s).First, s.Weights.Values(), of.Units)}
	for k, r := range results {
		if r.effects[at.group] == nil {
			g.lacking++
			continue
		}
		effect := &r.effects[at.group][at.outcome][at.estimator]
		g.cells, g.censuses = append(g.cells, cells[k]), append(g.censuses, r.census)
		g.effects, g.levels = append(g.effects, *effect), append(g.levels, r.levels[at.group][at.outcome])
		*effect = estimators.Estimate{}
		if e, _ := s.Design.Estimator(s.Spec.Estimators[at.estimator]); e.Reads&study.OutcomeModel != 0 {
			g.doubt += (r.doubts[at.outcome] - g.doubt) / float64(len(g.cells))
		}
	}
	return g
}

// average adds one place's overall effect. For everyone in more than two
// periods, it adds the cells and their other averages too, and keeps the primary estimator's trend.
func (found *evidence) average(a *study.Analysis, g grid) {
	s := a.Study
	overall := g.of.Effect(s, s.Outcomes[g.outcome].Name, s.Spec.Estimators[g.estimator], nil)
	if !slices.ContainsFunc(g.cells, func(c panel.Cell) bool { return c.Lag() >= 0 }) {
		overall.Estimate = study.Unknown
		a.Note("The group %s has too few treated units or controls to estimate its effect.", g.of.By)
		a.Add(overall)
		return
	}
	if g.lacking > 0 {
		a.Note("The group %s has enough treated units and controls in only %d of %d comparisons, "+
			"and its effect averages those.", g.of.By, len(g.cells), len(g.cells)+g.lacking)
	}
	g.noise = g.measureNoise(s)
	g.drifting = g.noise.Drifting()
	mean := g.sizes.Overall(g.cells, g.effects)
	if len(a.Effects) == 0 {
		found.textbook = s.Infer(mean.Estimate).StdError
	}
	overall.Treated = new(g.sizes.Overall(g.cells, g.levels).Estimate)
	overall.Control = new(overall.Treated.Minus(mean.Estimate))
	g.add(a, overall, mean)
	if g.of.By != nil || len(panelOf(s).Periods) == 2 {
		return
	}
	if panelOf(s).crossSections() && s.Clusters != nil {
		g.sizes = g.sizes.ByCluster(s.Clusters)
	}
	t := g.addParts(a, overall)
	if g.estimator == 0 {
		found.trends = append(found.trends, t)
	}
}

// addParts adds the cells behind the overall effect just added, with their averages by event time, cohort and time.
func (g grid) addParts(a *study.Analysis, overall study.Effect) trend {
	p := panelOf(a.Study)
	t := trend{outcome: overall.Outcome, overall: len(a.Effects) - 1, reach: g.sizes.Reach(g.cells, p.WholeBaseline)}
	add := func(family string, by result.By, mean panel.Average) int {
		_, influence := mean.Influence()
		if family != "" {
			family = overall.Outcome + " by " + family
		}
		g.add(a, study.Effect{
			Outcome: overall.Outcome, Estimand: overall.Estimand, Estimator: overall.Estimator,
			By: by, Family: family, N: len(influence),
		}, mean)
		return len(a.Effects) - 1
	}
	byLag := g.sizes.ByLag(g.cells, g.effects)
	for _, mean := range byLag {
		e := event{lag: mean.Key, cohorts: len(mean.Shares)}
		e.effect = add(eventKey, result.By{eventKey: result.Num(p.EventTime(mean.Key))}, mean)
		for _, share := range mean.Shares {
			e.treated += g.censuses[share.Cell].units[treatedSide]
			e.controls = max(e.controls, g.censuses[share.Cell].units[controlSide])
		}
		t.events = append(t.events, e)
	}
	for _, mean := range g.sizes.ByCohort(g.cells, g.effects) {
		add(cohortKey, result.By{cohortKey: p.Labels[mean.Key]}, mean)
	}
	for _, mean := range g.sizes.ByTime(g.cells, g.effects) {
		add(timeKey, result.By{timeKey: p.Periods[mean.Key]}, mean)
	}
	family := "cohort and time"
	if len(g.cells) > study.MostJoint {
		family = ""
	}
	for k, c := range g.cells {
		cell := panel.Average{Shares: []panel.Share{{Cell: k, Weight: 1}}, Estimate: g.effects[k]}
		effect := add(family, result.By{cohortKey: p.Labels[c.Cohort], timeKey: p.Periods[c.Period]}, cell)
		if c.Placebo() {
			t.placebos = append(t.placebos, effect)
		}
	}
	if g.estimator == 0 && !a.Study.Rerun && len(t.placebos) > 0 {
		g.measureDrift(*a, &t, byLag)
	}
	return t
}

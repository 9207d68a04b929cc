package design

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

const autoLearner = "auto"

// fillDefaults gives a value to every key that the study left out. A study that
// names its learners gets the textbook estimator; one that leaves them all to
// auto gets the settings that auto was tuned with.
func (s *Study) fillDefaults() {
	sp := &s.Spec
	for _, role := range learnerRoles {
		// A treatment learner would displace known shares, so none is filled in beside them.
		if l := role.of(&sp.Learners); len(l.Columns) == 0 && s.hasRole(role) {
			l.Kind = cmp.Or(l.Kind, autoLearner)
		}
	}
	tuned := !slices.ContainsFunc(learnerRoles, func(role Role) bool { return s.hasRole(role) && role.of(&sp.Learners).Kind != autoLearner })
	clip := 0.01
	if tuned {
		clip = s.tunedClip()
	}
	if s.Shares != nil {
		clip = 0
	}
	sp.Version, sp.Missing, sp.Level = 1, cmp.Or(sp.Missing, "refuse"), cmp.Or(sp.Level, 0.95)
	sp.Crossfit.Repeats, sp.Crossfit.Seed = cmp.Or(sp.Crossfit.Repeats, 1), cmp.Or(sp.Crossfit.Seed, new(1))
	if sp.Crossfit.FoldColumn == "" {
		sp.Crossfit.Folds = cmp.Or(sp.Crossfit.Folds, s.defaultFolds(tuned))
	}
	sp.Propensity.Clip = cmp.Or(sp.Propensity.Clip, &clip)
	sp.Propensity.Normalize = cmp.Or(sp.Propensity.Normalize, &tuned)
	sp.Propensity.VarianceFloor = cmp.Or(sp.Propensity.VarianceFloor, &tuned)
	if !sp.Placebo.Off {
		sp.Placebo.Permutations = cmp.Or(sp.Placebo.Permutations, new(1))
	}
}

// tunedClip keeps any one row from moving the estimate by much of its standard
// error, which takes a bound of order 1/√n. The bound stays well below the share
// of the smallest arm, whose ordinary propensities it would otherwise flatten.
func (s Study) tunedClip() float64 {
	n := float64(s.Len())
	sizes := map[int32]float64{}
	for _, stratum := range s.Strata {
		sizes[stratum]++
	}
	// An effect on one arm divides by that arm's rows, so the same weight moves it further.
	averaged := n
	if arm, narrow := map[string]int32{"atc": 0, "att": 1}[s.Spec.Estimand]; narrow && len(sizes) == 2 && sizes[arm] > 0 {
		averaged = sizes[arm]
	}
	clip := min(0.05, 1.5*math.Sqrt(n)/averaged)
	for _, size := range sizes {
		clip = min(clip, size/n/5)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(clip, 'e', 1, 64), 64)
	return rounded
}

// defaultFolds gives auto more folds on small data, where each fit is quick and
// the rows that a fold holds out are missed.
func (s Study) defaultFolds(tuned bool) int {
	const fewest, small = 50, 1000
	if tuned && s.Clusters == nil && s.Len() >= fewest && s.Len() < small {
		return 10
	}
	return 5
}

// hasRole reports whether the study fits a model for the role.
func (s Study) hasRole(role Role) bool {
	switch role {
	case TreatmentRole:
		return s.Shares == nil
	case InstrumentRole:
		return len(s.Spec.Instrument) > 0
	case MediatorRole:
		return s.Spec.Mediator != ""
	default:
		return true
	}
}

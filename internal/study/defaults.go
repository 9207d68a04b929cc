package study

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/spec"
)

// fillDefaults gives a value to every key that the study left out. A study that
// names its learners gets the textbook estimator; one that leaves them all to
// auto gets the settings that auto was tuned with.
func (s *Study) fillDefaults() {
	sp, tuned := &s.Spec, true
	for _, role := range s.Roles {
		l := role.Of(&sp.Learners)
		if len(l.Columns) == 0 {
			l.Kind = cmp.Or(l.Kind, Auto)
		}
		tuned = tuned && l.Kind == Auto
	}
	if !slices.Contains(s.Roles, CensoringRole) { // A study that loses no rows is written without the role.
		sp.Learners.Censoring = spec.Learner{}
	}
	sp.Version = 1
	sp.Missing = cmp.Or(sp.Missing, refuseGaps)
	sp.Level = cmp.Or(sp.Level, 0.95)
	sp.Crossfit.Repeats = cmp.Or(sp.Crossfit.Repeats, s.defaultRepeats(tuned))
	sp.Crossfit.Seed = cmp.Or(sp.Crossfit.Seed, new(1))
	if !sp.Placebo.Off {
		sp.Placebo.Permutations = cmp.Or(sp.Placebo.Permutations, new(int(num.Indicator(s.Design.Permute != nil))))
	}
	if len(s.Design.Roles) == 0 {
		sp.Crossfit.Folds = 1
		return
	}
	if sp.Crossfit.FoldColumn == "" {
		sp.Crossfit.Folds = cmp.Or(sp.Crossfit.Folds, s.defaultFolds(tuned))
	}
	clip := min(s.defaultClip(tuned), s.clipForGaps())
	if p := &sp.Propensity; p.Clip == nil {
		p.Clip = &clip
		if *p.Clip > 0 {
			p.ClipSides = cmp.Or(p.ClipSides, NeededSides)
		}
	} else if slices.Equal(sp.Estimators, []string{"regression"}) && *p.Clip != clip {
		// The default passes in silence, since the study is filled in with it.
		s.Note("`regression` is least squares in sample, so `propensity.clip` has no part in it.")
	}
	sp.Propensity.Normalize = cmp.Or(sp.Propensity.Normalize, &tuned)
	sp.Propensity.VarianceFloor = cmp.Or(sp.Propensity.VarianceFloor, &tuned)
}

// NeededSides is the `clip_sides` that bounds only the chances that an estimand divides by.
const NeededSides = "needed"

func (s Study) defaultClip(tuned bool) float64 {
	switch {
	case s.Treatment.Shares != nil && !slices.Contains(s.Roles, CensoringRole):
		return 0
	case tuned:
		return s.tunedClip()
	}
	return s.textbookClip()
}

// clipForGaps stays well below the ordinary chance of being observed, where few rows have an outcome.
func (s Study) clipForGaps() float64 {
	clip := 1.0
	for _, y := range s.OutcomeColumns() {
		if y.Missing() > 0 {
			clip = min(clip, twoDigits(float64(y.Len()-y.Missing())/float64(y.Len())/5))
		}
	}
	return clip
}

// textbookClip is 0.01, unless that is an ordinary propensity of a rare arm whose chance the estimand divides by.
func (s Study) textbookClip() float64 {
	clip, t := 0.01, s.Treatment
	treated, control := Divisors(Population(s.Spec))
	if HasTimes(s.Spec) {
		treated, control = Divisors(estimators.ATE)
	}
	for arm := range t.Arms {
		if arm == 0 && control || arm > 0 && treated {
			inArm := func(i int) float64 { return num.Indicator(int(t.Column.Values()[i]) == arm) }
			clip = min(clip, num.MeanOf(s.Len(), nil, inArm)/5)
		}
	}
	return twoDigits(clip)
}

func twoDigits(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 1, 64), 64)
	return rounded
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
	arm, onOneArm := map[string]int32{"atc": 0, "att": 1}[s.Spec.Estimand]
	if onOneArm && len(sizes) == 2 && sizes[arm] > 0 {
		averaged = sizes[arm]
	}
	clip := 1.5 * math.Sqrt(n) / averaged
	if s.Census != nil {
		clip *= math.Sqrt(n / float64(s.Count()))
	}
	clip = min(0.05, clip)
	for _, size := range sizes {
		clip = min(clip, size/n/5)
	}
	return twoDigits(clip)
}

// defaultRepeats has auto split a small table three times, so that the luck of one split counts for less.
// It does so only where the fits are few, and where every split has the same rows.
func (s Study) defaultRepeats(tuned bool) int {
	const fewest, small, mostCells = 50, 1000, 25_000
	sp, cells := s.Spec, s.Len()*len(s.X)*len(s.Outcomes)
	splits := tuned && len(s.Roles) > 0 && sp.Crossfit.FoldColumn == "" && sp.Crossfit.Folds != 1
	once := s.Rows().Len() == s.Len() && s.Design.Memory(sp).Steps <= 1 && len(s.Roles) <= 3 && sp.Bootstrap == 0
	cheap := fewest <= s.Len() && s.Len() < small && 0 < cells && cells <= mostCells
	if splits && once && cheap && sp.Propensity.Trim == 0 {
		return 3
	}
	return 1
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

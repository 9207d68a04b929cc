package discontinuity

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

const (
	// mostFeatures is the most columns that the covariates may expand to.
	mostFeatures = 200
	// farthest and nearest bound the running variable's reach, so that its powers stay finite.
	farthest, nearest = 1e15, 1e-15
)

// distances are each row's running value less the cutoff.
type distances []float64

// places are the design's own part of a study: the distances of the rows used, and of those dropped for a gap.
type places struct{ used, lost distances }

func distancesOf(s study.Study) distances { return s.Own.(places).used }

// Take implements [study.Part].
func (p places) Take(units []int32) (study.Part, []int32) {
	p.used = num.Take(p.used, units)
	return p, nil
}

// lostDistances places those of the rows dropped for a gap that have a running value.
func lostDistances(s study.Study) distances {
	if len(s.GapRows) == 0 {
		return nil
	}
	x, _ := distancesFrom(s.Spec, s.Unfiltered.Column(s.Spec.Running).Take(s.GapRows))
	return slices.DeleteFunc(x, math.IsNaN)
}

func bind(s study.Study) (study.Study, error) {
	sp := &s.Spec
	sp.Estimand, sp.Kernel, sp.Degree = estimand, cmp.Or(sp.Kernel, "triangular"), cmp.Or(sp.Degree, new(1))
	if len(sp.Estimators) == 0 {
		sp.Estimators = []string{robust, conventional}
	}
	x, err := measure(s)
	if err != nil {
		return s, err
	}
	s.Own = places{x, lostDistances(s)}
	if isFuzzy(*sp) {
		err = arms.CodeUptake(&s, true)
	} else {
		codeSides(&s)
	}
	return s, errors.Join(err, checkCovariates(s))
}

// measure returns each row's distance from the cutoff, and refuses data that lies on one side of it.
func measure(s study.Study) (distances, error) {
	c := s.Table.Column(s.Spec.Running)
	x, err := distancesFrom(s.Spec, c)
	if err != nil {
		return nil, err
	}
	low, high := slices.Min(x), slices.Max(x)
	span := fmt.Sprintf("%q runs from %s to %s", c.Name(), c.Text(slices.Index(x, low)), c.Text(slices.Index(x, high)))
	if low >= 0 || high < 0 {
		side := map[bool]string{true: "below", false: "at or above"}[low >= 0]
		losses := study.DescribeLosses(s.Dropped)
		return nil, fault.New("no row is %s the cutoff, %s: %s%s", side, s.Spec.Cutoff, span, losses).
			In("cutoff").Try("check the cutoff, its units and any `where`")
	}
	if reach := max(-low, high); reach > farthest || reach < nearest {
		return nil, fault.New("%s, which is too extreme a scale to fit polynomials on", span).In("running").
			Try("rescale it and the cutoff with `derive`")
	}
	return x, nil
}

// codeSides makes a sharp design's treatment the side of the cutoff.
func codeSides(s *study.Study) {
	sp, x := &s.Spec, distancesOf(*s)
	sp.TreatedSide = cmp.Or(sp.TreatedSide, "above")
	sides := []result.Value{result.Text("under " + sp.Cutoff), result.Text(sp.Cutoff + " or more")}
	if sp.TreatedSide == below {
		slices.Reverse(sides)
	}
	treated := num.Map(len(x), func(i int) float64 { return num.Indicator((x[i] < 0) == (sp.TreatedSide == below)) })
	s.Treatment = study.Treatment{Column: table.Numbers(sp.Running, treated), Arms: sides, Compared: []int{1}}
	if sp.Title == "" {
		sp.Title = fmt.Sprintf("The effect at the cutoff, %s = %s", sp.Running, sp.Cutoff)
	}
}

func checkCovariates(s study.Study) error {
	columns := 0
	for _, c := range s.X {
		columns += max(1, len(c.Levels())-1)
	}
	if columns <= mostFeatures {
		return nil
	}
	return fault.New("the covariates and their levels make %s columns, and a discontinuity takes at most %d",
		num.Count(columns), mostFeatures).In("covariates").
		Try("keep the few that best predict the outcome; here covariates only add precision")
}

func countArms(s study.Study) []result.Count {
	if isFuzzy(s.Spec) {
		return s.CountArms(nil)
	}
	treated, sides := int(num.Sum(s.Treatment.Column.Values())), s.Treatment.Arms
	return []result.Count{{Arm: sides[0].String(), Rows: s.Len() - treated}, {Arm: sides[1].String(), Rows: treated}}
}

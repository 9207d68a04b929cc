package iv

import (
	"errors"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/internal/study/regress"
	"github.com/causal/causal/io/table"
)

const maxInstruments = 100

// instruments are the design's own part of a study.
type instruments struct {
	coded       []study.Treatment // each like a treatment: two arms, or a number
	reducedForm bool              // asks for the instrument's own effect on the outcome
}

func instrumentsOf(s study.Study) instruments { return s.Own.(instruments) }

// Take implements [study.Part].
func (z instruments) Take(units []int32) (study.Part, []int32) {
	z.coded = slices.Clone(z.coded)
	for j := range z.coded {
		z.coded[j].Column = z.coded[j].Column.Take(units)
	}
	return z, nil
}

var streaming = &study.Streaming{
	Estimators: []string{late},
	Coded:      func(s study.Study) []study.Treatment { return instrumentsOf(s).coded },
	Bind: func(s study.Study, coded []study.Treatment) study.Study {
		s.Own = instruments{coded: coded}
		stratify(&s)
		return s
	},
}

// binary reports whether there is one instrument, of two levels.
func (z instruments) binary() bool { return len(z.coded) == 1 && z.coded[0].Arms != nil }

func bind(s study.Study) (study.Study, error) {
	sp := &s.Spec
	if regress.Asked(*sp) {
		sp.Estimators, s.LeastSquares, s.Roles = []string{twoStage}, true, nil
	}
	wantsLATE := slices.Contains(sp.Estimators, late) || len(sp.Estimators) == 0 && sp.Estimand == late
	mayBeLATE := wantsLATE || len(sp.Estimators) == 0 && sp.Estimand == ""
	z, err := codeInstruments(s, mayBeLATE)
	if err := errors.Join(arms.CodeUptake(&s, mayBeLATE), err); err != nil {
		return s, err
	}
	if err := dropRedundant(&s, &z); err != nil {
		return s, err
	}
	s.Own = z
	binary := s.Treatment.Arms != nil && z.binary()
	switch {
	case wantsLATE && !binary:
		return s, fault.New("`late` needs a treatment with two levels and one instrument with two levels").
			In("estimators").
			Try("use `estimators: [partial]` or `[2sls]`, which take continuous treatments and several instruments")
	case len(sp.Estimators) > 0:
	case binary && mayBeLATE:
		sp.Estimators = []string{late, twoStage}
	default:
		sp.Estimators = []string{arms.Partial, twoStage}
	}
	if p := sp.Propensity; (p.Trim > 0 || p.Calibrate) && !z.binary() {
		return s, fault.New("only a single instrument with two levels has a propensity to trim or calibrate").
			In("propensity").Try("remove `trim` and `calibrate`")
	}
	sp.Estimand, sp.Propensity.VarianceFloor = estimandOf(sp.Estimators[0]), new(false)
	stratify(&s)
	return s, nil
}

func estimandOf(estimator string) string {
	if estimator == late {
		return late
	}
	return study.Slope
}

// codeInstruments keeps numbers as they are, and gives each level but the first a 0/1 column.
func codeInstruments(s study.Study, mayBeLATE bool) (z instruments, err error) {
	for _, name := range s.Spec.Instrument {
		c := s.Column(name)
		switch {
		case study.FewValues(c, 1):
			return z, fault.New("the instrument %q is %s in every row used, so it cannot move the treatment",
				name, c.Text(0)).In("instrument").Try("check the column and any `where`")
		case study.FewValues(c, 2) && (c.Kind() != table.Number || mayBeLATE):
			coded, err := codeEncouragement(c)
			if err != nil {
				return z, err
			}
			z.coded = append(z.coded, coded)
		case c.Kind() != table.Category:
			z.coded = append(z.coded, study.Treatment{Column: c})
		}
		levels := c.Levels()
		if len(z.coded)+len(levels)-1 > maxInstruments {
			return z, fault.New("with %q there are more than %d instruments, "+
				"and so many bias the slope toward that of plain regression", name, maxInstruments).In("instrument").
				Try("combine them into one score, such as each level's treatment rate among the other rows")
		}
		for level := 1; len(levels) > 2 && level < len(levels); level++ {
			z.coded = append(z.coded, study.Treatment{Column: arms.Indicator(name+" = "+levels[level], c, level)})
		}
	}
	return z, nil
}

// codeEncouragement codes an instrument of two levels. Which is the encouragement
// changes no effect, so where that is not plain, any order will do.
func codeEncouragement(c *table.Column) (study.Treatment, error) {
	if z, err := arms.Code(c, "", ""); err == nil {
		return z, nil
	}
	_, first := c.Groups()
	return arms.Code(c, "", c.Text(int(first[0])))
}

// stratify spreads a binary instrument over the folds, or failing that a binary treatment.
func stratify(s *study.Study) {
	if z := instrumentsOf(*s); z.binary() {
		s.Stratify(z.coded[0])
	} else {
		s.Stratify(s.Treatment)
	}
}

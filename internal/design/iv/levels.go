package iv

import (
	"context"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// suitLevels turns from the late to a slope within levels where they are too thin for it.
func suitLevels(s study.Study, stated spec.Spec) (study.Study, error) {
	z := instrumentsOf(s)
	if err := s.RefuseConstant(s.Treatment.Column); err != nil || !z.binary() {
		return s, err
	}
	if err := s.RefuseConstant(z.coded[0].Column); err != nil {
		return s, err
	}
	free := len(stated.Estimators) == 0 && stated.Estimand == ""
	if free && arms.TooThin(s, z.coded[0], estimators.ATE) != "" {
		s.Spec.Estimators, s.Spec.Estimand = []string{arms.Partial, twoStage}, study.Slope
	}
	if s.Treatment.Arms != nil {
		arms.NoteSlope(&s, z.coded[0])
	}
	return s, arms.RefuseSplitLevels(s)
}

// dropRedundant leaves out the levels of an instrument that the covariates and its other levels already
// tell, as one judge in each court is. Those covariates are absorbed, so that the rest are compared within them.
func dropRedundant(s *study.Study, z *instruments) error {
	isLevel := func(t study.Treatment) bool { return !slices.Contains(s.Spec.Instrument, t.Column.Name()) }
	if !slices.ContainsFunc(z.coded, isLevel) {
		return nil
	}
	factors, columns := []absorb.Factor{{Of: make([]int32, s.Len()), Levels: 1}}, [][]float64{}
	factors = append(factors, s.Fixed...)
	var outer []string
	for _, c := range s.X {
		if c.Kind() != table.Category && c.Name() != s.Spec.Cluster && !nests(*s, c) {
			continue
		}
		factors = append(factors, absorb.FactorOf(c))
		if nests(*s, c) {
			outer = append(outer, c.Name())
		}
	}
	for _, t := range z.coded {
		columns = append(columns, t.Column.Values())
	}
	r, err := absorb.New(s.Weights.Values(), factors...).Regression(context.Background(), columns...)
	if err != nil {
		return err
	}
	var dropped []string
	for _, j := range slices.Backward(r.Solver.Dropped) {
		if isLevel(z.coded[j]) {
			dropped = append(dropped, z.coded[j].Column.Name())
			z.coded = slices.Delete(z.coded, j, j+1)
		}
	}
	if len(z.coded) == 0 {
		return fault.New("the covariates fix the instrument %q exactly, so its effect cannot be told from theirs",
			s.Spec.Instrument[0]).In("covariates").Try("remove any covariate that it never varies within")
	}
	if dropped != nil {
		if !s.LeastSquares {
			s.Absorbed = outer
		}
		s.Note("The covariates and the instrument's other levels already tell %s, such as %s. "+
			"Leaving those out of the instruments changes no estimate.",
			num.Counted(len(dropped), "level"), dropped[len(dropped)-1])
	}
	return nil
}

// nests reports whether c is the same throughout each level of some instrument that has levels.
func nests(s study.Study, c *table.Column) bool {
	return slices.ContainsFunc(s.Spec.Instrument, func(name string) bool {
		z := s.Column(name)
		return len(z.Levels()) > 2 && absorb.FactorOf(z).NestedIn(absorb.FactorOf(c).Of)
	})
}

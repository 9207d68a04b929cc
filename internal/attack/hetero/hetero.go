// Package hetero asks for whom a treatment works, and how the outcome follows a dose.
//
// It turns a design's out-of-fold predictions into one doubly robust score for
// each row, whose mean given the covariates is the effect there, and regresses
// the scores on the covariates (Kennedy, 2023).
package hetero

import (
	"cmp"
	"context"
	"fmt"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

const (
	defaultGroups = 5
	// minUnits is the fewest rows, or clusters, that leave each block something to learn from and to test.
	minUnits     = 100
	minClusters  = 20
	minGroupRows = minUnits / defaultGroups
	key          = "heterogeneity"
)

// Findings are what a study's results gain.
type Findings struct {
	Heterogeneity []result.Heterogeneity
	DoseResponse  []result.DoseResponse
	Sections      []result.Section
	Columns       []*table.Column // for rows.parquet
	Notes         []string
	Effects       []Effect // for a [Model]; none in a dry run
}

func wanted(h spec.Heterogeneity) bool {
	if h.Enabled != nil {
		return *h.Enabled
	}
	return h.Covariates != nil || h.Groups != 0
}

// Check refuses a bound study that asks for row effects and can't have them.
func Check(s study.Study) error {
	if !wanted(s.Spec.Heterogeneity) {
		return nil
	}
	x, err := modifiers(s)
	independent, groups := s.CountIndependent(num.Every(s.Len())), s.Spec.Heterogeneity.Groups
	switch {
	case err != nil:
		return err
	case len(x) == 0:
		return fault.New("effects can differ only along covariates, and there are none").In(key).
			Try("add `covariates`, or remove `%s`", key)
	case s.SmallLevels():
		return fault.New("the levels of %s average under 10 rows, and their own effects blur those of the rows",
			s.AbsorbedNames()).In(key).Try("remove `%s`, and compare a few groups with `by`", key)
	case s.Len() < minUnits:
		return fault.New("%s are too few to tell for whom the treatment works", num.Counted(s.Len(), "row")).In(key).
			Try("it takes at least %d, and usually thousands; compare a few groups with `by`", minUnits)
	case s.Clusters != nil && independent < minClusters:
		return fault.New("%s are too few to tell for whom the treatment works", num.Counted(independent, "cluster")).
			In(key).
			Try("it takes at least %d; compare a few groups with `by`", minClusters)
	case s.Len() < minGroupRows*groups:
		return fault.New("%s are too few to sort into %d groups", num.Counted(s.Len(), "row"), groups).
			In(key+".groups").
			Try("ask for at most %d", s.Len()/minGroupRows)
	}
	return nil
}

// Modifiers returns the covariates of the row effects of a study that [Check] accepts, or nil if it asks for none.
func Modifiers(s study.Study) []*table.Column {
	if !wanted(s.Spec.Heterogeneity) {
		return nil
	}
	x, _ := modifiers(s)
	return x
}

// modifiers returns the covariates along which the effect may vary.
func modifiers(s study.Study) ([]*table.Column, error) {
	if s.Spec.Heterogeneity.Covariates == nil {
		return s.X, nil
	}
	return s.Covariates(key+".covariates", s.Spec.Heterogeneity.Covariates)
}

// Analyse draws the dose-response curves of an analysis and, if its study asks, estimates each row's effect.
func Analyse(ctx context.Context, f study.Fitter, a study.Analysis) (Findings, error) {
	var found Findings
	s, options := a.Study, a.Study.Spec.Heterogeneity
	if options.Enabled == nil || *options.Enabled {
		if err := found.addCurves(ctx, f, a); err != nil {
			return found, err
		}
	}
	if err := Check(s); err != nil || !wanted(options) {
		return found, err
	}
	x, _ := modifiers(s)
	signals := signalsOf(a)
	for _, o := range s.Outcomes {
		if o.Denominator != nil {
			note := fmt.Sprintf("%s is a ratio of means, which has no effect for a single row.", o.Name)
			found.Notes = append(found.Notes, note)
		}
	}
	if len(signals) == 0 {
		const note = "No row effects were estimated: " +
			"they need an outcome that is a column, and an estimator that models it in each arm."
		found.Notes = append(found.Notes, note)
	}
	for k, signal := range signals {
		learned, err := learn(ctx, f, s, x, signal)
		if err != nil {
			return found, err
		}
		id, column := key, signal.column(len(signals))
		if len(signals) > 1 {
			id = fmt.Sprint(key, "-", k+1)
		}
		e := evidence{signal, learned, s, cmp.Or(options.Groups, defaultGroups)}
		h, projected := e.summary(x, column)
		found.Heterogeneity = append(found.Heterogeneity, h)
		found.Sections = append(found.Sections, e.section(id, h, projected))
		found.Notes = append(found.Notes, e.brief(h))
		found.Columns = append(found.Columns, table.Numbers(column, learned.effects))
		effect, note, err := learned.keep(ctx, f, s, x, signal, len(signals))
		if err != nil {
			return found, err
		}
		if effect.Formula != nil {
			effect.Column, effect.PValue = column, h.PValue
			found.Effects, found.Notes = append(found.Effects, effect), append(found.Notes, note...)
		}
	}
	return found, nil
}

// A signal is a noisy but unbiased view of each row's effect.
type signal struct {
	outcome string
	by      result.By
	score   []float64
	// weight is a row's part in an average of effects. Precision also counts
	// how little noise its score has, and is its part in a fit or a test.
	weight, precision []float64
	plugIn            []float64       // the outcome models' own view of the effect, or nil
	plugInModel       *scorer.Formula // gives that view of any row, over the modifiers; nil if it was not kept
	perUnit           bool            // the treatment is a dose
}

func (s signal) name() string {
	if arm, ok := s.by["arm"]; ok {
		return s.outcome + "_" + arm.String()
	}
	return s.outcome
}

// column names the row effects of one of so many signals.
func (s signal) column(signals int) string {
	if signals > 1 {
		return "effect_" + s.name()
	}
	return "effect"
}

func signalsOf(a study.Analysis) (signals []signal) {
	n, w := a.Study.Len(), a.Study.Weights.Values()
	for _, o := range a.Outcomes {
		s := signal{
			outcome: o.Name, by: o.Assignment.By,
			score: make([]float64, n), weight: w, precision: make([]float64, n), plugIn: make([]float64, n),
		}
		s.plugInModel = contrast(o.Model, o.Arm, Modifiers(a.Study))
		for i := range o.Y {
			s.plugIn[i] = o.Q1[i] - o.Q0[i]
			s.score[i] = s.plugIn[i]
			g, g0 := o.Assignment.Propensities(i)
			if g*g0 > 0 { // Without a clip, a row may say nothing of the other arm.
				control, treated := o.Scores(i)
				if o.Seen != nil {
					g0, g = g0*o.Seen.Chance[0][i], g*o.Seen.Chance[1][i]
				}
				s.score[i], s.precision[i] = treated-control, num.Weight(w, i)*g*g0/(g+g0)
			}
		}
		signals = append(signals, s)
	}
	// For a dose, the ratio of the residuals, weighted by the square of the one below (Nie and Wager, 2021).
	for _, d := range a.Doses {
		s := signal{outcome: d.Name, score: make([]float64, n), weight: make([]float64, n), perUnit: true}
		least := 1e-12 * num.Variance(d.A, w)
		for i, y := range d.Y.Values() {
			if surprise := d.A[i] - d.ExpectedDose[i]; surprise*surprise > least {
				s.score[i], s.weight[i] = (y-d.ExpectedY[i])/surprise, num.Weight(w, i)*surprise*surprise
			}
		}
		s.precision = s.weight
		signals = append(signals, s)
	}
	return signals
}

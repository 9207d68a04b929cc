package did

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/regress"
	"github.com/causal/causal/io/table"
)

// WithRegression returns the design with two-way fixed effects among its estimators.
func WithRegression() *study.Design {
	offered := regress.Offer(Design, twoWay)
	d := *offered
	d.Bind = func(s study.Study) (study.Study, error) {
		s, err := offered.Bind(s)
		if s.Long != nil {
			s = s.ClusteredAgainBy("") // A unit may span several; its rows get theirs from twoWay.
		}
		return s, err
	}
	d.Run = func(ctx context.Context, f study.Fitter, s study.Study) (study.Analysis, error) {
		a, err := offered.Run(ctx, f, s)
		if err != nil || s.Rerun || study.Planning(ctx) || panelOf(s) == nil {
			return a, err
		}
		if slices.Contains(s.Spec.Estimators, regress.Name) {
			noteTwoWay(&a)
		}
		return a, setBeside(ctx, f, &a)
	}
	d.Describe = func(s study.Study) study.Description {
		if !regress.Leads(s.Spec) {
			return describe(s)
		}
		return describeTwoWay(s)
	}
	return &d
}

// twoWay is the regression on "treated by now", with effects for units, or else cohorts, and for periods.
// Wide data has the regression of the change on the treatment.
func twoWay(s study.Study) regress.Problem {
	p := panelOf(s)
	if p == nil {
		return regress.Plain(s)
	}
	problem, unitOf := regress.Problem{Rows: s}, p.Head
	rows := &problem.Rows
	rows.Spec.FixedEffects = fixedEffects(s)
	if p.crossSections() {
		rows.Spec.FixedEffects = rows.Spec.FixedEffects[1:]
		rows.AssignFixed()
		rows.Spec.FixedEffects = fixedEffects(s)
		rows.Fixed = slices.Insert(rows.Fixed, 0, absorb.Numbered(p.First))
	} else {
		unitOf = unitsOfRows(s)
		problem.Rows, problem.UnitOf = byRow(*rows, unitOf), unitOf
	}
	first, ever := p.First, s.Treatment.Column.Values()
	if !hasCells(s) { // A placebo shuffles the treatment, and not the layout.
		first = num.Map(s.Len(), func(u int) int32 { return 2 - int32(ever[u]) })
	}
	rows.Treatment.Column = table.Numbers(s.Treatment.Column.Name(), num.Map(len(unitOf), func(i int) float64 {
		return num.Indicator(p.Of[i] >= first[unitOf[i]])
	}))
	return problem
}

// fixedEffects names those of a long study: its units or cohorts, its periods, and any others that it lists.
func fixedEffects(s study.Study) []string {
	own := []string{cmp.Or(s.Spec.Unit, cohortKey), s.Spec.Time}
	return append(own, slices.DeleteFunc(slices.Clone(s.Spec.FixedEffects), func(name string) bool {
		return name == s.Spec.Unit || name == s.Spec.Time
	})...)
}

func unitsOfRows(s study.Study) []int32 {
	unitOf := make([]int32, s.Long.Len())
	for _, rows := range panelOf(s).Rows {
		for u, row := range rows {
			if row >= 0 {
				unitOf[row] = int32(u)
			}
		}
	}
	return unitOf
}

// byRow undoes gather. It keeps only the covariates that change within units, since the units' effects hold the rest.
func byRow(s study.Study, unitOf []int32) study.Study {
	p, rows := panelOf(s), s
	rows.Frame, rows.Long, rows.X = *s.Long, nil, nil
	for _, c := range s.X {
		if changing := p.changing[c.Name()]; changing != nil {
			rows.X = append(rows.X, changing)
		}
	}
	rows.Outcomes = num.Map(len(s.Outcomes), func(k int) study.Outcome {
		return study.Outcome{Name: s.Outcomes[k].Name, Y: rows.Table.Column(s.Outcomes[k].Name)}
	})
	rows.Weights = s.Weights.Take(unitOf)
	if s.Spec.Weights != "" { // A unit has the weight of its earliest row, times any of a resample.
		stated, ofUnit := rows.Table.Column(s.Spec.Weights).Values(), rows.Weights.Values()
		rows.Weights = table.Numbers(s.Spec.Weights, num.Map(len(unitOf), func(i int) float64 {
			return ofUnit[i] * (stated[i] / stated[p.Head[unitOf[i]]])
		}))
	}
	if rows.Clusters = num.Take(s.Clusters, unitOf); rows.Clusters == nil {
		rows.Clusters = unitOf
	}
	rows.AssignFixed()
	return rows.ClusteredAgainBy(s.Spec.SecondCluster)
}

// noteTwoWay says where the regression reads a long study otherwise than the comparisons of cohorts do.
func noteTwoWay(a *study.Analysis) {
	const fewest = 10
	s, p := a.Study, panelOf(a.Study)
	if sp := s.Spec; sp.Anticipation > 0 || sp.EventWindow != nil || p.WholeBaseline || sp.Controls == notYet {
		a.Note("The regression compares all treated periods with all untreated ones. " +
			"`controls`, `anticipation`, `event_window` and `baseline` shape only the comparisons of cohorts.")
	}
	if s.Long == nil {
		return
	}
	if len(s.X) > 0 || s.Spec.Weights != "" && p.Varies(s.Long.Table.Column(s.Spec.Weights)) != "" {
		a.Note("The regression takes each row's own covariates and weight. " +
			"A covariate that never changes within a unit adds nothing to the units' effects.")
	}
	if name := s.Spec.SecondCluster; name != "" && study.FewValues(s.Long.Table.Column(name), fewest-1) {
		a.Thin = fmt.Sprintf("The data has fewer than %d clusters by %s.", fewest, name)
		a.ThinAdvice = "A two-way variance is unsteady with so few. Compare a run without `second_cluster`."
	}
}

func describeTwoWay(s study.Study) study.Description {
	d := study.Description{
		Population: "those who were treated", Assumptions: assumptions(s), Variance: regress.Variance,
	}
	p := panelOf(s)
	if p == nil {
		d.Method = fmt.Sprintf("We regressed the change in the outcome on %s by least squares, from %s%s.",
			s.Spec.Treatment, s.Size(), regress.WithFixed(s))
		return d
	}
	d.Method = fmt.Sprintf("We regressed the outcome on being treated by then, by least squares, "+
		"from %s%s, with fixed effects for %s.",
		num.Counted(s.Rows().Len(), "row"), s.WithCovariates(), num.Listed(fixedEffects(s)))
	if s.Long != nil && s.Spec.Cluster == "" && s.Spec.SecondCluster == "" {
		d.Variance += ", clustered by " + s.Spec.Unit
	} else if s.Spec.Cluster == "" && s.Spec.SecondCluster != "" {
		d.Variance += ", clustered by " + s.Spec.Unit + " and by " + s.Spec.SecondCluster
	}
	if isStaggered(p) {
		d.Population += ", with weights that least squares sets and that may be negative"
		d.Assumptions = append(d.Assumptions, "The effect is the same for every cohort, and does not change over time.")
	}
	return d
}

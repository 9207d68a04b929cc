package did

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/regress"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

const besideSection = "two-way"

// isStaggered reports whether units adopt at different times.
func isStaggered(p *longPanel) bool {
	return len(slices.DeleteFunc(p.Cohorts(), func(c int32) bool { return c == p.Never() })) > 1
}

// setBeside sets the two-way regression beside the comparisons of cohorts. Where the regression
// leads, those comparisons are run here, and their findings become the evidence for the pretrend check.
func setBeside(ctx context.Context, f study.Fitter, a *study.Analysis) error {
	s, cohorts := a.Study, *a
	if regress.Leads(s.Spec) {
		found, err := borrowEvidence(ctx, f, a)
		if err != nil {
			return err
		}
		cohorts = found.Analysis
	}
	if !isStaggered(panelOf(s)) {
		return nil
	}
	fit, err := twoWay(s).Solve(ctx, nil)
	if errors.Is(err, fault.ErrInput) {
		return nil // Nobody asked for the regression, or its refusal would have come before.
	} else if err == nil {
		addComparison(a, fit, cohorts)
	}
	return err
}

// borrowEvidence gives a leading regression the trends and the event study
// of the comparisons of cohorts. Its findings are empty if those cannot be made.
func borrowEvidence(ctx context.Context, f study.Fitter, a *study.Analysis) (study.Findings, error) {
	a.Evidence = nil
	a.Notes = slices.DeleteFunc(a.Notes, func(note string) bool { return strings.HasPrefix(note, overallError) })
	found, err := compareCohorts(ctx, f, a.Study)
	if problems := fault.All(err); len(problems) > 0 {
		a.Note("The comparisons of cohorts, which would check the regression, could not be made: %s.", problems[0].What)
		return study.Findings{}, nil
	} else if err != nil {
		return found, err
	}
	a.Evidence = &found
	for _, section := range found.Sections {
		if section.ID == eventSection || section.ID == "trends" {
			a.Sections = append(a.Sections, section)
		}
	}
	if found.Study.Spec.Controls != a.Study.Spec.Controls {
		a.Note("The event study takes the units not yet treated as its controls, for want of others.")
	}
	return found, nil
}

// compareCohorts analyses the same rows by the study's next estimator, or else by plain differences.
func compareCohorts(ctx context.Context, f study.Fitter, s study.Study) (study.Findings, error) {
	sp := s.Spec
	sp.FixedEffects, sp.SecondCluster, sp.By, sp.Bootstrap, sp.Sensitivity.Off = nil, "", nil, 0, true
	if sp.Estimators = sp.Estimators[1:min(2, len(sp.Estimators))]; len(sp.Estimators) == 0 {
		sp.Covariates, sp.Learners = nil, spec.Learners{}
	}
	other, err := s.Rebind(Design, sp)
	if err != nil {
		sp.Controls = notYet
		other, err = s.Rebind(Design, sp)
	}
	if err != nil {
		return study.Findings{}, err
	}
	other.Rerun = false
	return study.Analyse(ctx, f, other)
}

// addComparison adds the section with both estimates of each outcome, and says whether they differ.
func addComparison(a *study.Analysis, fit *regress.Fit, cohorts study.Analysis) {
	const clearGap, muchNegative = 2.5, -0.1
	const advice = "If the effect varies with the cohort or over time, the regression averages it with weights " +
		"that may be negative. Prefer the comparisons of cohorts."
	s, lever := a.Study, fit.Lever(1)
	both := &result.Table{Columns: []string{"Outcome", "Method", "Estimate", "Standard error"}}
	var text study.Sentences
	for k, o := range s.Outcomes {
		place := slices.IndexFunc(cohorts.Effects, func(e study.Effect) bool { return e.Outcome == o.Name })
		if place < 0 {
			continue
		}
		ours := cohorts.Effects[place]
		slope := study.Effect{Outcome: o.Name}
		fit.Slope(&study.Analysis{Study: s}, &slope, k, 1, lever)
		add := func(method string, i estimators.Interval) {
			row := study.Row(method, i.Estimate, i.StdError)
			both.Rows = append(both.Rows, slices.Insert(row, 0, result.Text(o.Name)))
		}
		add("cohort by cohort ("+ours.Estimator+")", ours.Interval)
		add("two-way fixed effects", slope.Interval)

		// A gap counts if it is beyond chance, and also as large as the regression's own error.
		noise := max(ours.Interval.StdError, slope.Interval.StdError)
		if cohorts.Study.Len() == s.Len() {
			noise = max(s.Infer(slope.Minus(ours.Estimate)).StdError, slope.Interval.StdError/clearGap)
		}
		gap, verdict := math.Abs(slope.Value-ours.Value)/noise, "do not clearly differ"
		if gap > clearGap {
			verdict = "differ"
		}
		finding := fmt.Sprintf("For %s the two %s: the regression gives %s, and the comparisons of cohorts give %s.",
			o.Name, verdict, num.Format(slope.Value), num.Format(ours.Value))
		text.Say("%s", finding)
		if regress.Leads(s.Spec) && num.Finite(gap) && (a.Rival == nil || gap > a.Rival.Gap) {
			a.Rival = &study.Rival{Gap: gap, Message: finding, Advice: advice, Section: besideSection}
		} else if gap > clearGap && !regress.Leads(s.Spec) {
			a.Note("A two-way fixed effects regression would give %s for %s. "+
				"The report says why that differs.", num.Format(slope.Value), o.Name)
		}
	}
	why, negative := explainWeights(s, fit, lever)
	if regress.Leads(s.Spec) && negative < muchNegative {
		a.Rival = cmp.Or(a.Rival, &study.Rival{Advice: advice, Section: besideSection})
		a.Rival.Doubt = fmt.Sprintf("The regression gives some treated rows negative weights, which sum to %s.",
			num.Format(negative))
	}
	blocks := []result.Block{{Text: why}}
	if both.Rows != nil {
		blocks = slices.Insert(blocks, 0, result.Block{Text: text.String()}, result.Block{Table: both})
	}
	section := result.Section{ID: besideSection, Title: "Beside two-way fixed effects", Blocks: blocks}
	a.Sections = slices.Insert(a.Sections, 0, section)
}

// explainWeights says how the regression weights the treated rows' effects, and sums the negative weights.
func explainWeights(s study.Study, fit *regress.Fit, lever []float64) (why string, below float64) {
	p, rows := panelOf(s), fit.Rows
	var treated, negative int
	var lag, plainLag, mass float64
	for j, l := range lever {
		i := int32(j)
		if fit.Units != nil {
			i = fit.Units[j]
		}
		if rows.Treatment.Column.Values()[i] == 0 {
			continue
		}
		u, w := i, num.Weight(rows.Weights.Values(), i)
		if fit.UnitOf != nil {
			u = fit.UnitOf[i]
		}
		since := float64(p.Of[i] - p.First[u])
		treated, lag, plainLag, mass = treated+1, lag+w*l*since, plainLag+w*since, mass+w
		if w*l < -1e-12 {
			negative, below = negative+1, below+w*l
		}
	}
	var text study.Sentences
	text.Say("The two estimate the same thing if the effect is the same for every cohort and in every period. " +
		"The regression also uses units that are already treated as controls for later adopters, " +
		"so any growth in their effect is subtracted (Goodman-Bacon, 2021).")
	if negative > 0 {
		text.Say("Here it gives %s of the %s a negative weight, and those weights sum to %s "+
			"(de Chaisemartin and D'Haultfœuille, 2020).",
			num.Count(negative), num.Counted(treated, "treated row"), num.Format(below))
	} else {
		text.Say("Here it gives no treated row a negative weight.")
	}
	text.Say("Under its weights the mean time since adoption is %.1f periods, against %.1f over all treated rows.",
		lag, plainLag/mass)
	text.Say("It also measures from all earlier periods, so a drift before adoption moves it.")
	if len(s.X) > 0 {
		text.Say("And it takes each covariate as a straight line, at its value in the same period.")
	}
	return text.String(), below
}

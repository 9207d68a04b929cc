package study

import (
	"errors"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/glob"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/prepare"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// MaxGroups is the most levels that a `by` column may have.
const MaxGroups = 200

// An Input is the data that a study is bound to.
type Input struct {
	Frame
	Available []string // every column that the data has, read or not
	Keep      []int32  // the rows that pass the study's filter; nil is all

	Census *Census // if the rows are a sample

	inPart   bool // they are one block, and none need be left
	dropGaps bool // whatever `missing` says, a gap that is not adjusted for drops its row
}

// Whole returns an Input of all of a table.
func Whole(t *table.Table) Input { return Input{Frame: Frame{Table: t}, Available: t.Names()} }

// Bind checks a valid spec against its data, drops the rows that it says to,
// and fills in its defaults. The study comes with the folds of its first split.
func Bind(d *Design, in Input, sp spec.Spec) (Study, error) {
	sp.Design = d.Name
	s := Study{Spec: sp, Design: d, Roles: d.Roles, Frame: in.Frame, Unfiltered: in.Table, unfilteredSource: in.Source}
	s.FilterReads = prepare.FilterReads(sp, d.ColumnsWith(sp, Baseline))
	s.Census = in.Census
	covariates, err := d.checkColumns(in, sp)
	if err == nil {
		err = s.dropRows(in, covariates)
	}
	if err == nil {
		err = s.settleCodes(covariates)
	}
	if err == nil {
		err = s.assignRoles(covariates, in.Available)
	}
	if err != nil {
		return Study{}, errors.Join(err, d.checkLevels(in, sp))
	}
	s.AssignFixed()
	if s, err = d.Bind(s); err != nil {
		return Study{}, err
	}
	if s, err = s.absorbLevels(sp); err != nil {
		return Study{}, err
	}
	if sp.Missing == AdjustGaps && d.AdjustGaps != nil {
		if s, err = d.AdjustGaps(s); err != nil {
			return Study{}, err
		}
	}
	s.Unfiltered, s.GapRows = nil, nil
	s.fillDefaults()
	s.noteGaps()
	for _, w := range sp.Winsorize {
		s.Steps.Say("The column %s was winsorized at its quantiles %v and %v.",
			w.Column, w.Quantiles[0], w.Quantiles[1])
	}
	if err := errors.Join(s.checkResampling(), s.checkCap()); err != nil {
		return Study{}, err
	}
	return s.Split(0)
}

// Rebind binds an altered spec to the rows that s uses, leaving out any that lack a new role's value.
func (s Study) Rebind(d *Design, sp spec.Spec) (Study, error) {
	rows := s.Rows()
	sp.Where, sp.Exclude = "", nil
	if sp.Missing != AdjustGaps || sp.Outcome[0].Name != s.Spec.Outcome[0].Name && !d.OutcomeAtEnd {
		sp.Missing = dropGaps
	}
	sp.Categorical = slices.DeleteFunc(rows.Table.Names(), func(name string) bool { return !s.IsCategorical(name) })
	rebound, err := Bind(d, Input{Frame: rows, Available: rows.Table.Names(), dropGaps: true}, sp)
	rebound.Rerun = true
	return rebound, err
}

func (s *Study) assignRoles(covariates, available []string) error {
	s.Spec.Covariates = append([]string{}, covariates...)
	s.Spec.Exclude = slices.DeleteFunc(slices.Clone(s.Spec.Exclude), func(pattern string) bool {
		return len(glob.Match(pattern, available)) == 0
	})
	for _, name := range covariates {
		s.X = append(s.X, s.Column(name))
	}
	if s.Spec.Weights != "" {
		s.Weights = scaled(s.Table.Column(s.Spec.Weights))
	}
	problems := []error{s.assignOutcomes(), s.assignClusters()}
	for _, name := range s.Spec.By {
		if !FewValues(s.Table.Column(name), MaxGroups) {
			problems = append(problems, fault.New("by: %q has more than %d values", name, MaxGroups).In("by").
				Try("band it into a few groups with `derive`"))
		}
	}
	return errors.Join(problems...)
}

func (s *Study) assignOutcomes() error {
	var problems []error
	for _, o := range s.Spec.Outcome {
		outcome := Outcome{Name: o.Name, Y: s.Table.Column(o.Name)}
		switch {
		case IsTimed(o):
			outcome.Y = nil // The design makes it.
		case o.Numerator != "":
			outcome.Y, outcome.Denominator = s.Table.Column(o.Numerator), s.Table.Column(o.Denominator)
		case outcome.Y.Missing() > 0 && FewValues(outcome.Y, 1):
			problems = append(problems, refuseFewSeen(outcome.Y))
		case FewValues(outcome.Y, 1) && s.mayBeYetToHappen(outcome.Y):
			s.Note("The outcome %q is 0 in every row so far, and is taken for an event that is yet to happen. "+
				"Check that it is being recorded.", o.Name)
		case FewValues(outcome.Y, 1):
			constant := fault.New("the outcome %q is %s in every row used, so nothing can have changed it",
				o.Name, outcome.Y.Text(0))
			problems = append(problems, constant.In("outcome").Try("check the column and any `where`"))
		}
		s.Outcomes = append(s.Outcomes, outcome)
	}
	return errors.Join(problems...)
}

// AssignFixed codes the columns that the study names as its fixed effects.
func (s *Study) AssignFixed() {
	s.Fixed = num.Map(len(s.Spec.FixedEffects), func(k int) absorb.Factor {
		if name := s.Spec.FixedEffects[k]; name != s.Spec.Cluster || s.Spec.Strata != "" {
			return absorb.FactorOf(s.Table.Column(name))
		}
		return absorb.Numbered(s.Clusters)
	})
}

// IsCategorical reports whether the study lists the column as categorical.
func (s Study) IsCategorical(name string) bool {
	return slices.ContainsFunc(s.Spec.Categorical, func(pattern string) bool { return glob.Matches(pattern, name) })
}

// Column returns the named column of the rows used, as levels if the study lists it as categorical.
func (s Study) Column(name string) *table.Column {
	c := s.Rows().Table.Column(name)
	if c == nil || c.Kind() == table.Category || !s.IsCategorical(name) {
		return c
	}
	return level.AsCategory(c)
}

// Package long holds what the designs over time share: the keys that say who was treated when,
// and the reporting of a path against what would have happened.
package long

import (
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// The keys of long data.
var (
	Time         = study.Key{Name: "time", Flag: "the period's `COLUMN`", Prompt: "The period's column."}
	Unit         = study.Key{Name: "unit", Flag: "the unit's `COLUMN`", Prompt: "The column that tells units apart."}
	Start        = study.Key{Name: "start", Flag: "the first treated `PERIOD`, of a series or the --treatment group"}
	FirstTreated = study.Key{
		Name: "first_treated", Flag: "the `COLUMN` of each unit's first treated period",
		Unless: []string{"outcome_before", "treatment"}, Replaces: []string{"treatment"},
		Prompt: "The column of each unit's first treated period, with 0 or a gap for never.\n" +
			"Or leave it empty and give `treatment`: " +
			"a column that is on from adoption onward, or a group's flag with `start: PERIOD`.",
	}
)

// Columns lists the columns that the keys name.
func Columns(s spec.Spec) []study.Use {
	const adoption = study.Gappy | study.Exclusive | study.Groupable | study.Assigns | study.NotAdjusted
	return slices.Concat(
		study.Uses("time", study.NotAdjusted, s.Time),
		study.Uses("unit", study.NamesUnit|study.NotAdjusted, s.Unit),
		study.Uses("first_treated", adoption, s.FirstTreated),
	)
}

// Validate reports what is wrong with the way that a study says who was treated when.
func Validate(s spec.Spec) error {
	var p study.Problems
	if s.Treatment == "" && s.FirstTreated == "" {
		p.Refuse("first_treated", "nothing says who was treated, and when",
			"add `first_treated:`, or `treatment:` with a column that is on from adoption onward")
	}
	if s.Treatment != "" && s.FirstTreated != "" {
		p.Refuse("treatment", "`treatment` and `first_treated` both say when units adopt", "keep one of them")
	}
	if s.Start != "" && s.FirstTreated != "" {
		p.Refuse("start", "`start` and `first_treated` both say when units adopt", "keep one of them")
	}
	if s.FirstTreated != "" && s.Treated+s.Control != "" {
		p.Refuse("first_treated", "`treated` and `control` name levels of a `treatment`, and this study has none",
			"remove them")
	}
	if s.Time == s.Unit && s.Time != "" {
		p.Refuse("unit", "`time` and `unit` are the same column", "name the column that tells units apart")
	}
	return p.Err()
}

// LayOut reads the periods and the adoptions from the columns that sp names.
// With all, it keeps the units that no comparison can use.
func LayOut(t *table.Table, sp spec.Spec, all bool) (layout *panel.Layout, coded study.Treatment, err error) {
	long := panel.Long{
		Time: t.Column(sp.Time), Unit: t.Column(sp.Unit), FirstTreated: t.Column(sp.FirstTreated),
		TreatmentName: sp.Treatment, Start: sp.Start, Anticipation: sp.Anticipation, KeepAll: all,
	}
	if sp.Treatment != "" {
		if coded, err = arms.CodeTwo(t.Column(sp.Treatment), sp); err != nil {
			return nil, coded, err
		}
		long.Treatment = coded.Column.Values()
	}
	layout, err = panel.New(long)
	return layout, coded, err
}

// WithLosses adds to a refusal the rows dropped before it, which may be its cause.
func WithLosses(s study.Study, err error) error {
	losses := slices.DeleteFunc(slices.Clone(s.Dropped), func(d result.Dropped) bool { return d.Rows == 0 })
	for _, problem := range fault.All(err) {
		problem.What += study.DescribeLosses(losses)
	}
	return err
}

// ValidatePath refuses the common keys that mean nothing to a design that predicts one path.
func ValidatePath(s spec.Spec) error {
	p := study.Problems{study.RefuseRatios(s), study.RefuseFitting(s)}
	refuse := func(given bool, key, why, hint string) {
		if given {
			p.Refuse(key, fmt.Sprintf("the %s design %s", s.Design, why), hint)
		}
	}
	if s.Time == "" {
		p.Add(study.Required("time", "the period's column"))
	}
	refuse(s.Estimand != "" && s.Estimand != string(estimators.ATT), "estimand",
		"estimates only the effect on the treated", "remove `estimand`")
	refuse(s.Weights != "", "weights", "follows a plain mean over time, and takes no `weights`", "remove it")
	refuse(s.Cluster != "" && s.Cluster != s.Unit, "cluster",
		"already allows for noise that lingers over time, and takes no `cluster`", "remove it")
	refuse(len(s.By) > 0, "by", "takes no `by`", "run each group as a study of its own, with `where`")
	refuse(s.Graph != "", "graph", "rests on a path over time, for which a graph cannot vouch", "remove `graph`")
	h := s.Heterogeneity
	refuse(h.Enabled != nil && *h.Enabled || h.Covariates != nil || h.Groups != 0, "heterogeneity",
		"gives no effect for each row", "remove `heterogeneity`")
	shuffles := s.Placebo.Permutations
	refuse(len(s.Placebo.Treatments) > 0 || shuffles != nil && *shuffles > 0, "placebo",
		"has no place for a placebo or shuffled treatment",
		"remove `treatments` and `permutations`; a backdated start is tried anyway")
	refuse(s.Sensitivity.Bias != 0 || len(s.Sensitivity.Groups) > 0, "sensitivity",
		"has no Austen plot to set up", "remove `bias` and `groups`")
	return p.Err()
}

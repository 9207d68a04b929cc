package check

import (
	"context"
	"fmt"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/switchback"
)

// duplicates asks whether rows that are counted as independent are one unit, or one row loaded twice, and whether
// an experiment has units in two arms. Its value is the share of rows that repeat, or of units in two arms.
func duplicates(_ context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	s := in.Study
	f := l.Judge(0, "No rows repeat more than chance explains.", "")
	if s.Long != nil {
		f.Message = "Each unit has at most one row in each period."
		return f, nil
	}
	if s.Design.Takes("allocation") && !switchback.Is(s.Spec) { // A switchback's turns were checked in binding.
		if m, found := s.Randomised(); found && len(m.Mixed) > 0 {
			f = graver(f, judgeMixed(s, m, l))
		}
	}
	if pairs, count := copiedRows(s); count > 0 {
		message := fmt.Sprintf("About %s of the %s copy earlier ones, beyond what chance explains: %s.",
			num.Count(count), num.Counted(s.Len(), "row"), describePairs(s, pairs, "repeats"))
		const advice = "If a file or a partition was loaded twice, remove the copies: " +
			"they make the interval too narrow. " +
			"If the rows are different units, name the column that tells them apart as `id`."
		return graver(f, l.Judge(float64(count)/float64(s.Len()), message, advice)), nil
	}
	if s.Spec.ID != "" && s.Clusters == nil && !s.Design.Takes("seasons") { // A series counts periods, not rows.
		f = graver(f, judgeRepeatedIDs(s, l))
	}
	return f, nil
}

func judgeRepeatedIDs(s study.Study, l study.Limits) study.Verdict {
	m := s.Members(s.Table.Column(s.Spec.ID))
	if len(m.Repeats) == 0 {
		return l.Judge(0, "", "")
	}
	message := fmt.Sprintf("The %s hold only %s values of %s, yet are counted as independent: %s.",
		num.Counted(s.Len(), "row"), num.Count(len(m.First)), s.Spec.ID,
		describePairs(s, m.Repeats, "has the ID of"))
	if len(m.Mixed) > 0 {
		message += fmt.Sprintf(" Two arms share %s of them.", num.Count(len(m.Mixed)))
	}
	advice := fmt.Sprintf("The interval is likely too narrow. If a unit has several rows, add `cluster: %s`. "+
		"If it should have one, remove the others.", s.Spec.ID)
	return l.Judge(float64(len(m.Repeats))/float64(s.Len()), message, advice)
}

func judgeMixed(s study.Study, m study.Members, l study.Limits) study.Verdict {
	name := m.Column.Name()
	examples := someOf(len(m.Mixed), func(j int) string {
		p := m.Mixed[j]
		rows := fmt.Sprintf("rows %d and %d", s.Position(int(p.Earlier))+1, s.Position(int(p.Later))+1)
		if name != s.Spec.Cluster {
			return "that of " + rows
		}
		return fmt.Sprintf("%s = %s (%s)", name, m.Column.Text(int(p.Earlier)), rows)
	})
	message := fmt.Sprintf("More than one arm holds %s of the %s values of %s: %s.",
		num.Count(len(m.Mixed)), num.Count(len(m.First)), name, examples)
	advice := "A unit that met two arms blurs their difference, and points to a fault in assigning or logging. " +
		"Find the cause, and give each unit the arm that it was first assigned."
	if s.Clusters == nil {
		advice += fmt.Sprintf(" If a unit has several rows, add `cluster: %s`.", name)
	}
	return l.Judge(float64(len(m.Mixed))/float64(len(m.First)), message, advice)
}

// describePairs gives the first two pairs of rows as examples.
func describePairs(s study.Study, pairs []study.Pair, verb string) string {
	return num.Listed(num.Map(min(2, len(pairs)), func(j int) string {
		later, earlier := s.Position(int(pairs[j].Later)), s.Position(int(pairs[j].Earlier))
		return fmt.Sprintf("row %d %s row %d", later+1, verb, earlier+1)
	}))
}

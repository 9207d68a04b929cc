package study

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// dropRows applies the filter, then the rule for missing values, then drops rows of no weight.
func (s *Study) dropRows(in Input, covariates []string) error {
	kept := slices.Repeat([]bool{in.Keep == nil}, s.Len())
	for _, i := range in.Keep {
		kept[i] = true
	}
	if s.Spec.Where != "" {
		s.CountDropped("where", s.Spec.Where, num.Where(s.Len(), func(i int) bool { return !kept[i] }))
	}
	lose := func(reason, detail string, lost []int32) {
		if len(lost) > 0 {
			s.CountDropped(reason, detail, lost)
		}
		for _, i := range lost {
			kept[i] = false
		}
	}
	var problems []error
	uses := s.Design.uses(s.Spec)
	if s.Spec.Missing == completeRows {
		uses = append(uses, Uses("covariates", 0, covariates...)...)
	}
	for _, u := range uses {
		c := s.Table.Column(u.Column)
		if u.Has(Gappy) || c.Missing() == 0 {
			continue
		}
		lacking := num.Where(s.Len(), func(i int) bool { return kept[i] && math.IsNaN(c.Values()[i]) })
		if in.dropGaps || s.Spec.Missing == dropGaps || s.Spec.Missing == completeRows {
			lacking = s.withTheirUnits(lacking, kept)
			s.GapRows = append(s.GapRows, lacking...)
			lose("missing", u.Column, lacking)
		} else if len(lacking) > 0 {
			problems = append(problems, s.refuseGaps(u, lacking))
		}
	}
	if s.Spec.Weights != "" {
		w := s.Table.Column(s.Spec.Weights).Values()
		lose("zero_weight", s.Spec.Weights, num.Where(s.Len(), func(i int) bool { return kept[i] && w[i] == 0 }))
	}
	read := s.Len()
	if slices.Contains(kept, false) {
		s.Frame = s.take(num.Where(read, func(i int) bool { return kept[i] }))
	}
	if s.Len() == 0 && !in.inPart {
		empty := fault.New("no rows are left of the %s read%s", num.Count(read), DescribeLosses(s.Dropped))
		problems = append(problems, empty.In("where").Try("look at the data with `causal inspect`"))
	}
	return errors.Join(problems...)
}

// withTheirUnits adds to some rows the other kept rows of their units, in a design where each row leads to one outcome.
func (s Study) withTheirUnits(rows []int32, kept []bool) []int32 {
	if !s.Design.OutcomeAtEnd {
		return rows
	}
	unitOf, _ := s.Table.Column(s.Design.UseWith(s.Spec, NamesUnit).Column).Groups()
	lost := map[int32]bool{}
	for _, i := range rows {
		lost[unitOf[i]] = true
	}
	return num.Where(s.Len(), func(i int) bool { return kept[i] && lost[unitOf[i]] })
}

// estimatorsTakeGaps reports whether the estimators that the study asks for could adjust for missing outcomes.
func (s Study) estimatorsTakeGaps() bool {
	leastSquares := len(s.Spec.FixedEffects) > 0 || s.Spec.SecondCluster != ""
	return !leastSquares && !slices.ContainsFunc(s.Spec.Estimators, func(name string) bool {
		e, _ := s.Design.Estimator(name)
		return !e.Gaps
	})
}

func (s Study) refuseGaps(u Use, lacking []int32) error {
	rows, first := num.Counted(len(lacking), "row"), s.Position(int(lacking[0]))+1
	gaps := fault.New("%s: %q is missing in %s, first in row %d", u.Key, u.Column, rows, first).In(u.Key)
	adjustable := u.Key == "outcome" && s.Design.AdjustGaps != nil && !HasRatio(s.Spec) && s.estimatorsTakeGaps()
	switch zeros := u.Key == "outcome" && GapsLookLikeZeros(s.Table.Column(u.Column)); {
	case zeros && adjustable:
		return gaps.Try("it is never 0, so its gaps may mean none: if so, %s. "+
			"Only if their values are unknown, add `missing: adjust`", FillWithZeros(u.Column))
	case zeros:
		return gaps.Try("it is never 0, so its gaps may mean none: if so, %s. Leave those rows out, "+
			"by the key `missing`, only if their values are unknown", FillWithZeros(u.Column))
	case s.Spec.Missing == AdjustGaps:
		return gaps.Try("`missing: adjust` is only for an outcome that is one column; leave those rows out with %s",
			wherePresent(u.Column))
	case adjustable:
		return gaps.Try("add `missing: adjust` to keep those rows and let similar ones stand in for them, " +
			"or `missing: drop` to leave those rows out; the results will count them")
	}
	return gaps.Try("add `missing: drop` to leave those rows out; the results will count them")
}

func wherePresent(column string) string {
	if !plainName.MatchString(column) {
		return "`where`"
	}
	return fmt.Sprintf("`where: not missing(%s)`", column)
}

// refuseFewSeen refuses an outcome that has, beside its gaps, one value or none.
func refuseFewSeen(y *table.Column) error {
	seen := slices.IndexFunc(y.Values(), num.Finite)
	if seen < 0 {
		return fault.New("the outcome %q is missing in every row used", y.Name()).In("outcome").
			Try("check the column and any `where`")
	}
	return fault.New("the outcome %q is %s wherever it is not missing", y.Name(), y.Text(seen)).In("outcome").
		Try("if its gaps mean none, %s", FillWithZeros(y.Name()))
}

// DescribeLosses lists dropped rows, as clauses to end a refusal with.
func DescribeLosses(dropped []result.Dropped) (text string) {
	for _, d := range dropped {
		text += fmt.Sprintf("; %s (%s) took %s", d.Reason, d.Detail, num.Count(d.Rows))
	}
	return text
}

// CountDropped records that the given rows of s are lost.
func (s *Study) CountDropped(reason, detail string, lost []int32) {
	dropped := result.Dropped{Reason: reason, Detail: detail, Rows: len(lost), Arms: s.CountArms(lost)}
	s.Dropped = append(slices.Clip(s.Dropped), dropped)
}

// CountArms counts the given units, where nil is all, by the treatment as the
// data spells it. It returns nil if the treatment has too many values to be arms.
func (s Study) CountArms(units []int32) []result.Count {
	if s.Design.CountRows != nil {
		return s.Design.CountRows(s, units)
	}
	if s.Census != nil && units == nil {
		return s.Census.Arms
	}
	assigns := s.Design.UseWith(s.Spec, Assigns)
	c := s.Table.Column(assigns.Column)
	if c == nil || assigns.Column == "" || !FewValues(c, MaxArms) {
		return nil
	}
	codes, first := c.Groups()
	counts := num.Map(len(first), func(k int) result.Count { return result.Count{Arm: level.Name(c, int(first[k]))} })
	never := 0
	for _, code := range num.Take(codes, units) {
		if code >= 0 {
			counts[code].Rows++
		} else {
			never++
		}
	}
	if assigns.Has(Gappy) && never > 0 {
		counts = append(counts, result.Count{Arm: "never", Rows: never})
	}
	return counts
}

package reports

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/paper"
)

// A trait is one row of Table 1: a covariate, or else the arms' sizes.
type trait struct {
	of *result.Characteristics
	*result.Characteristic
	decimals int
}

// characteristicsTable is a paper's Table 1, with a panel for each arm that is compared with the control.
func (s study) characteristicsTable(f form) sheet {
	var traits []trait
	adjustment, scales := "", s.scales()
	for k := range s.Characteristics {
		c := &s.Characteristics[k]
		traits, adjustment = append(traits, trait{of: c}), cmp.Or(adjustment, c.Adjustment)
		for j := range c.Covariates {
			decimals := *cmp.Or(s.Digits, new(decimalsFor(scales[c.Covariates[j].Name], 3)))
			traits = append(traits, trait{c, &c.Covariates[j], decimals})
		}
	}
	if traits == nil {
		return sheet{}
	}
	first, several := s.Characteristics[0], len(s.Characteristics) > 1
	arms := []string{"Treated", "Control"}
	switch {
	case len(first.Arms) < 2:
		arms = []string{"All"}
	case !several && !numeral.MatchString(first.Arms[0].Arm+first.Arms[1].Arm):
		arms = []string{first.Arms[0].Arm, first.Arms[1].Arm}
	case s.Question != nil && first.Column != s.Question.Treatment: // An instrument's arms are not the treated.
		arms = []string{"Assigned", "Not assigned"}
	}
	var headings []heading[trait]
	if f == spreadsheet && several {
		headings = append(headings, wordsColumn("Comparison", trait.comparison))
	}
	headings = append(headings, wordsColumn("Covariate", trait.name))
	if adjustment == "" {
		headings = append(headings, s.stageColumns("", false, arms, f)...)
	} else {
		headings = slices.Concat(headings,
			s.stageColumns("Before "+adjustment, false, arms, f), s.stageColumns("After "+adjustment, true, arms, f))
	}
	title := "Covariates by " + first.Column
	if len(arms) == 1 {
		title = "Covariates"
	}
	t := newSheet("table1", title, traits, headings...)
	for i, row := range traits {
		if several && row.Characteristic == nil {
			t.Rows[i].Panel = row.comparison()
		}
		if f == spreadsheet || row.Characteristic == nil || !row.isShare() || row.Kind == "level" && row.isAlone() {
			continue
		}
		// Levels stand under their covariate's name, which is said once.
		t.Rows[i].Cells[0], t.Rows[i].Indented = strings.TrimPrefix(row.name(), row.Name+": "), true
		if above := traits[i-1]; above.Characteristic == nil || above.Name != row.Name {
			t.Rows[i].Heading = row.Name
		}
	}
	if !several && len(arms) == 2 {
		t.note("The arms are " + traits[0].comparison() + ".")
	}
	t.note(s.characteristicsNotes(first, adjustment)...)
	return t
}

// scales returns each covariate's largest spread in any arm or, if it has none, its size.
func (s study) scales() map[string]float64 {
	spreads, sizes := map[string]float64{}, map[string]float64{}
	for _, all := range s.Characteristics {
		for _, c := range all.Covariates {
			for k := range c.Before.Means {
				if sd, mean := ofArm(c.Before.SDs, k), ofArm(c.Before.Means, k); c.Kind == "mean" && sd > 0 {
					spreads[c.Name] = max(spreads[c.Name], sd)
				} else if c.Kind == "mean" && num.Finite(mean) {
					sizes[c.Name] = max(sizes[c.Name], math.Abs(mean))
				}
			}
		}
	}
	maps.Copy(sizes, spreads)
	return sizes
}

func (s study) characteristicsNotes(first result.Characteristics, adjustment string) []string {
	notes := []string{"Cells are means (standard deviations) or percentages, of those with a value."}
	if first.Sample > 0 {
		notes = append(notes, fmt.Sprintf("The table describes a random sample of %s of the %s.",
			num.Count(first.Sample), num.Counted(s.Data.RowsUsed, "row")))
	}
	if first.Weighted {
		notes = append(notes, "All but n use the sampling weights.")
	}
	if len(first.Arms) > 1 {
		notes = append(notes, "Std. diff. is the difference in means over the arms' pooled standard deviation.")
	}
	if adjustment != "" {
		how := map[string]string{"weighting": "The weights come from the fitted propensities. "}[adjustment]
		notes = append(notes, how+"After "+adjustment+", n is the effective sample size, "+
			"and differences are scaled by the same deviation as before.")
	}
	if s.Data.Units > 0 {
		notes = append(notes, "n counts units.")
	}
	described := len(groupBy(first.Covariates, func(c result.Characteristic) string { return c.Name }))
	if all := len(s.Data.Covariates); all > described {
		notes = append(notes, fmt.Sprintf("These are %d of the %s covariates.", described, num.Count(all)))
	}
	return notes
}

// stageColumns describe the arms before the adjustment, or after it.
func (s study) stageColumns(group string, after bool, arms []string, f form) (headings []heading[trait]) {
	add := func(name string, cell func(t trait, m result.Moments) string, size func(trait) string) {
		column := paper.Column{Group: group, Name: name, Numeric: true}
		headings = append(headings, heading[trait]{column, func(t trait) string {
			switch {
			case t.Characteristic == nil:
				return size(t)
			case !after:
				return cell(t, t.Before)
			case t.After != nil:
				return cell(t, *t.After)
			}
			return ""
		}})
	}
	none := func(trait) string { return "" }
	for k, arm := range arms {
		size := func(t trait) string { return t.size(k, after, f) }
		if f != spreadsheet {
			add(arm, func(t trait, m result.Moments) string { return t.summary(m, k) }, size)
			continue
		}
		add(arm, func(t trait, m result.Moments) string { return t.bareMean(ofArm(m.Means, k)) }, size)
		add(arm+", SD", func(t trait, m result.Moments) string {
			if t.isShare() {
				return ""
			}
			return bare(ofArm(m.SDs, k))
		}, none)
	}
	add("Std. diff.", func(_ trait, m result.Moments) string {
		if f == spreadsheet || !finite(m.Gap) {
			return bare(float64(m.Gap))
		}
		return fixed(float64(m.Gap), max(2, *cmp.Or(s.Digits, new(2))))
	}, none)
	return headings
}

// ofArm is NaN past the end, as in a damaged file.
func ofArm(values []result.Number, k int) float64 {
	if k >= len(values) {
		return math.NaN()
	}
	return float64(values[k])
}

func (t trait) comparison() string {
	c := t.of
	if len(c.Arms) < 2 {
		return ""
	}
	words := fmt.Sprintf("%s = %s and %[1]s = %[3]s", c.Column, c.Arms[0].Arm, c.Arms[1].Arm)
	if _, isArm := c.By[interpret.ArmKey]; isArm || len(c.By) == 0 {
		return words
	}
	return c.By.String() + " and its controls"
}

func (t trait) isShare() bool { return t.Kind != "mean" && t.Kind != "date" }

func (t trait) name() string {
	switch {
	case t.Characteristic == nil:
		return "n"
	case t.Kind == "missing":
		return t.Name + ": missing (%)"
	case t.Kind == "other":
		return t.Name + ": any other (%)"
	case t.Kind == "level" && t.Level == "1" && t.isAlone():
		return t.Name + " (%)"
	case t.Kind == "level":
		return t.Name + ": " + t.Level + " (%)"
	}
	return t.Name
}

// isAlone reports whether no other level of the covariate is listed, as where it is 0 or 1.
func (t trait) isAlone() bool {
	return !slices.ContainsFunc(t.of.Covariates, func(c result.Characteristic) bool {
		return c.Name == t.Name && c.Kind == "level" && c.Level != t.Level
	})
}

func (t trait) size(arm int, after bool, f form) string {
	if arm >= len(t.of.Arms) {
		return ""
	}
	a := t.of.Arms[arm]
	switch {
	case !after:
		return count(a.Size, f)
	case a.Effective == nil || !finite(*a.Effective):
		return ""
	}
	return count(int(math.Round(float64(*a.Effective))), f)
}

func (t trait) bareMean(mean float64) string {
	switch {
	case t.isShare():
		return bare(100 * mean)
	case t.Kind == "date" && num.Finite(mean):
		return time.Unix(int64(math.Round(mean))*cell.SecondsPerDay, 0).UTC().Format(time.DateOnly)
	}
	return bare(mean)
}

func (t trait) summary(m result.Moments, arm int) string {
	mean, sd := ofArm(m.Means, arm), ofArm(m.SDs, arm)
	switch {
	case !num.Finite(mean):
		return "n/a"
	case t.isShare():
		return fixed(100*mean, 1)
	case t.Kind == "date":
		return t.bareMean(mean)
	case !num.Finite(sd):
		return fixed(mean, t.decimals)
	}
	return fixed(mean, t.decimals) + " (" + fixed(sd, t.decimals) + ")"
}

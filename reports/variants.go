package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/text"
)

// A specification is the study, one of its variants, or a run of a comparison.
type specification struct {
	study
	name    string
	changes []result.Change
	main    bool
	// reference is its control, if that is not the one with which the first specification compares the same treatment.
	reference string
}

// specifications returns the study and then its variants, or nothing if it has none.
func (s study) specifications() (all []specification) {
	if len(s.Variants) == 0 {
		return nil
	}
	if s.Question != nil {
		name := "Main"
		for slices.ContainsFunc(s.Variants, func(v result.Variant) bool { return strings.EqualFold(v.Name, name) }) {
			name += " study"
		}
		all = append(all, specification{study: s, name: name, main: true})
	}
	for _, v := range s.Variants {
		r := interpret.Worded(interpret.OfVariant(v))
		r.Digits, r.Labels = s.Digits, s.Labels
		all = append(all, specification{study: study{r}, name: v.Name, changes: v.Changes})
	}
	first := all[0].Question
	for k, v := range all {
		if q := v.Question; q.Treatment == first.Treatment && q.Control != first.Control {
			all[k].reference = q.Control
		}
	}
	return all
}

// concerns returns the checks that failed, and then those that warned.
func (s study) concerns() []result.Check {
	if v := newVerdict(s.Checks); v != nil {
		return v.Concerns()
	}
	return nil
}

// checksWith names the checks that ended so.
func (s study) checksWith(status result.Status) (names []string) {
	for _, c := range s.concerns() {
		if c.Status == status {
			names = append(names, strings.ReplaceAll(c.Name, "_", " "))
		}
	}
	return names
}

// checksCell sums up the checks for a table.
func (s study) checksCell() string {
	var parts []string
	if failed := s.checksWith(result.Fail); failed != nil {
		parts = append(parts, "FAILED: "+strings.Join(failed, ", "))
	}
	if warned := s.checksWith(result.Warn); warned != nil {
		parts = append(parts, "warned: "+strings.Join(warned, ", "))
	}
	if v := newVerdict(s.Checks); v == nil || v.Status == result.Skipped {
		return "unchecked"
	}
	return cmp.Or(strings.Join(parts, "; "), "passed")
}

// An entry is an estimate in a table, with the specification that it is from and the digits that it is shown to.
type entry struct {
	specification
	result.Estimate
	digits ruler
}

// entries returns each specification's headlines, with those of one effect together and to the same digits.
func (s study) entries() (all []entry) {
	for _, spec := range s.specifications() {
		for _, e := range spec.headlines() {
			all = append(all, entry{spec, e, spec.ruler(e)})
		}
	}
	alignDigits(all)
	return slices.Concat(groupBy(all, entry.effect)...)
}

// alignDigits gives the entries of one effect the decimals that show two digits of each error,
// short of padding a far rougher estimate with many.
func alignDigits(entries []entry) {
	finest := map[string]int{}
	for k := range entries {
		e := &entries[k]
		se, size := e.digits.scaled(e.StdError), math.Abs(e.digits.scaled(e.Interval.Estimate))
		if !e.digits.exact && se > 1e-9*size {
			e.digits.decimals = max(e.digits.decimals, decimalsFor(se, 2))
		}
		finest[e.effect()] = max(finest[e.effect()], e.digits.decimals)
	}
	for k, e := range entries {
		entries[k].digits.decimals = min(finest[e.effect()], e.digits.decimals+2)
	}
}

// effect tells apart the entries that cannot share an axis.
func (e entry) effect() string {
	return strings.Join([]string{e.Outcome, armField.cell(e.Estimate), e.reference, e.digits.unit()}, "\x00")
}

// hasInterval reports whether the usual estimate and interval can be trusted.
func (e entry) hasInterval() bool { return e.leadingSet(e.Estimate) == nil }

func (s study) variantsSection() result.Section {
	section := result.Section{ID: "variants", Title: "Variants side by side"}
	entries := s.entries()
	if len(entries) == 0 {
		return section
	}
	if s.Question == nil {
		section.Title = "The runs side by side"
	}
	effects := groupBy(entries, entry.effect)
	for _, same := range effects[:min(len(effects), mostFindings)] {
		if words := spread(same); words != "" && s.Question != nil {
			section.Blocks = append(section.Blocks, result.Block{Text: words})
		}
	}
	section.Blocks = append(section.Blocks, result.Block{Table: s.variantsTable(entries, onPage).forPage()})
	for _, same := range effects[:min(len(effects), mostCurves)] {
		if f := curve(same, len(effects) > 1); f != nil && s.Question != nil {
			section.Blocks = append(section.Blocks, result.Block{Figure: f})
		}
	}
	if s.Question != nil {
		section.Blocks = append(section.Blocks, s.variantDetails()...)
	}
	return section
}

// spread says how far one effect's estimates range, or is empty if there are not two.
func spread(same []entry) string {
	same = filter(same, func(e entry) bool { return e.hasInterval() && finite(e.Interval.Estimate) })
	if len(same) < 2 {
		return ""
	}
	count := map[string]int{}
	var values []result.Number
	for _, e := range same {
		values = append(values, e.Interval.Estimate)
		switch {
		case e.CILow > 0:
			count["lies above zero"]++
		case e.CIHigh < 0:
			count["lies below zero"]++
		case finite(e.CILow):
			count["holds zero"]++
		default:
			count["is unknown"]++
		}
	}
	var readings []string
	for _, reading := range []string{"lies above zero", "lies below zero", "holds zero", "is unknown"} {
		if count[reading] > 0 {
			readings = append(readings, fmt.Sprintf("%s in %d", reading, count[reading]))
		}
	}
	r := same[0].digits
	return fmt.Sprintf("Over %d specifications, the estimate of the effect on %s runs from %s%s. Its interval %s.",
		len(same), same[0].subject(), r.span(slices.Min(values), slices.Max(values)), r.unit(), num.Listed(readings)) +
		unlike(same)
}

// unlike ends a paragraph with what a range or a curve would hide: that its estimates are not all of one thing.
func unlike(same []entry) string {
	var differences []string
	note := func(what string, of func(entry) string) {
		if len(groupBy(same, of)) > 1 {
			differences = append(differences, what)
		}
	}
	note("their treatment", entry.contrast)
	note("how their outcome is derived", entry.derivation)
	note("their estimand", ofEstimate(estimandField))
	note("the kind or level of their intervals", entry.intervalName)
	if differences == nil {
		return ""
	}
	return " They are not all alike, but differ in " + num.Listed(differences) + "."
}

// derivation is the formula that a variant gives its outcome, which may then be on another scale under the same name.
func (e entry) derivation() string {
	for _, c := range e.changes {
		name, derives := strings.CutPrefix(c.Key, "derive.")
		if derives && (name == e.Outcome || e.Labels[name].Label == e.Outcome) {
			return c.Value
		}
	}
	return ""
}

func (e entry) subject() string {
	subject := e.Outcome + parenthesis(armField.cell(e.Estimate))
	if e.reference != "" {
		subject += " against " + e.Question.Treatment + " = " + e.reference
	}
	return subject
}

// variantDetails say what each variant changed, and what it met that the study did not.
func (s study) variantDetails() []result.Block {
	type concern struct {
		variant string
		result.Check
	}
	variants, warned := s.specifications()[1:], s.checksWith(result.Warn)
	var concerns []concern
	for _, v := range variants {
		for _, c := range v.concerns() {
			if c.Status == result.Fail || !slices.Contains(warned, strings.ReplaceAll(c.Name, "_", " ")) {
				concerns = append(concerns, concern{v.name, c})
			}
		}
	}
	var blocks []result.Block
	if concerns != nil {
		blocks = append(blocks, result.Block{Table: tabulate(
			"The checks that a variant failed, and the warnings that the study itself did not get.", concerns,
			field[concern]{"Variant", func(c concern) string { return c.variant }},
			field[concern]{"Check", func(c concern) string { return checkName(c.Check) + " " + pastTense(c.Status) }},
			field[concern]{"What it found", func(c concern) string { return c.Message }})})
	}
	return append(blocks, result.Block{Table: tabulate("What each variant changes.", variants,
		field[specification]{"Variant", func(v specification) string { return v.name }},
		field[specification]{"Changes", func(v specification) string {
			return cmp.Or(strings.Join(v.choices(), "; "), "nothing")
		}},
		field[specification]{"Its own notes", func(v specification) string {
			return strings.Join(filter(v.Notes, func(note string) bool { return !slices.Contains(s.Notes, note) }), " ")
		}})})
}

// choices writes the changes as a study file would.
func (v specification) choices() []string {
	return num.Map(len(v.changes), func(k int) string {
		c := v.changes[k]
		if c.Value == "null" {
			return c.Key + " not set"
		}
		if unquoted, err := strconv.Unquote(c.Value); err == nil {
			c.Value = unquoted
		}
		return c.Key + ": " + text.Cells.Shorten(text.Clean(c.Value), 200)
	})
}

// variantFailures ends the verdict, so that a variant's failure does not hide behind the study's own checks.
func (s study) variantFailures() string {
	var failed []string
	for _, v := range s.specifications() {
		if names := v.checksWith(result.Fail); names != nil && !v.main {
			failed = append(failed, `"`+v.name+`"`+parenthesis(strings.Join(names, ", ")))
		}
	}
	if failed == nil || s.Question == nil {
		return ""
	}
	return text.Clean(fmt.Sprintf(" That is the study as it stands. A check failed in %d of its %s: %s.",
		len(failed), num.Counted(len(s.Variants), "variant"), firstNames(failed)))
}

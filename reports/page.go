package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

// A page is a report's content in reading order, in no particular markup.
type page struct {
	Title string
	Facts []string

	Card        *card // in place of the answer and the verdict
	Answer      []string
	Findings    []finding
	Overview    *result.Table // in place of findings, where they would be too many
	Assumptions []string
	Covariates  string // named early, since a glob may have taken more than was meant
	Verdict     *verdict
	Notes       []string

	Sections []result.Section
}

// A study is a result, with the questions that every part of a report asks of it.
type study struct{ *result.Result }

func newPage(r *result.Result) *page {
	s := study{r}
	p := &page{Title: s.title(), Facts: s.facts(), Answer: r.Answer, Verdict: newVerdict(r.Checks), Notes: s.notes()}
	if r.Question != nil {
		p.Assumptions, p.Covariates = r.Question.Assumptions, firstNames(r.Data.Covariates)
		s.answer(p)
	}
	// The tables of a design's details are for looking things up, so they follow its own plots.

	before := append([]result.Section{s.estimatesSection(), s.variantsSection()}, s.groupSections(false)...)
	appendix := []result.Section{
		s.rowsSection(), s.modelsSection(), s.repeatsSection(), s.methodsSection(), s.studySection(),
	}
	after := append(s.groupSections(true), appendix...)
	if s.hasCard() { // It has shown the groups.
		before, after = before[:1], slices.Concat(before[1:], after)
	}
	// The result's own sections claim their IDs first, since its checks link to them.
	ids := names{"checks": true, "answer": true, "segments": s.hasCard()}
	for _, sections := range [][]result.Section{r.Sections, before, after} {
		for i := range sections {
			sections[i].ID = ids.claim(sections[i].ID, "section")
		}
	}
	empty := func(s result.Section) bool { return len(s.Blocks) == 0 }
	p.Sections = slices.DeleteFunc(slices.Concat(before, r.Sections, after), empty)
	files := names{}
	for _, f := range p.figures() {
		f.Name = files.claim(f.Name, "figure")
	}
	if p.Verdict != nil {
		p.Verdict.link(p.Sections)
		p.Verdict.Tally += s.variantFailures()
	}
	if s.hasCard() {
		p.Card = s.card(p.Verdict)
	}
	return p
}

func (p *page) figures() []*result.Figure {
	var all []*result.Figure
	for _, s := range p.Sections {
		for _, b := range s.Blocks {
			if b.Figure != nil {
				all = append(all, b.Figure)
			}
		}
	}
	return all
}

// notes leaves out what a check that objects will say in the same words.
func (s study) notes() []string {
	return filter(s.Notes, func(note string) bool {
		return !slices.ContainsFunc(s.Checks, func(c result.Check) bool { return c.Advice != "" && c.Message == note })
	})
}

func (s study) title() string {
	if q := s.Question; s.Title == "" && q != nil {
		if len(q.Outcomes) == 1 {
			return "The effect of " + q.Treatment + " on " + q.Outcomes[0].Name
		}
		return "The effects of " + q.Treatment
	}
	return cmp.Or(s.Title, "Report")
}

func (s study) facts() []string {
	var facts []string
	if s.Question != nil && s.Question.Design != "" {
		facts = append(facts, "Design: "+s.Question.Design)
	}
	if d := s.Data; d.RowsUsed < d.RowsRead {
		facts = append(facts, num.Count(d.RowsUsed)+" of "+num.Counted(d.RowsRead, "row"))
	} else if d.RowsUsed > 0 {
		facts = append(facts, num.Counted(d.RowsUsed, "row"))
	}
	for i, count := range []int{s.Data.Units, s.Data.Clusters, len(s.Data.Covariates)} {
		if count > 0 {
			facts = append(facts, num.Counted(count, []string{"unit", "cluster", "covariate"}[i]))
		}
	}
	return facts
}

func firstNames(names []string) string {
	const most = 20
	if len(names) > most {
		return joined(names[:most]) + " and " + num.Count(len(names)-most) + " more"
	}
	return joined(names)
}

// joined lists names between commas or, if they hold commas themselves, semicolons.
func joined(names []string) string {
	if strings.Contains(strings.Join(names, ""), ",") {
		return strings.Join(names, "; ")
	}
	return strings.Join(names, ", ")
}

// names hands out names that are safe in a URL and on any file system, each once.
type names map[string]bool

func (taken names) claim(wish, fallback string) string {
	stem := strings.Join(strings.FieldsFunc(strings.ToLower(wish), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_'
	}), "-")
	stem = cmp.Or(stem[:min(len(stem), 60)], fallback)
	name := stem
	for i := 2; taken[name]; i++ {
		name = fmt.Sprintf("%s-%d", stem, i)
	}
	taken[name] = true
	return name
}

// groupBy splits items by key, in order of first appearance.
func groupBy[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

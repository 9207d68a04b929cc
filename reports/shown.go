package reports

import (
	"maps"
	"slices"
	"strings"

	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/words"
)

// shown returns a result from [asStored] as people read it, and its page.
func shown(stored *result.Result) (study, *page, error) {
	s := study{interpret.Worded(stored)}
	if len(stored.Labels) == 0 {
		return s, newPage(s.Result), nil
	}
	labelled, err := asStored(stored)
	if err != nil {
		return study{}, nil, err
	}
	words.Apply(labelled)
	labelled = interpret.Worded(labelled)
	p := newPage(labelled)
	// Files and anchors go by the data's own names, so that what links to them outlasts a change of wording.
	p.nameAs(newPage(s.Result))
	return study{labelled}, p, nil
}

// nameAs gives the sections and figures the names of those of a page that differs only in its words.
func (p *page) nameAs(other *page) {
	mine, theirs := p.figures(), other.figures()
	if len(mine) != len(theirs) || len(p.Sections) != len(other.Sections) {
		return
	}
	for k, f := range theirs {
		mine[k].Name = f.Name
	}
	for k, s := range other.Sections {
		p.Sections[k].ID = s.ID
	}
}

// labelsTable leads from a report's words back to the data's names.
func (s study) labelsTable() *result.Table {
	return tabulate("The report's words for the data's columns and levels.", slices.Sorted(maps.Keys(s.Labels)),
		field[string]{"Column", func(name string) string { return name }},
		field[string]{"Label", func(name string) string { return s.Labels[name].Label }},
		field[string]{"Levels", func(name string) string {
			var levels []string
			for _, level := range slices.Sorted(maps.Keys(s.Labels[name].Levels)) {
				levels = append(levels, level+": "+s.Labels[name].Levels[level])
			}
			return strings.Join(levels, "; ")
		}})
}

package pipeline

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/stat/graph"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// codebook matches a question, or a key to a column's codes, as in "1: yes" or "=1 if married".
var codebook = regexp.MustCompile(`[?=]|\d ?:`)

// isName reports whether a file's own label could stand for its column in a sentence.
func isName(label string) bool {
	const longest = 40
	return utf8.RuneCountInString(label) <= longest && !codebook.MatchString(label)
}

// labelsOf returns the words for the columns read: the study's, or else the file's own.
// Its problems are the labels that name nothing.
func (b bound) labelsOf(s spec.Spec, data load.Data, t *table.Table) (map[string]result.Label, error) {
	labels := map[string]result.Label{}
	for name, words := range data.Labels {
		derived := slices.ContainsFunc(s.Derive, func(d spec.Derived) bool { return d.Name == name })
		if !derived && isName(words) {
			labels[name] = result.Label{Label: words}
		}
	}
	known := b.names(s, data)
	var p study.Problems
	for _, l := range s.Labels {
		key := "labels." + l.Column
		if !slices.Contains(known, l.Column) {
			p.Refuse(key, fmt.Sprintf("labels: there is no column %q", l.Column), fault.Suggest(l.Column, known))
			continue
		}
		label := result.Label{Label: cmp.Or(strings.TrimSpace(l.Words.Label), labels[l.Column].Label)}
		if c := t.Column(l.Column); c != nil && len(l.Words.Levels) > 0 {
			label.Levels = levelLabels(c, l.Words.Levels, &p)
		}
		labels[l.Column] = label
	}
	maps.DeleteFunc(labels, func(name string, l result.Label) bool {
		return len(l.Levels) == 0 && (l.Label == "" || l.Label == name)
	})
	return labels, p.Err()
}

// names lists all that a label may be given to, in the study or in any of its variants.
func (b bound) names(s spec.Spec, data load.Data) []string {
	names, studies := slices.Clone(data.Available), []spec.Spec{s}
	if c := b.study.Treatment.Column; c != nil {
		names = append(names, c.Name())
	}
	if g, err := graph.Parse("graph", s.Graph); s.Graph != "" && err == nil {
		names = slices.Concat(names, g.Observed(), g.Latent())
	}
	for _, v := range s.Variants {
		varied, _ := studyfile.Vary(s, v) // Its problems are reported with the variant.
		studies = append(studies, varied)
	}
	for _, s := range studies {
		names = append(names, design.Of(s).Named(s)...)
		for _, o := range s.Outcome {
			names = append(names, o.Name)
		}
		for _, d := range s.Derive {
			names = append(names, d.Name)
		}
	}
	return names
}

// levelLabels keys the labels by what a result calls each level, however the study spelled it.
func levelLabels(c *table.Column, stated []spec.LevelLabel, p *study.Problems) map[string]string {
	levels, labels := level.Of(c), map[string]string{}
	for _, l := range stated {
		key := "labels." + c.Name() + ".levels." + l.Level
		k, err := levels.Find(l.Level)
		for _, problem := range fault.All(err) {
			p.Add(problem.In(key))
		}
		switch words := strings.TrimSpace(l.Label); {
		case err != nil:
		case k < 0:
			p.Refuse(key, fmt.Sprintf("labels: %q has no level %q", c.Name(), l.Level),
				fault.Suggest(l.Level, levels.Names()))
		case words != "":
			labels[level.Name(c, int(levels.First[k]))] = words
		}
	}
	return labels
}

// Package words puts a result's labels in the place of its columns' names and levels.
//
// A field that holds a name is replaced exactly. In a sentence a name must first be recognized: see prose.go.
package words

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/pipeline/result"
)

// A glossary holds the words for a result's names. No two names, or levels of one column, share their words.
type glossary struct {
	labels map[string]string
	levels map[string]map[string]string
	// treatment is the column whose levels are the arms.
	treatment string
	// starts lists, by their first word and the longest first, all columns and the levels that have labels.
	starts map[string][]string
	known  map[string]bool // the columns
	// filter is the study's `where`, which stays as it was typed.
	filter string
}

func newGlossary(r *result.Result) *glossary {
	g := &glossary{levels: map[string]map[string]string{}, starts: map[string][]string{}, known: map[string]bool{}}
	stated, spoken := map[string]string{}, map[string]bool{}
	for _, c := range r.Data.Columns {
		stated[c.Name] = ""
	}
	for _, d := range r.Data.Dropped {
		if d.Reason == "where" {
			g.filter = d.Detail
		}
	}
	for _, e := range r.Estimates {
		stated[e.Outcome] = ""
	}
	for name, l := range r.Labels {
		stated[name], g.levels[name] = l.Label, distinct(l.Levels)
		for level := range l.Levels {
			spoken[level] = true
		}
	}
	for name := range stated {
		g.known[name], spoken[name] = true, true
	}
	g.labels = distinct(stated)
	for _, name := range slices.Sorted(maps.Keys(spoken)) {
		if first := name[:wordEnd(name)]; first != "" {
			g.starts[first] = slices.Insert(g.starts[first], 0, name) // After any name that it starts with.
		}
	}
	return g
}

// distinct drops the labels that are empty, and adds the name to one that could be taken for another's.
func distinct(stated map[string]string) map[string]string {
	uses, labels := map[string]int{}, map[string]string{}
	for name, label := range stated {
		uses[cmp.Or(label, name)]++
	}
	for name, label := range stated {
		if label != "" && uses[label] > 1 {
			labels[name] = label + " (" + name + ")"
		} else if label != "" {
			labels[name] = label
		}
	}
	return labels
}

// name returns the words for what is a column's name, or else a phrase that may hold some.
func (g *glossary) name(s string) string {
	if g.known[s] {
		return cmp.Or(g.labels[s], s)
	}
	return g.prose(s)
}

func (g *glossary) level(column, level string) string {
	return cmp.Or(g.levels[column][level], level)
}

func (g *glossary) value(column string, v result.Value) result.Value {
	if label := g.levels[column][v.String()]; label != "" {
		return result.Text(label)
	}
	return v
}

// Apply changes r, which must share nothing with another result, so that it reads in its labels.
func Apply(r *result.Result) {
	if len(r.Labels) == 0 {
		return
	}
	g := newGlossary(r)
	if q := r.Question; q != nil {
		g.treatment = q.Treatment
		if strings.HasPrefix(r.Title, "The effect of "+cmp.Or(q.Treatment, "treatment")+" on ") &&
			!strings.Contains("\n"+r.Study, "\ntitle:") {
			_, outcome, _ := strings.Cut(strings.TrimPrefix(r.Title, "The effect of "+q.Treatment), " on ")
			r.Title = "The effect of " + g.name(cmp.Or(q.Treatment, "treatment")) + " on " + g.name(outcome)
		}
	}
	for k, e := range r.Estimates {
		r.Estimates[k].Detail = interpret.IsDetail(r, e) // It is told by names that are about to change.
	}
	title := r.Title
	g.walk(reflect.ValueOf(r).Elem(), "")
	r.Title = title
}

// walk visits every field, so that one added to a result is covered by what it is called.
func (g *glossary) walk(v reflect.Value, field string) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			g.walk(v.Elem(), field)
		}
	case reflect.Slice:
		for k := range v.Len() {
			g.walk(v.Index(k), field)
		}
	case reflect.String:
		v.SetString(g.text(field, v.String()))
	case reflect.Map:
		if by, ok := v.Interface().(result.By); ok && by != nil {
			v.Set(reflect.ValueOf(g.by(by)))
		}
	case reflect.Struct:
		if inner := g.special(v.Addr().Interface()); inner != nil {
			for f, value := range v.Fields() {
				inner.walk(value, f.Name)
			}
		}
	}
}

// aboutTheFile matches a note on how the data was read or what to write in the study, whose names stay as typed.
var aboutTheFile = regexp.MustCompile("`|^In \"|\\b(column|read|label|labels|code|codes)\\b")

func (g *glossary) text(field, s string) string {
	switch field {
	case "Outcome", "Treatment", "Covariate", "Covariates", "Target":
		return g.name(s)
	case "Arm", "Treated", "Control":
		return g.level(g.treatment, s)
	case "Answer", "Population", "Assumptions", "Methods", "Message", "Title", "Text", "Caption", "EffectOf",
		"Reason", "Cautions":
		return g.prose(s)
	case "Advice":
		return g.instruction(s)
	case "Notes":
		return g.rewrite(s, !aboutTheFile.MatchString(s))
	}
	return s
}

// special relabels what cannot be told by a field's name. It returns the glossary for the rest, if there is any.
func (g *glossary) special(part any) *glossary {
	switch p := part.(type) {
	case *result.Variant:
		if p.Question != nil {
			return g.of(p.Question.Treatment)
		}
	case *result.Estimate:
		if kind, isOf := strings.CutSuffix(p.EffectOn, " of "+p.Outcome); isOf {
			p.EffectOn = kind + " of " + g.name(p.Outcome)
		} else {
			p.EffectOn = g.prose(p.EffectOn)
		}
	case *result.Scorecard:
		for k, arm := range p.Ship {
			p.Ship[k] = g.value(g.treatment, arm)
		}
	case *result.ArmDecision:
		p.Arm = g.value(g.treatment, p.Arm)
	case *result.Metric:
		if rest, named := strings.CutPrefix(p.Name, p.Outcome); named {
			p.Name = g.name(p.Outcome) + rest
		}
		p.Arm = g.value(g.treatment, p.Arm)
		if p.Segment != "" {
			for key := range g.by(result.By{p.Segment: p.By[p.Segment]}) {
				p.Segment = key
			}
		}
	case *result.Outcome:
		p.Name = g.name(p.Name)
	case *result.Dropped:
		if p.Reason != "where" { // A filter is as it was typed.
			p.Detail = g.list(p.Detail)
		}
	case *result.Characteristics:
		arms := g.of(p.Column)
		p.Column = g.name(p.Column)
		return arms
	case *result.Characteristic:
		p.Name, p.Level = g.name(p.Name), g.level(p.Name, p.Level)
	case *result.Table:
		g.table(p)
		return nil
	case *result.Figure:
		g.figure(p)
		return nil
	case *result.Value, *result.Change:
		return nil
	}
	return g
}

// of returns the glossary in which the arms are the levels of that column.
func (g *glossary) of(column string) *glossary {
	other := *g
	other.treatment = column
	return &other
}

// ownKeys are the keys of a By that a design gives, and that a report may know.
var ownKeys = []string{interpret.ArmKey, interpret.QuantileKey, "cohort", "time", "event_time", "regime"}

func (g *glossary) by(by result.By) result.By {
	labelled := result.By{}
	for key, v := range by {
		switch words := g.name(key); {
		case key == interpret.ArmKey && !g.known[key]:
			labelled[key] = g.value(g.treatment, v)
		case key == interpret.ArmKey, key == interpret.QuantileKey, key == "regime":
			labelled[key] = g.value(key, v)
		case words != key && slices.Contains(ownKeys, words):
			labelled[words+" ("+key+")"] = g.value(key, v)
		default:
			labelled[words] = g.value(key, v)
		}
	}
	return labelled
}

func (g *glossary) table(t *result.Table) {
	t.Caption = g.prose(t.Caption)
	if len(t.Columns) > 0 && t.Columns[0] == "Key" { // It quotes study files.
		return
	}
	for _, row := range t.Rows {
		for j, v := range row[:min(len(row), len(t.Columns))] {
			column := t.Columns[j]
			if column == "Arm" {
				column = g.treatment
			}
			if row[j] = g.value(column, v); row[j].Text == v.Text && !v.IsNumber {
				row[j].Text = g.phrase(v.Text)
			}
		}
	}
	for j, heading := range t.Columns {
		if !isOrdinary(heading) || heading == strings.ToLower(heading) && len(heading) > 1 || !g.known[heading] {
			t.Columns[j] = g.phrase(heading)
		}
	}
}

func (g *glossary) figure(f *result.Figure) {
	f.Title, f.Caption = g.prose(f.Title), g.prose(f.Caption)
	f.X.Label, f.Y.Label = g.phrase(f.X.Label), g.phrase(f.Y.Label)
	for k, s := range f.Series {
		f.Series[k].Name = g.phrase(s.Name)
		for j, p := range s.Points {
			s.Points[j].Label = g.phrase(p.Label)
		}
	}
	node := func(name string) string { return cmp.Or(g.labels[name], name) }
	for k, n := range f.Nodes {
		f.Nodes[k].Name = node(n.Name)
	}
	for k, e := range f.Edges {
		f.Edges[k].From, f.Edges[k].To = node(e.From), node(e.To)
	}
}

// phrase is for a cell or a plot's label, which may be no more than a name or a level.
func (g *glossary) phrase(s string) string {
	if isNumeral(s) {
		return s
	}
	if words, isLevel := g.anyLevel(s); isLevel && !g.known[s] {
		return words
	}
	return g.list(s)
}

// list is for what may be names between commas.
func (g *glossary) list(s string) string {
	names := strings.Split(s, ", ")
	if g.known[s] || slices.ContainsFunc(names, func(name string) bool { return !g.known[name] }) {
		return g.name(s)
	}
	return strings.Join(num.Map(len(names), func(k int) string { return g.name(names[k]) }), ", ")
}

// anyLevel returns the words for a level whose column is not told: an arm, or else the level of just one column.
func (g *glossary) anyLevel(level string) (words string, found bool) {
	if words, found = g.levels[g.treatment][level]; found {
		return words, true
	}
	for _, levels := range g.levels {
		if other, has := levels[level]; has && found && other != words {
			return "", false
		} else if has {
			words, found = other, true
		}
	}
	return words, found && !isOrdinary(level)
}

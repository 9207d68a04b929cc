package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/yamltree"
	"github.com/causal/causal/pipeline/result"
)

// A fact is one named thing about a run.
type fact struct{ name, value string }

// A change is a fact's value in each run, which is empty where a run lacks it.
type change struct {
	name   string
	values []string
}

type changes []change

// differences returns the facts on which runs differ, in order of first appearance.
func differences(runs []Run, facts func(i int) []fact) changes {
	var all changes
	index := map[string]int{}
	for i := range runs {
		for _, f := range facts(i) {
			if _, seen := index[f.name]; !seen {
				index[f.name] = len(all)
				all = append(all, change{f.name, make([]string, len(runs))})
			}
			all[index[f.name]].values[i] = f.value
		}
	}
	return slices.DeleteFunc(all, func(c change) bool { return len(slices.Compact(slices.Clone(c.values))) == 1 })
}

// between names the facts on which two runs differ.
func (all changes) between(a, b int) []string {
	var names []string
	for _, c := range all {
		if c.values[a] != c.values[b] {
			names = append(names, c.name)
		}
	}
	return names
}

func (all changes) section(id, title, heading string, runs []string) result.Section {
	section := result.Section{ID: id, Title: title}
	if len(all) == 0 {
		return section
	}
	table := &result.Table{Columns: append([]string{heading}, runs...)}
	for _, c := range all {
		row := texts(c.name)
		for _, value := range c.values {
			if value == "" {
				value = "n/a"
			}
			row = append(row, result.Text(value))
		}
		table.Rows = append(table.Rows, row)
	}
	section.Blocks = []result.Block{{Table: table}}
	return section
}

func texts(cells ...string) []result.Value {
	row := make([]result.Value, len(cells))
	for i, cell := range cells {
		row[i] = result.Text(cell)
	}
	return row
}

func studyChanges(runs []Run) (changes, error) {
	facts := make([][]fact, len(runs))
	for i, run := range runs {
		study, problem := yamltree.Parse(run.Study)
		if problem != nil {
			return nil, fault.New("the study in results.json is damaged: %s", problem.What).At("%s", run.Name).
				Try("run that study again")
		}
		facts[i] = flatten("", study)
	}
	all := differences(runs, func(i int) []fact { return facts[i] })
	for _, c := range all {
		abbreviate(c.values)
	}
	return all, nil
}

// flatten gives each value its dotted key, as --set spells it.
func flatten(prefix string, study *yamltree.Node) []fact {
	var facts []fact
	for k, key := range study.Keys {
		if value := study.Items[k]; value.Shape == yamltree.Mapping {
			facts = append(facts, flatten(prefix+key.Text+".", value)...)
		} else {
			facts = append(facts, fact{prefix + key.Text, inline(value)})
		}
	}
	return facts
}

func inline(n *yamltree.Node) string {
	parts := num.Map(len(n.Items), func(k int) string { return inline(n.Items[k]) })
	switch n.Shape {
	case yamltree.List:
		return "[" + strings.Join(parts, ", ") + "]"
	case yamltree.Mapping:
		for k, key := range n.Keys {
			parts[k] = key.Text + ": " + parts[k]
		}
		return "{" + strings.Join(parts, ", ") + "}"
	default:
		return n.Text
	}
}

// abbreviate rewrites long lists as what each run adds to the first and takes
// from it. One covariate more among two hundred would otherwise go unseen.
func abbreviate(values []string) {
	const long = 8
	items := func(value string) []string { return strings.Split(strings.Trim(value, "[]"), ", ") }
	whole, first := values[0], items(values[0])
	if !strings.HasPrefix(whole, "[") || len(first) <= long {
		return
	}
	lacking := func(all, in []string) string {
		lacked := slices.DeleteFunc(slices.Clone(all), func(item string) bool { return slices.Contains(in, item) })
		return strings.Join(lacked, ", ")
	}
	for i, value := range values {
		if value == whole {
			values[i] = num.Counted(len(first), "name")
		} else if strings.HasPrefix(value, "[") && value != "[]" {
			values[i] = "the same"
			added, removed := lacking(items(value), first), lacking(first, items(value))
			if added != "" {
				values[i] += ", with " + added
			}
			if removed != "" {
				values[i] += ", without " + removed
			}
			if added == "" && removed == "" {
				values[i] += ", in another order"
			}
		}
	}
}

func checkChanges(runs []Run) changes {
	return differences(runs, func(i int) (facts []fact) {
		for _, c := range runs[i].Checks {
			facts = append(facts, fact{c.Name, string(c.Status)})
		}
		return facts
	})
}

func answerChanges(runs []Run) changes {
	return differences(runs, func(i int) (facts []fact) {
		for j, sentence := range runs[i].Answer {
			facts = append(facts, fact{fmt.Sprint(j + 1), sentence})
		}
		return facts
	})
}

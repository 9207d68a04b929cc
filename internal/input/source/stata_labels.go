package source

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/textfile"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
)

// variableLabels returns the words for the columns that were read, each from the first file that has some.
func (r *reading) variableLabels(read map[string]verdict) map[string]string {
	if wanted := r.Read.VariableLabels; wanted != nil && !*wanted {
		return nil
	}
	var labels map[string]string
	for _, p := range r.parts {
		for j, label := range p.layout().labels {
			name := p.layout().names[j]
			label, _ = textfile.Repair(label)
			label = norm.NFC.String(strings.Join(strings.Fields(label), " "))
			if _, wanted := read[name]; !wanted || label == "" || labels[name] != "" {
				continue
			}
			if labels == nil {
				labels = map[string]string{}
			}
			labels[name] = label
		}
	}
	return labels
}

// applyLabels turns codes into their labels, if every code has one. A 0/1 variable stays one, unless its labels
// contradict that, and so does a measurement with labels on a few values. Either way the column keeps both.
func applyLabels(fr *frame, v *vector, values []float64, set map[float64]string) content {
	missing := fr.missingIn(v.name)
	gaps := gapNumbers(missing)
	labels := distinctLabels(fr, set)
	used := map[float64]string{}
	allLabeled, binary := true, true
	for i, code := range values {
		label, has := labels[code]
		if slices.Contains(gaps, code) || has && slices.Contains(missing, set[code]) {
			values[i] = gap
		} else if !math.IsNaN(code) {
			allLabeled = allLabeled && has
			binary = binary && (code == 0 || code == 1)
			if has {
				used[code] = label
			}
		}
	}
	if len(used) == 0 {
		return numbers
	}
	codes := slices.Sorted(maps.Keys(used))
	listed := strings.Join(num.Map(min(len(codes), 6), func(k int) string {
		return fmt.Sprintf("%v is %.40q", codes[k], used[codes[k]])
	}), ", ")
	crossed := labelIsAnotherCode(used)
	if forced := fr.typeOf(v.name); forced == "number" || forced != "text" && (binary && !crossed || !allLabeled) {
		for _, code := range codes {
			v.label(code, table.Label{Code: code, Text: used[code]}, fr.file)
		}
		fr.note("%q is read as its codes, where %s.", v.name, listed)
		return numbers
	}
	if crossed && binary {
		fr.note("A number means a label of %q, and not a code: the code %s.", v.name, listed)
	} else if crossed {
		fr.note("Where value labels are themselves numbers, a number means the label, and not the code.")
	}
	for _, code := range codes {
		v.label(v.word([]byte(used[code])), table.Label{Code: code, Text: used[code]}, fr.file)
	}
	for i, code := range values {
		if label, ok := used[code]; ok {
			values[i] = v.word([]byte(label))
		}
	}
	fr.note("Variables with value labels are read as those labels (`read.types` with `number` keeps the codes).")
	return texts
}

// labelIsAnotherCode reports whether a number could mean two levels, as where pandas stores 1 and 2 as 0 and 1.
func labelIsAnotherCode(labels map[float64]string) bool {
	for code, label := range labels {
		if number, err := strconv.ParseFloat(label, 64); err == nil && number != code && labels[number] != "" {
			return true
		}
	}
	return false
}

// labelPeriods labels counts of weeks, months, quarters or half-years as Stata shows them: 722 months is 2020m3.
func (v *vector) labelPeriods(counts []float64, unit byte, f *file) {
	const firstYear, lastYear = 1000, 9999
	perYear := map[byte]float64{'w': 52, 'm': 12, 'q': 4, 'h': 2}[unit]
	for _, count := range counts {
		years := math.Floor(count / perYear)
		_, labeled := v.labels[math.Float64bits(count)]
		if year := 1960 + years; !labeled && count == math.Trunc(count) && year >= firstYear && year <= lastYear {
			text := fmt.Sprintf("%.0f%c%.0f", year, unit, count-years*perYear+1)
			v.label(count, table.Label{Code: count, Text: text}, f)
		}
	}
}

// distinctLabels returns a set of labels in which no two codes share one, and none is empty.
func distinctLabels(fr *frame, set map[float64]string) map[float64]string {
	labels, times := map[float64]string{}, map[string]int{}
	for code, label := range set {
		if label = norm.NFC.String(cell.Trim(fr.toUTF8(label))); label != "" {
			labels[code] = label
			times[label]++
		}
	}
	for code, label := range labels {
		if times[label] > 1 {
			labels[code] = level.Distinguished(label, code)
		}
	}
	return labels
}

// label records the code and label of the cells that hold a value.
func (v *vector) label(value float64, label table.Label, f *file) {
	if v.labels == nil {
		v.labels = map[uint64]table.Label{}
	}
	key := math.Float64bits(value)
	switch earlier, ok := v.labels[key]; {
	case !ok:
		v.labels[key] = label
	case earlier.Text != label.Text && v.problem == nil:
		v.problem = fault.New("in column %q, %v is %.40q here, but %.40q in an earlier file",
			v.name, label.Code, label.Text, earlier.Text).At("%s", f.name).Try("give every file the same value labels")
	case earlier.Code != label.Code: // The files agree only on the label.
		v.labels[key] = table.Label{Code: math.NaN(), Text: label.Text}
	}
}

// labeledRows returns one row for each label, before judging changes the cells.
func (v *vector) labeledRows() map[int]table.Label {
	rows, left := map[int]table.Label{}, maps.Clone(v.labels)
	for row := 0; row < len(v.values) && len(left) > 0; row++ {
		key := math.Float64bits(v.values[row])
		if label, ok := left[key]; ok {
			rows[row] = label
			delete(left, key)
		}
	}
	return rows
}

// withLabels gives a judged column the labels of those rows, unless the labels themselves became its numbers or dates.
func (v *vector) withLabels(c *table.Column, rows map[int]table.Label) *table.Column {
	if len(rows) == 0 || c.Kind() == table.Date || c.Kind() == table.Number && v.content == texts {
		return c
	}
	labels := make(map[string]table.Label, len(rows))
	for row, label := range rows {
		if text := c.Text(row); text != "" {
			labels[text] = label
		}
	}
	return c.Labeled(labels)
}

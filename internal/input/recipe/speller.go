package recipe

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
)

// A speller turns a new table's cells into the values of one of the study's columns, each cell by itself.
type speller struct {
	Column
	byWord   map[string]string  // the level that a folded word means, or "" if it could mean several
	byNumber map[float64]string // the same for a number or a code
	example  [2]string          // the first cell that was respelled, and its level
}

func newSpeller(c Column) *speller {
	s := &speller{Column: c, byWord: map[string]string{}, byNumber: map[float64]string{}}
	if c.Verbatim {
		return s
	}
	for _, name := range c.Levels {
		claim(s.byWord, wordOf(name), name)
		if label, labeled := c.Labels[name]; labeled && c.Kind == table.Category {
			claim(s.byNumber, label.Code, name)
		} else if value, ok := numberOf(name, ""); ok {
			claim(s.byNumber, value, name)
		}
	}
	return s
}

func claim[K comparable](meanings map[K]string, key K, name string) {
	if _, taken := meanings[key]; taken {
		name = ""
	}
	meanings[key] = name
}

// wordOf is equal for two spellings that the reader takes for one level.
func wordOf(text string) string {
	if cell.IsWord(text) {
		return "word " + cell.Fold(text)
	}
	return "code " + strings.ReplaceAll(text, "\u00a0", " ")
}

// numberOf reads a number that a float64 holds exactly enough to name a level.
func numberOf(text, decimal string) (float64, bool) {
	mark := byte('.')
	if decimal == "comma" {
		mark = ','
	}
	n, ok := cell.ParseNumber(text, mark)
	if !ok && decimal == "" {
		n, ok = cell.ParseNumber(text, ',')
	}
	return n.Value, ok && math.Abs(n.Value) < 1<<53
}

// level returns the level that a cell means, or "" for a gap. A cell that means none stays as it is.
func (s *speller) level(text, decimal string) string {
	if _, known := slices.BinarySearch(s.Levels, text); known || s.Verbatim {
		return text
	}
	value, numeric := numberOf(text, decimal)
	if truth, ok := cell.Truth(text); ok && slices.Equal(s.Levels, []string{"0", "1"}) {
		value, numeric = truth, true
	}
	name := s.byWord[wordOf(text)]
	if name == "" && numeric {
		name = s.byNumber[value]
	}
	switch allNumbers := len(s.byNumber) > 0 && len(s.Labels) == 0 && len(s.byNumber) >= len(s.Levels)*9/10; {
	case cell.Missing(text), name == "" && allNumbers && cell.MissingNumber(text):
		return ""
	case name == "":
		return text
	case s.example[0] == "":
		s.example = [2]string{text, name}
	}
	return name
}

// category returns c as levels, spelled as the study's were, with the extra rows below its own.
func (s *speller) category(c *table.Column, decimal string, extra []string) *table.Column {
	c = level.AsCategory(c)
	names := num.Map(len(c.Levels()), func(l int) string { return s.level(c.Levels()[l], decimal) })
	codes := append(make([]float64, 0, c.Len()+len(extra)), c.Values()...)
	for k := range extra {
		codes = append(codes, float64(len(names)+k))
	}
	names = append(names, extra...)
	for i, code := range codes {
		if !math.IsNaN(code) && names[int(code)] == "" {
			codes[i] = math.NaN()
		}
	}
	return table.Categories(s.Name, codes, names)
}

// asText reports whether the column's cells are read as text, to be judged here.
func (c Column) asText() bool {
	return c.Kind == table.Category || c.Kind == table.Binary || len(c.Levels) > 0
}

// numbers returns the number that each level of c spells, and the first row that spells none, or -1.
func (s *speller) numbers(c *table.Column, decimal string, missing []string) (values []float64, stray int) {
	strays := make([]bool, len(c.Levels()))
	byLevel := num.Map(len(strays), func(l int) float64 {
		text := c.Levels()[l]
		value, ok := cell.Truth(text)
		if !ok || s.Kind != table.Binary {
			value, ok = numberOf(text, decimal)
		}
		isGap := func(gap string) bool { other, numeric := numberOf(gap, ""); return numeric && other == value }
		if ok && slices.ContainsFunc(missing, isGap) || cell.MissingNumber(text) {
			return math.NaN()
		}
		_, err := strconv.ParseFloat(text, 64) // It also reads digits that are too many for a float64.
		strays[l] = !ok && err != nil
		return value
	})
	values = slices.Clone(c.Values())
	for i, code := range values {
		if math.IsNaN(code) {
			continue
		}
		if strays[int(code)] {
			return nil, i
		}
		values[i] = byLevel[int(code)]
	}
	return values, -1
}

// ballast returns the study's own values that an expression's meaning can turn on, such as labels and periods.
func (c Column) ballast() []string {
	const most = 5000
	if len(c.Levels) == 0 {
		return slices.Sorted(maps.Keys(c.Labels))
	}
	return c.Levels[:min(len(c.Levels), most)]
}

// remake returns a column as read, with that many rows of ballast below it. It also returns a stray row, or -1.
func (s *speller) remake(c *table.Column, r *Recipe, rows int) (made *table.Column, stray int) {
	extra := make([]string, rows)
	copy(extra, s.ballast())
	below := func(values []float64) []float64 {
		values = slices.Clip(values)
		for _, text := range extra {
			value, err := strconv.ParseFloat(text, 64)
			if err != nil {
				value = math.NaN()
			}
			values = append(values, value)
		}
		return values
	}
	switch utc, local := c.Clocks(); {
	case s.Kind == table.Category:
		made = s.category(c, r.Decimal, extra)
	case s.asText():
		values, stray := s.numbers(level.AsCategory(c), r.Decimal, r.NAValues)
		if stray >= 0 {
			return nil, stray
		}
		made = table.Numbers(s.Name, below(values))
		if len(s.Levels) > 0 {
			made = table.Integers(s.Name, append(s.digits(c, values, r.Decimal), extra...))
		}
	case c.Missing() < c.Len() && (c.Kind() == table.Category || (c.Kind() == table.Date) != (s.Kind == table.Date)):
		return nil, slices.IndexFunc(c.Values(), func(v float64) bool { return !math.IsNaN(v) })
	case s.Kind == table.Date && utc != nil:
		made = table.Zoned(s.Name, below(utc), below(local))
	case s.Kind == table.Date:
		made = table.Dates(s.Name, below(c.Values()))
	default:
		made = table.Numbers(s.Name, below(c.Values()))
	}
	if len(s.Labels) > 0 {
		labels := make(map[string]table.Label, len(s.Labels))
		for text, label := range s.Labels {
			labels[text] = table.Label(label)
		}
		made = made.Labeled(labels)
	}
	return made, -1
}

// digits returns the text of each of the values that c spells, as the study spelled it if it could.
func (s *speller) digits(c *table.Column, values []float64, decimal string) []string {
	spelled := s.category(c, decimal, nil)
	return num.Map(len(values), func(i int) string {
		text := spelled.Text(i)
		if value, err := strconv.ParseFloat(text, 64); err != nil || value != values[i] {
			return cell.NumberText(values[i])
		}
		return text
	})
}

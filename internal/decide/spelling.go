package decide

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/feature"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
)

// spellAs returns names, each in the spelling of the one known name that it stands
// for, if there is one. The reader judges each column alone, so a value can come
// out as 1 in one column and yes in another, or as Low and low.
//
// Short codes, where case can matter, are folded only if the lists share no name as
// they stand. Two spellings that names itself keeps apart stay apart.
func spellAs(known, names []string) []string {
	binary := allBits(known) || allBits(names)
	exact, byKey, held := map[string]bool{}, map[string][]string{}, map[string]bool{}
	for _, name := range known {
		key := spellingKey(name, binary)
		exact[name], byKey[key] = true, append(byKey[key], name)
	}
	shared := false
	for _, name := range names {
		held[name], shared = true, shared || exact[name]
	}
	return num.Map(len(names), func(k int) string {
		name := names[k]
		like := byKey[spellingKey(name, binary)]
		if exact[name] || len(like) != 1 {
			return name
		}
		_, truth := cell.Truth(name)
		_, notNumber := strconv.ParseFloat(name, 64)
		safe := !shared || notNumber == nil || truth && len(name) > 1 || cell.SameWord(name, like[0])
		if truth && binary || safe && !held[like[0]] {
			return like[0]
		}
		return name
	})
}

func allBits(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return name != "0" && name != "1" })
}

// spellingKey is equal for two spellings of one value. Yes and no are numbers only beside a binary column.
func spellingKey(name string, binary bool) string {
	number, err := strconv.ParseFloat(name, 64)
	if truth, ok := cell.Truth(name); ok && binary {
		number, err = truth, nil
	}
	if err == nil && math.Abs(number) < 1<<53 {
		return strconv.FormatFloat(number, 'g', -1, 64)
	}
	return cell.Fold(name)
}

// spell returns names as v spells them. A label and its code both name a level.
func (v Levels) spell(names []string) []string {
	names = slices.Clone(names)
	for j, name := range names {
		if v.labeled.Column == nil {
			break
		}
		if k, _ := v.labeled.Find(name); k >= 0 {
			names[j] = v.Names[k]
		}
	}
	return spellAs(v.Names, names)
}

// spellLevels returns the names of other's levels as v spells them. Where v has only codes, those of other count.
func (v Levels) spellLevels(other Levels) []string {
	names := v.spell(other.Names)
	for k, name := range names {
		if other.labeled.Column == nil || v.labeled.Column != nil || slices.Contains(v.Names, name) {
			continue
		}
		if label, ok := other.labeled.Label(k); ok && slices.Contains(v.Names, cell.NumberText(label.Code)) {
			names[k] = cell.NumberText(label.Code)
		}
	}
	return names
}

// respell returns c with its values spelled as the known ones are, and a note if that changed any.
func respell(c *table.Column, known Levels) (*table.Column, []string) {
	levels := LevelsOf(c)
	names := known.spellLevels(levels)
	for k, name := range names {
		if name == levels.Names[k] {
			continue
		}
		texts := make([]string, c.Len())
		for i, code := range levels.Of {
			if code >= 0 {
				texts[i] = names[code]
			}
		}
		note := fmt.Sprintf("In %q, other spellings of known values are matched to them, such as %.60q to %.60q.",
			c.Name(), levels.Names[k], name)
		return table.Texts(c.Name(), texts), []string{note}
	}
	return c, nil
}

// Codes returns the place of each name, however it is spelled, and adds those that are new.
func (v *Levels) Codes(names []string) []int32 {
	codes := make([]int32, len(names))
	for j, name := range v.spell(names) {
		k := slices.Index(v.Names, name)
		if k < 0 {
			k, v.Names = len(v.Names), append(v.Names, name)
		}
		codes[j] = int32(k)
	}
	return codes
}

// Spellings holds, by column, the levels that a new table's are matched to.
type Spellings map[string][]string

// Spellings returns the commonest levels, of at least so many rows, of those named columns that are text.
func (l Log) Spellings(names []string, fewestRows int) Spellings {
	const most = 1000
	s := Spellings{}
	for _, name := range names {
		c := l.Column(name)
		if c == nil {
			continue
		}
		if _, _, coded := level.LooksCoded(c); coded {
			c = level.AsCategory(c)
		}
		if c.Kind() != table.Category {
			continue
		}
		if common := feature.Commonest(feature.Counts(c, nil), fewestRows); len(common) > 0 {
			s[name] = num.Take(c.Levels(), common[:min(len(common), most)])
		}
	}
	return s
}

// verbatim returns the columns whose numbers must be read as they are spelled, since two known levels are one number.
func (s Spellings) verbatim() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		seen := map[float64]bool{}
		for _, known := range s[name] {
			number, err := strconv.ParseFloat(known, 64)
			if err == nil && seen[number] {
				names = append(names, name)
				break
			}
			seen[number] = err == nil || seen[number]
		}
	}
	return names
}

// Match respells the columns of t that are of the given kinds, and notes each that changed.
func (s Spellings) Match(t *table.Table, kinds ...table.Kind) (matched *table.Table, notes []string, err error) {
	columns := t.Columns()
	for j, c := range columns {
		if known := s[c.Name()]; known != nil && slices.Contains(kinds, c.Kind()) {
			var note []string
			columns[j], note = respell(c, Levels{Names: known})
			notes = append(notes, note...)
		}
	}
	matched, err = table.New(columns...)
	return matched, notes, err
}

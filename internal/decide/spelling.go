package decide

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/feature"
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

// respell returns c with its values spelled as the known ones are, and a note if that changed any.
func respell(c *table.Column, known []string) (*table.Column, []string) {
	levels := LevelsOf(c)
	names := spellAs(known, levels.Names)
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
	for j, name := range spellAs(v.Names, names) {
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
		if c == nil || c.Kind() != table.Category {
			continue
		}
		if common := feature.Commonest(feature.Counts(c, nil), fewestRows); len(common) > 0 {
			s[name] = num.Take(c.Levels(), common[:min(len(common), most)])
		}
	}
	return s
}

// Match respells the columns of t that are of the given kinds, and notes each that changed.
func (s Spellings) Match(t *table.Table, kinds ...table.Kind) (matched *table.Table, notes []string, err error) {
	columns := t.Columns()
	for j, c := range columns {
		if known := s[c.Name()]; known != nil && slices.Contains(kinds, c.Kind()) {
			var note []string
			columns[j], note = respell(c, known)
			notes = append(notes, note...)
		}
	}
	matched, err = table.New(columns...)
	return matched, notes, err
}

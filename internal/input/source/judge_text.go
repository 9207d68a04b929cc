package source

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/io/table"
)

func (t *trial) asCategories() (*table.Column, error) {
	if t.plain > 0 {
		if !t.verbatim && t.frame.format.text {
			return nil, errNeedsSpelling
		}
		return t.spellNumbers().asCategories()
	}
	levels := make([]string, len(t.terms))
	for i := range t.terms {
		term := &t.terms[i]
		levels[i], term.value = norm.NFC.String(term.text), float64(i)
		// A file that can store a gap does not need to spell one.
		spellsGap := t.forced == "" && t.content == undeclared && cell.Missing(term.text)
		if term.text == "" || spellsGap && !t.frame.isLevel(t.name, term.text) {
			term.value = gap
		}
	}
	if t.forced == "" && t.labels == nil {
		t.mergeCases(levels)
	}
	return table.Categories(t.name, t.settle(), levels), nil
}

// spellNumbers turns the numbers of a file that stores them as such into words, and surveys the column again.
func (t *trial) spellNumbers() *trial {
	spelled := map[float64]float64{}
	for row, value := range t.values {
		if math.IsNaN(value) {
			continue
		}
		word, ok := spelled[value]
		if !ok {
			word = math.Float64frombits(wordTag | uint64(len(t.words)))
			t.words = append(t.words, strconv.FormatFloat(value, 'f', -1, 64))
			spelled[value] = word
		}
		t.values[row] = word
	}
	t.answers, t.answered, t.plain = nil, 0, 0
	t.survey()
	return t
}

// plainSpaces replaces the no-break spaces of text, which no reader can tell from others.
func plainSpaces(text string) string { return strings.ReplaceAll(text, "\u00a0", " ") }

// mergeCases gives words that differ only in case or spacing their commonest
// spelling. Short codes and identifiers stay apart, since there case can
// matter, as it does between the genotypes AA and Aa.
func (t *trial) mergeCases(levels []string) {
	const mostLevels = 1000
	if len(t.answers) > mostLevels {
		return
	}
	var byCount []*term
	for i, a := range t.terms {
		if a.count > 0 && !math.IsNaN(a.value) {
			byCount = append(byCount, &t.terms[i])
		}
	}
	slices.SortFunc(byCount, func(a, b *term) int { return cmp.Or(b.count-a.count, a.first-b.first) })
	commonest := map[string]*term{}
	var merged, apart bool
	for _, a := range byCount {
		level := &levels[int(a.value)]
		folded := cell.Fold(*level)
		usual, ok := commonest[folded]
		switch {
		case !ok:
			commonest[folded] = a
		case *level == levels[int(usual.value)]:
		case cell.IsWord(a.text) && cell.IsWord(usual.text), plainSpaces(a.text) == plainSpaces(usual.text):
			*level = levels[int(usual.value)]
			if !merged {
				t.note("words that differ only in case, spacing or a full stop, such as %q and %q, are one level "+
					"(`read.types` with `text` keeps them apart)", usual.text, a.text)
			}
			merged = true
		case !apart:
			t.note("%q and %q are nearly the same, and are kept apart (`derive` can join them)", usual.text, a.text)
			apart = true
		}
	}
}

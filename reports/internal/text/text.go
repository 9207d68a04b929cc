// Package text cleans, measures and wraps the words of a report, for a
// terminal's cells and for a plot's pixels alike.
package text

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Clean returns s as one line that is safe in XML and on a terminal. Control
// characters become spaces, and marks that would reverse their neighbours go.
func Clean(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsControl(r), r == '\u2028', r == '\u2029':
			return ' '
		case unicode.Is(unicode.Bidi_Control, r), r == '\ufffe', r == '\uffff':
			return -1
		}
		return r
	}, s)
}

// CleanLines is [Clean] for text whose line breaks matter.
func CleanLines(s string) string {
	lines := strings.Split(strings.TrimRight(s, "\r\n"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(Clean(line), " ")
	}
	return strings.Join(lines, "\n")
}

// A Ruler gives a character's width.
type Ruler func(rune) float64

// Cells measures in a terminal's columns.
var Cells Ruler = cells

func cells(r rune) float64 {
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// Pixels measures in Helvetica, whose widths Arial and Liberation Sans share.
// Beyond ASCII the reader's font is unknown, and the guess errs wide.
func Pixels(size float64) Ruler {
	return func(r rune) float64 {
		switch {
		case r >= ' ' && r <= '~':
			return size * float64(helvetica[r-' ']) / 1000
		case r == '…':
			return size
		case unicode.IsUpper(r):
			return size * 0.8
		}
		return size * [...]float64{0, 0.64, 1.05}[int(cells(r))]
	}
}

// helvetica holds the printable ASCII characters' widths, in thousandths of the font's size.
var helvetica = [95]int{
	278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333, 278, 278,
	556, 556, 556, 556, 556, 556, 556, 556, 556, 556, 278, 278, 584, 584, 584, 556,
	1015, 667, 667, 722, 722, 667, 611, 778, 722, 278, 500, 667, 556, 833, 722, 778,
	667, 778, 722, 667, 611, 722, 667, 944, 667, 667, 611, 278, 278, 278, 469, 556,
	333, 556, 556, 500, 556, 556, 278, 556, 556, 222, 222, 500, 222, 833, 556, 556,
	556, 556, 333, 500, 278, 556, 500, 722, 500, 500, 500, 334, 260, 334, 584,
}

// Width returns the width of the widest line.
func (ruler Ruler) Width(lines ...string) float64 {
	widest := 0.0
	for _, line := range lines {
		sum := 0.0
		for _, r := range line {
			sum += ruler(r)
		}
		widest = max(widest, sum)
	}
	return widest
}

// Shorten cuts the middle from s until it fits. Long names tend to differ at their ends.
func (ruler Ruler) Shorten(s string, room float64) string {
	if ruler.Width(s) <= room {
		return s
	}
	runes := []rune(s)
	head, tail := 0, len(runes)
	for used := ruler('…'); head < tail; {
		next := head
		if head > len(runes)-tail {
			next = tail - 1
		}
		if used += ruler(runes[next]); used > room {
			break
		}
		if next == head {
			head++
		} else {
			tail--
		}
	}
	return string(runes[:head]) + "…" + string(runes[tail:])
}

// Wrap breaks s into lines that fit: at spaces, failing that after
// underscores, failing that anywhere. If most is positive, the last of that
// many lines is shortened to hold the rest.
func (ruler Ruler) Wrap(s string, room float64, most int) []string {
	var lines []string
	for s = strings.TrimSpace(s); s != ""; {
		if len(lines) == most-1 {
			return append(lines, ruler.Shorten(s, room))
		}
		end := ruler.lineEnd(s, room)
		lines = append(lines, strings.TrimSpace(s[:end]))
		s = strings.TrimSpace(s[end:])
	}
	return lines
}

func (ruler Ruler) lineEnd(s string, room float64) int {
	used, space, underscore := 0.0, 0, 0
	for i, r := range s {
		if r == ' ' {
			space = i
		}
		if used += ruler(r); used > room && i > 0 {
			switch {
			case space > 0:
				return space
			case underscore > 0:
				return underscore
			}
			return i
		}
		if r == '_' {
			underscore = i + 1
		}
	}
	return len(s)
}

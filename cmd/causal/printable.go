package main

import (
	"strings"
	"unicode"

	"github.com/causal/causal/internal/base/num"
)

// printable returns users' text as one line that cannot steer the terminal, or reverse what stands beside it.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsControl(r), r == '\u2028', r == '\u2029':
			return ' '
		case unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, text)
}

// printableLines is [printable] for a message of several lines.
func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	return strings.Join(num.Map(len(lines), func(i int) string { return printable(lines[i]) }), "\n")
}

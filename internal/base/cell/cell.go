// Package cell reads one value as people spell it: a number, a date, a yes or
// a no, or a gap. Which reading suits a whole column is its caller's to judge.
package cell

import (
	"strings"
	"unicode"
)

// Trim removes the spaces around text, the invisible ones included.
func Trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
}

// Missing reports whether text marks a gap even in a column of words.
func Missing(text string) bool {
	if len(text) > 6 {
		return false
	}
	switch strings.ToLower(text) {
	case "", "n/a", "n.a.", "#n/a", "#na", "<na>", "null", "(null)", `\n`:
		return true
	}
	return text == "NA" || text == "na" || text == "NaN" || text == "nan" // "Na" and "Nan" are names.
}

// MissingNumber reports whether text marks a gap among numbers or dates, where
// "none" or a dash cannot be an answer of its own.
func MissingNumber(text string) bool {
	if len(text) > 7 {
		return false
	}
	switch strings.ToLower(text) {
	case "na", "nan", "-nan", "nat", "n.a", "none", "nil", "missing", "-", "--", "---", "–", "—", ".", "..", "...", "?":
		return true
	}
	return Missing(text) || len(text) == 2 && text[0] == '.' && 'a' <= text[1] && text[1] <= 'z' // Stata's codes.
}

// Truth reads a yes as 1 and a no as 0.
func Truth(text string) (value float64, ok bool) {
	if len(text) > 5 {
		return 0, false
	}
	switch strings.ToLower(text) {
	case "true", "yes", "t", "y":
		return 1, true
	case "false", "no", "f", "n":
		return 0, true
	}
	return 0, false
}

// Switch is [Truth] for a value that someone typed as a setting, and so also takes 1, 0, on and off.
func Switch(text string) (on, ok bool) {
	switch strings.ToLower(text) {
	case "1", "on":
		return true, true
	case "0", "off":
		return false, true
	}
	value, ok := Truth(text)
	return value == 1, ok
}

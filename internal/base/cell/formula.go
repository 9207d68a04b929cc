package cell

import "strings"

// EscapeFormula puts an apostrophe before text that a spreadsheet would run as a formula.
func EscapeFormula(text string) string {
	if strings.IndexAny(strings.TrimSpace(text), "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}

package cell

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// SameWord reports whether a reader would take two texts for one level.
func SameWord(a, b string) bool { return a == b || IsWord(a) && IsWord(b) && Fold(a) == Fold(b) }

// Fold removes the differences that typing makes between two spellings of one word.
func Fold(text string) string {
	return strings.TrimSuffix(strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(text))), " "), ".")
}

// IsWord reports whether text is written as language is: no digits,
// and each word in capitals, in small letters or capitalized.
func IsWord(text string) bool {
	if utf8.RuneCountInString(text) < 3 || strings.ContainsFunc(text, unicode.IsDigit) {
		return false
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		_, size := utf8.DecodeRuneInString(word)
		if word != strings.ToUpper(word) && word[size:] != strings.ToLower(word[size:]) {
			return false
		}
	}
	return true
}

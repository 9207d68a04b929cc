package cell

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// A Number is a value with what its spelling said besides.
type Number struct {
	Value  float64
	Unit   string // a currency or "%", which is not applied to Value
	Digits string // its sign and digits, with any leading zeros, and any fraction that is not zero as it is written
}

// ParseNumber reads text with the given decimal mark. It allows marks between
// thousands, a currency or percent sign, and an accountant's minus.
func ParseNumber(text string, mark byte) (n Number, ok bool) {
	if strings.Contains(text, "\xef\xbc") { // East Asian keyboards type digits at full width.
		text = width.Fold.String(text)
	}
	body, negative, unit := strip(text)
	if strings.EqualFold(body, "inf") || strings.EqualFold(body, "infinity") {
		if negative {
			return Number{Value: math.Inf(-1)}, true
		}
		return Number{Value: math.Inf(1)}, true
	}
	body, exponent := cutExponent(body)
	whole, fraction, _ := strings.Cut(body, string(rune(mark)))
	whole, ok = ungroup(whole)
	if !ok || !allDigits(fraction) || whole == "" && fraction == "" {
		return n, false
	}
	if negative {
		whole = "-" + whole
	}
	value, err := strconv.ParseFloat(whole+"."+fraction+exponent, 64)
	n = Number{Value: value + 0, Unit: unit}
	if exponent == "" && strings.Trim(fraction, "0") == "" && strings.TrimPrefix(whole, "-") != "" {
		n.Digits = whole
	} else if exponent == "" && strings.TrimPrefix(whole, "-") != "" {
		n.Digits = whole + "." + fraction
	}
	return n, err == nil
}

var (
	minuses    = []string{"-", "−", "–"}
	currencies = []string{
		"USD", "EUR", "GBP", "CHF", "JPY", "CAD", "AUD", "INR", "CNY",
		"US$", "R$", "A$", "C$", "kr", "zł",
	}
)

// strip takes one sign and one unit from around a number, in any order.
func strip(text string) (body string, negative bool, unit string) {
	signed := false
	for {
		before := len(text)
		if !signed {
			text, negative, signed = cutSign(text)
		}
		if unit == "" {
			text, unit = cutUnit(text)
		}
		if len(text) == before {
			return text, negative, unit
		}
		text = Trim(text)
	}
}

func cutSign(text string) (rest string, negative, found bool) {
	if len(text) > 2 && text[0] == '(' && text[len(text)-1] == ')' {
		return text[1 : len(text)-1], true, true
	}
	for _, minus := range minuses {
		if rest, found = strings.CutPrefix(text, minus); found {
			return rest, true, true
		}
	}
	if rest, found = strings.CutSuffix(text, "-"); found {
		return rest, true, true
	}
	rest, found = strings.CutPrefix(text, "+")
	return rest, false, found
}

func cutUnit(text string) (rest, unit string) {
	first, firstSize := utf8.DecodeRuneInString(text)
	last, lastSize := utf8.DecodeLastRuneInString(text)
	if unicode.IsDigit(first) && unicode.IsDigit(last) {
		return text, ""
	}
	for _, code := range currencies {
		if rest, found := strings.CutPrefix(text, code); found {
			return rest, code
		}
		if rest, found := strings.CutSuffix(text, code); found {
			return rest, code
		}
	}
	switch {
	case unicode.Is(unicode.Sc, first):
		return text[firstSize:], string(first)
	case unicode.Is(unicode.Sc, last) || last == '%':
		return text[:len(text)-lastSize], string(last)
	}
	return text, ""
}

func cutExponent(text string) (mantissa, exponent string) {
	if e := strings.IndexAny(text, "eE"); e >= 0 {
		return text[:e], text[e:]
	}
	return text, ""
}

// ungroup removes the marks between thousands, if they are all alike and stand
// where they should: every three digits, or every two above the first thousand as in India.
func ungroup(whole string) (string, bool) {
	at := strings.IndexFunc(whole, func(r rune) bool { return r < '0' || r > '9' })
	if at < 0 {
		return whole, true
	}
	mark, _ := utf8.DecodeRuneInString(whole[at:])
	if at == 0 || at > 3 || whole[0] == '0' || !strings.ContainsRune(",.'’ \u00a0\u202f\u2009", mark) {
		return "", false
	}
	groups := strings.Split(whole, string(mark))
	for i, group := range groups[1:] {
		indian := mark == ',' && len(group) == 2 && i < len(groups)-2
		if !allDigits(group) || len(group) != 3 && !indian {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
}

func allDigits(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return true
}

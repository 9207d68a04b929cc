package source

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/level"
)

// A writing is what the plain numbers of a column show of how they were written. A program gives
// every fraction as many places, or else ends none with a zero. Codes such as 2.9 and 2.10 do neither.
type writing struct {
	places uint64 // a bit for each count of decimal places seen
	padded bool   // some fraction ends with a zero
}

func (w *writing) see(value float64, places int, last byte) {
	w.places |= 1 << (places & 63)
	if !w.padded && last == '0' && places > 0 && value != math.Trunc(value) {
		w.padded = true
	}
}

func (w *writing) join(other writing) {
	w.places, w.padded = w.places|other.places, w.padded || other.padded
}

func (w writing) mayBeCodes() bool { return w.padded && bits.OnesCount64(w.places>>1) > 1 }

// keepsSpelling reports whether the column's digits say more than its numbers do:
// it has both 07 and 7, or 2.10 beside 2.1 or 2.9.
func (t *trial) keepsSpelling() bool {
	type padding struct {
		whole  float64
		places int
	}
	var padded []padding
	zeroed := map[float64]string{}
	for _, a := range t.answers {
		if _, fraction, _ := strings.Cut(a.digits, "."); strings.HasSuffix(fraction, "0") {
			padded = append(padded, padding{math.Trunc(a.value), len(fraction)})
		}
		if len(a.digits) > 1 && a.digits[0] == '0' && a.digits[1] != '.' {
			zeroed[a.value] = a.digits
		}
	}
	if len(padded) == 0 && len(zeroed) == 0 {
		return false
	}
	places := make(map[float64]int, len(padded))
	for _, p := range padded {
		places[p.whole] = p.places
	}
	differs, binary := false, true
	for row := range t.values {
		value, digits := t.spelling(row)
		if math.IsNaN(value) {
			continue
		}
		_, fraction, _ := strings.Cut(digits, ".")
		n, isPadded := places[math.Trunc(value)]
		other, isZeroed := zeroed[value]
		differs = differs || isPadded && fraction != "" && n != len(fraction) || isZeroed && other != digits ||
			t.frame.twins[value]
		binary = binary && (value == 0 || value == 1)
	}
	return differs && !binary
}

// spelling returns a row's number and its digits, which are empty for a gap, an infinity or a power of ten.
func (t *trial) spelling(row int) (value float64, digits string) {
	value = t.values[row]
	if i, isWord := wordOf(value); isWord {
		if value = t.terms[i].value; !math.IsNaN(value) {
			digits = t.terms[i].digits
		}
	} else if num.Finite(value) {
		digits = strconv.FormatFloat(value, 'f', -1, 64)
	}
	return value, digits
}

// allDigits returns every row's digits, if each number has such and, unless fractions are allowed, is whole.
func (t *trial) allDigits(fractions bool) (all []string, ok bool) {
	all = make([]string, len(t.values))
	for row := range t.values {
		value, digits := t.spelling(row)
		if digits == "" && fractions {
			digits = cell.NumberText(value)
		}
		if digits == "" && !math.IsNaN(value) || !fractions && strings.Contains(digits, ".") {
			return nil, false
		}
		all[row] = digits
	}
	return all, true
}

// consult returns the columns to judge again, in the light of what the others showed.
func (r *reading) consult(names []string, verdicts map[string]verdict) (again []string) {
	orders := r.marks.orders
	r.twins = map[float64]bool{}
	for _, name := range names {
		v := verdicts[name]
		orders |= orderNamed[v.order]
		if _, _, coded := level.LooksCoded(v.column); coded {
			levels := level.Of(v.column)
			for _, k := range levels.Twins() {
				r.twins[levels.Value(int(k))] = true
			}
		}
	}
	for order, bit := range orderNamed {
		if orders == bit {
			r.order, r.info.Dates = order, order
		}
	}
	for _, name := range names {
		v := verdicts[name]
		// A next state that is always 2.10 must not become the state 2.1.
		besideTwins := v.padded && !v.column.Spelled() && len(r.twins) > 0 && onlyFewWith(v.column.Values(), r.twins)
		if v.unclearOrder && r.order != "" || besideTwins {
			again = append(again, name)
		}
	}
	return again
}

// onlyFewWith reports whether there are few distinct values, and one of them is wanted.
func onlyFewWith(values []float64, wanted map[float64]bool) (found bool) {
	const few = 50
	seen := map[float64]bool{}
	for _, value := range values {
		if !math.IsNaN(value) {
			seen[value], found = true, found || wanted[value]
		}
		if len(seen) > few {
			return false
		}
	}
	return found
}

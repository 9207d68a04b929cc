package cell

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// Plain reads the number at the start of b as a program would write it, with
// the given decimal mark, and returns the nearest float64, the bytes used and its decimal places.
// It uses none where a float64 would lose the spelling that tells two codes
// apart: an integer with leading zeros, or one of more than 15 digits.
func Plain(b []byte, mark byte) (value float64, used, places int) {
	start := 0
	if len(b) > 0 && b[0] == '-' {
		start = 1
	}
	mantissa, end := digits(b, start, 0)
	whole, fraction := end-start, 0
	if whole == 0 || whole > 1 && b[start] == '0' {
		return 0, 0, 0
	}
	if end < len(b) && b[end] == mark {
		from := end + 1
		mantissa, end = digits(b, from, mantissa)
		fraction = end - from
	}
	if end < len(b) && b[end]|0x20 == 'e' {
		value, used = slowly(b, exponentEnd(b, end), mark)
		return value, used, 0
	}
	switch {
	case whole > 15:
		return 0, 0, 0
	case whole+fraction > 19 && !fits(b[start:end], fraction):
		value, used = slowly(b, end, mark)
		return value, used, 0
	}
	value = Scaled(mantissa, fraction)
	if start == 1 && value != 0 {
		value = -value
	}
	return value, end, fraction
}

// fits reports whether a number of many digits is mostly leading zeros, so that [Scaled] can take it.
func fits(number []byte, fraction int) bool {
	return fraction <= MaxScale && number[0] == '0' && onlyZeros(number[2:max(2, len(number)-19)])
}

func onlyZeros(b []byte) bool {
	for _, c := range b {
		if c != '0' {
			return false
		}
	}
	return true
}

// digits adds the digits from b[i] onward to m, eight at a time where it can.
func digits(b []byte, i int, m uint64) (uint64, int) {
	for i+8 <= len(b) {
		x := binary.LittleEndian.Uint64(b[i:]) - 0x3030303030303030
		if (x|(x+0x7676767676767676))&0x8080808080808080 != 0 {
			break
		}
		x = (x*10 + x>>8) & 0x00ff00ff00ff00ff
		x = (x*100 + x>>16) & 0x0000ffff0000ffff
		m = m*1e8 + (x*10000+x>>32)&0xffffffff
		i += 8
	}
	for ; i < len(b) && b[i]-'0' <= 9; i++ {
		m = m*10 + uint64(b[i]-'0')
	}
	return m, i
}

// exponentEnd returns the end of the exponent that starts at b[e], or 0 if it has no digits.
func exponentEnd(b []byte, e int) int {
	from := e + 1
	if from < len(b) && (b[from] == '-' || b[from] == '+') {
		from++
	}
	if _, end := digits(b, from, 0); end > from {
		return end
	}
	return 0
}

func slowly(b []byte, end int, mark byte) (float64, int) {
	text := append(make([]byte, 0, 32), b[:end]...)
	for i, c := range text {
		if c == mark {
			text[i] = '.'
		}
	}
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return 0, 0
	}
	return value + 0, end
}

// MaxScale is the largest scale that [Scaled] takes: 5^27 is the last power of five below 2^64.
const MaxScale = 27

var powersOfFive = func() (p [MaxScale + 1]uint64) {
	p[0] = 1
	for i := 1; i < len(p); i++ {
		p[i] = 5 * p[i-1]
	}
	return p
}()

// Scaled returns the float64 nearest to m / 10^scale.
func Scaled(m uint64, scale int) float64 {
	if m == 0 || scale == 0 {
		return float64(m)
	}
	if m < 1<<53 && scale <= 22 {
		return float64(int64(m)) / math.Pow10(scale) // Both are exact, so one division rounds once.
	}
	// Divide by 5^scale to 62 or 63 bits, and keep a remainder in the lowest
	// bit, so that the conversion to 53 bits rounds as the exact quotient would.
	d := powersOfFive[scale]
	up, down := bits.LeadingZeros64(m), bits.LeadingZeros64(d)
	m, d = m<<up, d<<down
	q, r := bits.Div64(m>>2, m<<62, d)
	if r != 0 {
		q |= 1
	}
	return float64(int64(q)) * math.Float64frombits(uint64(1023+down-up-62-scale)<<52)
}

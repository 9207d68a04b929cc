package num

import (
	"math"
	"strconv"
	"strings"
)

// Format writes x for a sentence: about three significant digits, whole units
// kept, and commas between thousands.
func Format(x float64) string {
	size := math.Abs(x)
	switch {
	case math.IsNaN(x):
		return "n/a"
	case math.IsInf(x, 0):
		return strings.TrimPrefix(strings.Replace(strconv.FormatFloat(x, 'f', 0, 64), "Inf", "∞", 1), "+")
	case size >= 1e15 || size < 1000:
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
		if math.Abs(rounded) != 1000 {
			return strconv.FormatFloat(rounded+0, 'g', -1, 64)
		}
	}
	return Count(int(math.Round(x)))
}

// Count writes n with commas between thousands.
func Count(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Counted writes n and its noun, which takes an s unless n is one.
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}

// Percent writes a share as a percentage.
func Percent(share float64) string { return Format(100*share) + "%" }

// Some is [Listed] for a list that may be long: past six items, it counts the rest.
func Some(items []string) string {
	const most = 6
	if len(items) > most {
		items = append(items[:most-1:most-1], Count(len(items)-most+1)+" more")
	}
	return Listed(items)
}

// Listed joins items as a sentence would: "a, b and c".
func Listed(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

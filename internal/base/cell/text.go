package cell

import (
	"math"
	"strconv"
	"time"
)

// NumberText writes every digit of v, or "" for NaN.
func NumberText(v float64) string {
	switch {
	case math.IsNaN(v):
		return ""
	case v == 0:
		return "0"
	case math.Abs(v) >= 1e-4 && math.Abs(v) < 1e21:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// DateText writes days since 1970-01-01 as a date, with any time of day, or "" for NaN.
func DateText(days float64) string {
	switch {
	case math.IsNaN(days):
		return ""
	case math.IsInf(days, 1):
		return "infinity"
	case math.IsInf(days, -1):
		return "-infinity"
	}
	moment := time.UnixMilli(int64(math.Round(days * 24 * 60 * 60 * 1000))).UTC()
	if days == math.Floor(days) {
		return moment.Format(time.DateOnly)
	}
	return moment.Format("2006-01-02 15:04:05.999")
}

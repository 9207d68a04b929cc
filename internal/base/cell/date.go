package cell

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// SecondsPerDay converts between seconds and the days in which dates are held.
const SecondsPerDay = 24 * 60 * 60

// Days returns the days since 1970-01-01 of a moment that is given in ticks
// since then. Every format goes through it, so the same moment is the same float64.
func Days(ticks, perSecond int64) float64 {
	if ticks == math.MaxInt64 || ticks == -math.MaxInt64 { // DuckDB's infinities
		return math.Inf(int(ticks / math.MaxInt64))
	}
	return days(ticks/perSecond, ticks%perSecond*(1e9/perSecond))
}

// WholeDays is [Days] for a date that is stored as a count of them.
func WholeDays(count int32) float64 {
	if count == math.MaxInt32 || count == -math.MaxInt32 {
		return math.Inf(int(count))
	}
	return float64(count)
}

func days(seconds, nanoseconds int64) float64 {
	if nanoseconds < 0 {
		seconds, nanoseconds = seconds-1, nanoseconds+1e9
	}
	return (float64(seconds) + float64(nanoseconds)/1e9) / SecondsPerDay
}

// Moment is the inverse of [Days], to the millisecond.
func Moment(days float64) time.Time {
	return time.Unix(0, 0).UTC().AddDate(0, 0, int(days)).
		Add(time.Duration((days - float64(int(days))) * SecondsPerDay * 1e9)).Round(time.Millisecond)
}

const ordinalAndSeparator = `(?:st|nd|rd|th)?([-/. ]| ?, ?|\. )`

var (
	clockPattern = regexp.MustCompile(`(?i)(?:T|,? +| at )(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?([ap]m)?` +
		` ?(?:Z|UTC|GMT)?(?:([+-]\d\d):?(\d\d)?)?$`)
	datePattern = regexp.MustCompile(`(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?` +
		`(\d{1,4}|[a-z]{3,9})` + ordinalAndSeparator + `(\d{1,2}|[a-z]{3,9})` + ordinalAndSeparator + `(\d{1,4})$`)
	stataPattern = regexp.MustCompile(`(?i)^(\d{1,2})()([a-z]{3})()(\d{4})$`)
)

// ParseDate reads a date, with any time of day, as days since 1970-01-01 UTC.
// The order, "dmy", "mdy" or "ymd", applies only where the spelling does not
// show it; with no order such a spelling is not read.
func ParseDate(text, order string) (value float64, ok bool) {
	t, ok := ParseTime(text, order)
	return t.UTC, ok
}

// A Time is a moment in days since 1970-01-01, by UTC and by the clock that it was written in.
type Time struct {
	UTC, Local float64
	Zoned      bool // it was written with a zone
}

// Unzoned returns a time that has no zone.
func Unzoned(days float64) Time { return Time{UTC: days, Local: days} }

func timeOf(t time.Time, offset int, zoned bool) Time {
	nanoseconds := int64(t.Nanosecond())
	return Time{days(t.Unix(), nanoseconds), days(t.Unix()+int64(offset), nanoseconds), zoned}
}

var (
	zonePattern = regexp.MustCompile(`(?i)(Z|UTC|GMT|[+-]\d\d:?(\d\d)?)$`)
	endless     = map[string]float64{"infinity": math.Inf(1), "-infinity": math.Inf(-1)} // as databases write them
)

// ParseTime is [ParseDate] with the local time too.
func ParseTime(text, order string) (value Time, ok bool) {
	if len(text) < 6 || len(text) > 64 {
		return Time{}, false
	}
	for _, layout := range [...]string{time.DateOnly, time.DateTime, time.RFC3339} {
		if text[4] != '-' || len(text) < min(len(layout), 20) || layout == time.DateOnly && len(text) > len(layout) {
			continue
		}
		if t, err := time.Parse(layout, text); err == nil {
			_, offset := t.Zone()
			return timeOf(t, offset, layout == time.RFC3339), true
		}
	}
	if days, ok := endless[text]; ok {
		return Unzoned(days), true
	}
	zoned := strings.Contains(text, ":") && zonePattern.MatchString(text)
	text, clock, offset, ok := cutClock(text)
	if !ok {
		return Time{}, false
	}
	parts := datePattern.FindStringSubmatch(text)
	if parts == nil {
		if parts = stataPattern.FindStringSubmatch(text); parts == nil {
			return Time{}, false
		}
	}
	t, ok := calendar(parts[1], parts[3], parts[5], parts[2], parts[4], order)
	return timeOf(t.Add(clock), offset, zoned), ok
}

// cutClock removes the time of day from the end of text, and returns it as time since midnight UTC,
// with the seconds by which its zone is ahead.
func cutClock(text string) (rest string, clock time.Duration, offset int, ok bool) {
	if !strings.Contains(text, ":") {
		return text, 0, 0, true
	}
	m := clockPattern.FindStringSubmatch(text)
	if m == nil {
		return text, 0, 0, false
	}
	hour, minute, second := integer(m[1]), integer(m[2]), integer(m[3])
	ok = hour < 24 && minute < 60 && second <= 60
	if m[5] != "" {
		ok = ok && hour <= 12
		hour %= 12
		if strings.EqualFold(m[5], "pm") {
			hour += 12
		}
	}
	if m[6] != "" {
		offset = (integer(m[6])*60 + integer(m[6][:1]+m[7])) * 60
		second -= offset
	}
	clock = time.Duration((hour*60+minute)*60+second)*time.Second + time.Duration(integer((m[4] + "000000000")[:9]))
	return text[:len(text)-len(m[0])], clock, offset, ok
}

// calendar makes a day of three fields and the two marks between them.
func calendar(a, b, c, mark, nextMark, order string) (time.Time, bool) {
	switch {
	case !allDigits(a):
		order = "mdy"
	case allDigits(b) && (mark != nextMark || mark == " " || mark == ","):
		return time.Time{}, false
	case len(a) == 4:
		order = "ymd"
	case allDigits(b) && mark == "." && len(c) < 4 && len(a)+len(b) < 4:
		return time.Time{}, false // 1.2.10 is a version.
	case !allDigits(b) && (order != "ymd" || len(c) == 4), strings.HasPrefix(mark, ".") && order == "":
		order = "dmy"
	}
	var year, month, day string
	switch order {
	case "dmy":
		day, month, year = a, b, c
	case "mdy":
		month, day, year = a, b, c
	case "ymd":
		year, month, day = a, b, c
	}
	y, m, d := integer(year), monthNumber(month), integer(day)
	if len(year) == 2 {
		y = 1969 + (y+31)%100 // as POSIX has it: 69 is 1969 and 68 is 2068
	}
	t := time.Date(y, time.Month(m), d, 0, 0, 0, 0, time.UTC)
	return t, (len(year) == 2 || len(year) == 4) && len(day) <= 2 && int(t.Month()) == m && t.Day() == d
}

func monthNumber(text string) int {
	if allDigits(text) {
		return integer(text)
	}
	for m := time.January; m <= time.December; m++ {
		if name := m.String(); len(text) <= len(name) && strings.EqualFold(name[:len(text)], text) {
			return int(m)
		}
	}
	return 0
}

// integer reads digits that a pattern has matched; anything else is 0.
func integer(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// ParseCertainTime reads a date, or a month as its first day, unless the order of day and month is unclear.
func ParseCertainTime(text string) (Time, bool) {
	if month, err := time.Parse("2006-01", text); err == nil {
		return Unzoned(Days(month.Unix(), 1)), true
	}
	if when, ok := ParseTime(text, ""); ok {
		return when, true
	}
	dayFirst, isDayFirst := ParseTime(text, "dmy")
	monthFirst, isMonthFirst := ParseTime(text, "mdy")
	if isDayFirst {
		return dayFirst, !isMonthFirst || dayFirst == monthFirst
	}
	return monthFirst, isMonthFirst
}

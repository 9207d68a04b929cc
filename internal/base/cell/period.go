package cell

import (
	"regexp"
	"slices"
	"strings"
)

// A Period is a time written as text that is no date, such as 2024-Q1, Jan 2024 or wave 3.
type Period struct {
	Form  string  // only periods of one form can be compared
	Place float64 // a later period has a greater one
}

const partOfYear = `(q|qtr|quarter|h|half|s|semester|t|term|m|month|w|wk|week|p|period|)`

var (
	yearThenPart = regexp.MustCompile(`^(\D*)(\d{4})[-/._ ]*` + partOfYear + `[-_ ]*(\d{1,3})$`)
	partThenYear = regexp.MustCompile(`^` + partOfYear + `[-_ ]*(\d{1,2})[-/._, ]*(\d{4})$`)
	ordinalFirst = regexp.MustCompile(`^(\d)(q|h)[-/ ]*(\d{4})$`)
	namedMonth   = regexp.MustCompile(`^(?:([a-z]{3,9})[-/._, ]*(\d{4})|(\d{4})[-/._ ]*([a-z]{3,9}))$`)
	yearFirst    = regexp.MustCompile(`^\D*\d{4}(\D+\d{1,4})+\D*$`)
	oneNumber    = regexp.MustCompile(`^(\D*)(\d{1,9})(\D*)$`)
	digitRun     = regexp.MustCompile(`\d+`)
	countsDown   = regexp.MustCompile(`\b(ago|before|prior|earlier|lag|minus|left|until|bce?)\b|^(t ?)?[-−] ?#`)
	twoStages    = map[string]Period{
		"pre": {"pre", 0}, "post": {"pre", 1}, "before": {"before", 0}, "after": {"before", 1},
	}
)

// ParsePeriod reads a period whose place in time is plain from its text.
func ParsePeriod(text string) (Period, bool) {
	text = strings.ToLower(Trim(text))
	within := func(form, year string, part int) (Period, bool) {
		return Period{form, float64(integer(year)*1000 + part)}, true
	}
	if stage, ok := twoStages[text]; ok {
		return stage, true
	}
	if m := namedMonth.FindStringSubmatch(text); m != nil && monthNumber(m[1]+m[4]) > 0 {
		return within("year ", m[2]+m[3], monthNumber(m[1]+m[4]))
	}
	if m := ordinalFirst.FindStringSubmatch(text); m != nil {
		return within("year "+m[2], m[3], integer(m[1]))
	}
	// Q12011 is the first quarter of 2011, but a run of digits with no such letter is one number.
	joined := len(digitRun.FindAllString(text, 2)) == 1
	if m := partThenYear.FindStringSubmatch(text); m != nil && (!joined || initial(m[1]) == "q") {
		return within("year "+initial(m[1]), m[3], integer(m[2]))
	}
	if m := yearThenPart.FindStringSubmatch(text); m != nil && !joined {
		return within(m[1]+"year "+initial(m[3]), m[2], integer(m[4]))
	}
	form := digitRun.ReplaceAllString(text, "#")
	numbers := digitRun.FindAllString(text, -1)
	switch {
	case countsDown.MatchString(strings.ReplaceAll(strings.ReplaceAll(form, "_", " "), "#", " # ")), len(numbers) > 4:
		return Period{}, false
	case oneNumber.MatchString(text), yearFirst.MatchString(text):
		place := 0.0
		for _, number := range numbers {
			place = place*1e4 + float64(integer(number))
		}
		return Period{form, place}, true
	}
	return Period{}, false
}

// initial abbreviates a part of the year. The month, which needs no mark, has none.
func initial(part string) string {
	if part == "" || part[0] == 'm' {
		return ""
	}
	return part[:1]
}

// cycles holds the first and last numbers of the labels that start again, by the letters beside the number.
var cycles = map[string][2]float64{
	"q": {1, 4}, "quarter": {1, 4}, "m": {1, 12}, "month": {1, 12}, "w": {1, 52}, "wk": {1, 52}, "week": {1, 52},
	"fy": {0, 99}, "y": {0, 99}, "year": {0, 99}, "": {0, 99},
}

// OrderPeriods returns the form that distinct texts share, and their places, and whether their order is certain.
func OrderPeriods(texts []string) (form string, places []float64, ok bool) {
	for i, text := range texts {
		p, ok := ParsePeriod(text)
		if !ok || i > 0 && p.Form != form {
			return "", nil, false
		}
		form, places = p.Form, append(places, p.Place)
	}
	sorted := slices.Compact(slices.Sorted(slices.Values(places)))
	if len(sorted) < len(places) || len(places) == 0 {
		return "", nil, false
	}
	// FY98, FY99, FY00 are one run of years, which has a single gap if it is sorted as numbers.
	cycle, cyclic := cycles[strings.Trim(form, "#-_' ")]
	gaps := 0
	for i := range sorted[1:] {
		if sorted[i+1] > sorted[i]+1 {
			gaps++
		}
	}
	last := sorted[len(sorted)-1]
	wraps := cyclic && gaps == 1 && sorted[0] == cycle[0] && (last == cycle[1] || last == 53 && cycle[1] == 52)
	return form, places, !wraps
}

// PeriodsLater returns the place that lies so many steps after the last of some increasing places of one form.
func PeriodsLater(form string, places []float64, steps int) float64 {
	last := places[len(places)-1]
	if strings.Contains(form, "#") {
		return last + float64(steps)*(last-places[len(places)-2])
	}
	parts := map[byte]int{' ': 12, 'q': 4, 'h': 2, 's': 2, 't': 3, 'w': 52}[form[len(form)-1]]
	if parts == 0 {
		return last + float64(steps)
	}
	part := int(last)%1000 - 1 + steps
	return float64((int(last)/1000+part/parts)*1000 + part%parts + 1)
}

// NamesTime reports whether text is a part of a year, a month or a date, even one whose place in time is unclear.
func NamesTime(text string) bool {
	p, period := ParsePeriod(text)
	period = period && !strings.Contains(p.Form, "#") // I20 may be any kind of code.
	_, dayFirst := ParseDate(text, "dmy")
	_, monthFirst := ParseDate(text, "mdy")
	month := strings.TrimRight(text, "0123456789-/' ")
	return period || dayFirst || monthFirst || len(month) >= 3 && monthNumber(month) > 0
}

// Never reports whether text, where a time is expected, says that it never came.
func Never(text string) bool {
	text = strings.NewReplacer("_", " ", "-", " ").Replace(strings.ToLower(text))
	switch strings.TrimSuffix(text, " 00:00:00") {
	case "never", "never treated", "nevertreated", "not treated", "untreated", "control",
		"inf", "+inf", "infinity", "+infinity", "∞", "0000 00 00":
		return true
	}
	return strings.HasPrefix(text, "9999 12 31")
}

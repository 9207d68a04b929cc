package prepare

import (
	"strconv"
	"strings"
	"time"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

// A scale numbers values that follow each other: days, months or whole numbers.
type scale struct {
	number func(text string) (int, bool)
	spell  func(number int) string
}

func calendar(layout string, months bool) scale {
	return scale{
		func(text string) (int, bool) {
			t, err := time.Parse(layout, text)
			if months {
				return 12*t.Year() + int(t.Month()) - 1, err == nil
			}
			return int(t.Unix() / cell.SecondsPerDay), err == nil
		},
		func(n int) string {
			if months {
				return time.Date(0, time.Month(n+1), 1, 0, 0, 0, 0, time.UTC).Format(layout)
			}
			return time.Unix(int64(n)*cell.SecondsPerDay, 0).UTC().Format(layout)
		},
	}
}

var scales = []scale{
	calendar(time.DateOnly, false), calendar("20060102", false), calendar("2006-01", true), calendar("200601", true),
	{wholeNumber, strconv.Itoa},
}

func wholeNumber(text string) (int, bool) {
	n, err := strconv.ParseInt(text, 10, 32)
	return int(n), err == nil
}

// spellOut replaces each range FIRST..LAST with its values. One with no LAST ends at the last value present.
func spellOut(stated, present []string, most int) (values []string, err error) {
	tooMany := fault.New("that is over %s values here, which is the limit", num.Count(most))
	for _, text := range stated {
		from, to, isRange := strings.Cut(text, "..")
		if !isRange {
			values = append(values, text)
			continue
		}
		on, first, last, ok := rangeOf(strings.TrimSpace(from), strings.TrimSpace(to), present)
		if !ok {
			return nil, fault.New("%.60q is not a range of days, months or whole numbers", text).
				Try("write the first and the last, as in 2024-03-01..2024-03-14, 2024-01..2024-06 or 0..23")
		}
		if last-first >= most {
			return nil, tooMany
		}
		values = append(values, num.Map(last-first+1, func(k int) string { return on.spell(first + k) })...)
	}
	switch {
	case len(values) == 0:
		return nil, fault.New("there are no values").Try("list them, or give a range such as 2024-03-01..2024-03-14")
	case len(values) > most:
		return nil, tooMany
	}
	return values, nil
}

func rangeOf(from, to string, present []string) (on scale, first, last int, ok bool) {
	for _, on := range scales {
		if first, ok = on.number(from); !ok {
			continue
		}
		if to != "" {
			last, ok = on.number(to)
			return on, first, last, ok && first <= last
		}
		last = first
		for _, text := range present {
			if n, fits := on.number(text); fits {
				last = max(last, n)
			}
		}
		return on, first, last, true
	}
	return on, 0, 0, false
}

package pipeline_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/slow"
)

// Midnights of the first four months of 2024, in UTC.
const (
	inBerlin = "2023-12-31T23:00:00Z|2024-01-31T23:00:00Z|2024-02-29T23:00:00Z|2024-03-31T22:00:00Z"
	inTokyo  = "2023-12-31T15:00:00Z|2024-01-31T15:00:00Z|2024-02-29T15:00:00Z|2024-03-31T15:00:00Z"
	unclear  = "midnights of another zone"
)

func TestMidnightsInUTCNeedTheirZoneWhereItMatters(t *testing.T) {
	stamps := parquetPanel(t, "", func(i int) panelRow[time.Time, string] {
		when, _ := time.Parse(time.RFC3339, strings.Split(inBerlin, "|")[i%4])
		return panelRow[time.Time, string]{i / 4, when, []string{"", "2024-03-01"}[i/4%2], panelOutcome(i)}
	})
	for data, zone := range map[string]string{
		stamps:                             "Europe/Berlin",
		panelOf(inTokyo, "2024-03-01", ""): "Asia/Tokyo",
		panelOf(strings.ReplaceAll(inBerlin, "Z", ""), "2024-03-01", ""): "Europe/Berlin",
		panelOf(months, "2024-03-01T05:00:00Z", ""):                      "America/New_York",
	} {
		wantRefused(t, data, ofPanel, unclear)
		wantEffect(t, data, ofPanel+"read: {zone: "+zone+"}", 2)
	}
	wantRefused(t, stamps, "design: did; unit: u; time: d; first_treated: first; derive: {d: t + 7 - 7}", unclear)
	wantRefused(t, stamps, ofPanel+"read: {zone: Berlin}", "no time zone")
	wantEffect(t, panelOf(inBerlin, "2024-02-29", ""), ofPanel+"read: {zone: UTC}", 2)

	both := panelOf(inBerlin, "2024-02-29T23:00:00Z", "")
	wantEffect(t, both, ofPanel+`where: t > "2024-01-15"`, 2)
	for _, where := range []string{`t >= "2024-02-01"`, `month(t) in [2, 3, 4]`} {
		wantRefused(t, both, ofPanel+"where: "+where, unclear)
		if r := wantEffect(t, both, ofPanel+"read: {zone: Europe/Berlin}; where: "+where, 2); r.Data.RowsUsed != 120 {
			t.Errorf("%s keeps %d rows", where, r.Data.RowsUsed)
		}
	}
}

func TestACutoffMeetsItsScoreAsAnExpressionWould(t *testing.T) {
	slow.Test(t)
	const rows, design = 6000, "design: discontinuity; running: x; "
	jump := func(i int) float64 { return 2*num.Indicator(i >= rows/2) + wobble(i) }
	days := func(format string, hours int) string {
		return linesOf("x,y", rows, func(i int) string {
			return fmt.Sprint(time.Date(2024, 3, 1+i/100-30, hours, 0, 0, 0, time.UTC).Format(format), ",", jump(i))
		})
	}
	for _, cutoff := range []string{"2024-03-01", "2024-03", "2024-02-29T15:00:00Z"} {
		wantEffect(t, days("2006-01-02T15:04:05+09:00", 0), design+"cutoff: "+cutoff, 2)
	}
	wantRefused(t, days(time.RFC3339, -9), design+"cutoff: 2024-03-01", unclear)
	wantEffect(t, days(time.RFC3339, -9), design+"cutoff: 2024-03-01; read: {zone: Asia/Tokyo}", 2)

	y := variable{"y", jump, nil}
	score := func(i int) float64 { // In single precision 0.7 is below 0.7, and 500 rows have it.
		return 0.7 + float64(min(i-rows/2, max(0, i-rows/2-500)))/1e4
	}
	wantEffect(t, stataOf(rows, variable{"x", score, nil}, y), design+"cutoff: 0.7", 2)
	monthly := stataOf(rows, variable{"x", func(i int) float64 { return float64(692 + i/100) }, nil}, y)
	wantEffect(t, firstInMonths(monthly), design+"cutoff: 2020m3", 2)
}

// firstInMonths gives a Stata file's first variable the format of months since 1960.
func firstInMonths(data string) string { return strings.Replace(data, "%9.0g", "%tm\x00\x00", 1) }

func TestStatasMonthsAnswerToTheirNames(t *testing.T) {
	data := firstInMonths(stataOf(panelRows,
		variable{"t", func(i int) float64 { return float64(720 + i%4) }, nil},
		variable{"u", func(i int) float64 { return float64(i / 4) }, nil},
		variable{"a", func(i int) float64 { return float64(i / 4 % 2) }, nil},
		variable{"y", panelOutcome, nil}))
	const design = "design: did; unit: u; time: t; treatment: a; start: "
	for _, start := range []string{"2020m3", "2020-03", "Mar 2020", "722", `2020m3; where: t >= "2020m2"`} {
		wantEffect(t, data, design+start, 2)
	}
	wantRefused(t, data, design+"2020q1", "2020m1 to 2020m4")
}

package pipeline_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/parquet-go/parquet-go"
)

const (
	ofPanel   = "design: did; unit: u; time: t; first_treated: first; "
	panelRows = 160
)

// panelOutcome has four periods for each unit. Odd units gain 2 from the third.
func panelOutcome(i int) float64 { return float64(i/4+i%4+2*(i/4%2)*(i%4/2)) + wobble(i) }

func panelOf(periods, first, never string) string {
	return linesOf("u,t,first,y", panelRows, func(i int) string {
		return fmt.Sprint(i/4, ",", strings.Split(periods, "|")[i%4], ",", []string{never, first}[i/4%2], ",",
			panelOutcome(i))
	})
}

const months = "2024-01-01|2024-02-01|2024-03-01|2024-04-01"

func TestEveryWayOfWritingNever(t *testing.T) {
	for periods, first := range map[string]string{"1|2|3|4": "3", months: "2024-03-01", "w1|w2|w3|w4": "w3"} {
		for _, never := range []string{"", "0", "Inf", "infinity", "Never", "never treated", "9999", "9999-12-31"} {
			wantEffect(t, panelOf(periods, first, never), ofPanel, 2)
		}
	}
	const renamed = "design: did; unit: u; time: t; first_treated: g; derive: {g: first}"
	wantEffect(t, panelOf("1|2|3|4", "3", "Inf"), renamed, 2)
	wantRefused(t, panelOf(months, "2024-03-01", "1970-01-01"), ofPanel, "never or long ago")

	double, day := arrow.PrimitiveTypes.Float64, arrow.FixedWidthTypes.Date32
	for _, never := range []int{math.MaxInt32, 2932896} {
		fields := []arrow.Field{
			{Name: "u", Type: double}, {Name: "t", Type: day}, {Name: "first", Type: day}, {Name: "y", Type: double},
		}
		wantEffect(t, arrowOf(t, fields, panelRows, func(i int) []any {
			return []any{i / 4, 19000 + i%4, []int{never, 19002}[i/4%2], panelOutcome(i)}
		}), ofPanel, 2)
	}
	for _, never := range []float64{math.Inf(1), 0} {
		wantEffect(t, parquetPanel(t, "", func(i int) panelRow[float64, float64] {
			return panelRow[float64, float64]{i / 4, float64(1 + i%4), []float64{never, 3}[i/4%2], panelOutcome(i)}
		}), ofPanel, 2)
	}
}

type panelRow[Time, First any] struct {
	U     int     `parquet:"u"`
	T     Time    `parquet:"t"`
	First First   `parquet:"first"`
	Y     float64 `parquet:"y"`
}

func parquetPanel[Row any](t *testing.T, arrowSchema string, row func(i int) Row) string {
	t.Helper()
	rows := make([]Row, panelRows)
	for i := range rows {
		rows[i] = row(i)
	}
	var b bytes.Buffer
	if err := parquet.Write(&b, rows, parquet.KeyValueMetadata("ARROW:schema", arrowSchema)); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestATimeWithAZoneMeetsADateOnItsLocalDay(t *testing.T) {
	for _, clock := range []string{"T00:00:00+01:00", "T00:30:00+09:00", " 23:00 -0500"} {
		data := panelOf(strings.ReplaceAll(months, "-01|", "-01"+clock+"|")+clock, "2024-03-01", "")
		wantEffect(t, data, ofPanel, 2)
		for _, where := range []string{`t >= "2024-02-01"`, `month(t) > 1`, `coalesce(t, t) + 1 < "2024-04-01"`} {
			if r := wantEffect(t, data, ofPanel+"where: "+where, 2); r.Data.RowsUsed != 120 {
				t.Errorf("at %s, %s keeps %d rows", clock, where, r.Data.RowsUsed)
			}
		}
	}
	west := strings.ReplaceAll(months, "-01|", "-01T00:00:00-05:00|") + "T00:00:00-04:00"
	wantEffect(t, panelOf(west, "2024-03-01T05:00:00Z", ""), ofPanel, 2)
	wantEffect(t, panelOf(months, "2024-03-01T00:00:00-05:00", ""), ofPanel, 2)

	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	midnight := func(i int) time.Time { return time.Date(2024, time.Month(1+i%4), 1, 0, 0, 0, 0, berlin) }
	first := func(i int) string { return []string{"never", "2024-03-01"}[i/4%2] }
	fields := []arrow.Field{
		{Name: "u", Type: arrow.PrimitiveTypes.Int64},
		{Name: "t", Type: &arrow.TimestampType{TimeZone: "Europe/Berlin"}},
		{Name: "first", Type: arrow.BinaryTypes.String}, {Name: "y", Type: arrow.PrimitiveTypes.Float64},
	}
	wantEffect(t, arrowOf(t, fields, panelRows, func(i int) []any {
		return []any{i / 4, midnight(i).Unix(), `"` + first(i) + `"`, panelOutcome(i)}
	}), ofPanel, 2)
	var schema bytes.Buffer
	if err := ipc.NewWriter(&schema, ipc.WithSchema(arrow.NewSchema(fields, nil))).Close(); err != nil {
		t.Fatal(err)
	}
	message := base64.StdEncoding.EncodeToString(schema.Bytes()[:schema.Len()-8])
	wantEffect(t, parquetPanel(t, message, func(i int) panelRow[time.Time, string] {
		return panelRow[time.Time, string]{i / 4, midnight(i), first(i), panelOutcome(i)}
	}), ofPanel, 2)
}

func TestPeriodsAreInOrderOfTimeOrRefused(t *testing.T) {
	for _, periods := range []string{
		"Q3 2010|Q4 2010|Q1 2011|Q2 2011", "Q32010|Q42010|Q12011|Q22011", "Nov 2023|Dec 2023|Jan 2024|Feb 2024",
		"wave 8|wave 9|wave 10|wave 11", "2024m8|2024m9|2024m10|2024m11", "11/2023|12/2023|01/2024|02/2024",
		"2019/20|2020/21|2021/22|2022/23", "2023-W51|2023-W52|2024-W01|2024-W02",
	} {
		each := strings.Split(periods, "|")
		wantEffect(t, panelOf(periods, each[2], ""), ofPanel, 2)
		where := fmt.Sprintf("where: t >= %q", each[1])
		if r := wantEffect(t, panelOf(periods, each[2], ""), ofPanel+where, 2); r.Data.RowsUsed != 120 {
			t.Errorf("%s keeps %d rows", where, r.Data.RowsUsed)
		}
	}
	for _, periods := range []string{
		"FY98|FY99|FY00|FY01", "W51|W52|W01|W02", "t-4|t-3|t-2|t-1", "Nov|Dec|Jan|Feb",
		"4 years ago|3 years ago|2 years ago|1 years ago",
	} {
		wantRefused(t, panelOf(periods, strings.Split(periods, "|")[2], ""), ofPanel, "order is not plain")
	}
	wantRefused(t, panelOf("Nov|Dec|Jan|Feb", "Jan", ""), ofPanel+`where: t > "Nov"`, "cannot be put in order")
	dotted := panelOf("2023.8|2023.9|2023.10|2023.11", "2023.10", "")
	wantRefused(t, dotted, ofPanel, "a year and its part")
	wantEffect(t, dotted, ofPanel+"read: {types: {t: text, first: text}}", 2)
	wantRefused(t, panelOf("2024Q1|2024Q2|2024Q3|2024Q4", "2024Q3", "2025Q1"), ofPanel+"anticipation: 1", "just after")

	seasons := map[int32]string{1: "spring", 2: "summer", 3: "autumn", 4: "winter"}
	wantEffect(t, stataOf(panelRows, variable{"u", func(i int) float64 { return float64(i / 4) }, nil},
		variable{"t", func(i int) float64 { return float64(1 + i%4) }, seasons},
		variable{"first", func(i int) float64 { return float64(i / 4 % 2 * 3) }, nil},
		variable{"y", panelOutcome, nil}), ofPanel, 2)
}

func TestOneColumnOfDatesSettlesAnother(t *testing.T) {
	wantEffect(t, panelOf("05/01/2024|19/01/2024|02/03/2024|16/03/2024", "02/03/2024", ""), ofPanel, 2)
	wantEffect(t, panelOf("01/05/24|01/19/24|03/02/24|03/16/24", "03/02/24", "0"), ofPanel, 2)
	wantRefused(t, panelOf("01/01/2024|01/02/2024|01/03/2024|01/04/2024", "01/03/2024", ""), ofPanel, "unclear")
}

func TestARowOfUnitsMayNameOnlyOne(t *testing.T) {
	for _, units := range []string{",,,-", ",,,EUR", "-,-,,kg"} {
		wantEffect(t, strings.Replace(panelOf(months, "2024-03-01", ""), "\n", "\n"+units+"\n", 1), ofPanel, 2)
	}
}

package expression

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

var gap = math.NaN()

// sample's last row is missing throughout.
func sample(t testing.TB) *table.Table {
	sample, err := table.New(
		table.Numbers("x", []float64{-7, 0, 100, gap}),
		table.Numbers("ok", []float64{1, 0, 1, gap}),
		table.Texts("city", []string{"Zürich", "Oslo", "St-Malo", ""}),
		table.Dates("day", []float64{19782, -0.25, 0, gap}), // 29 February 2024, a Thursday
		table.Numbers("net pay", []float64{1, 2, 3, gap}),
		table.Numbers("re.78", []float64{4, 5, 6, gap}),
		table.Numbers("count", []float64{1, 1, 2, gap}),
		table.Integers("id", []string{"9007199254740992", "9007199254740993", "012", ""}),
	)
	if err != nil {
		t.Fatal(err)
	}
	return sample
}

func run(t testing.TB, text string) (Result, error) {
	e, err := Parse(text)
	if err != nil {
		return Result{}, err
	}
	return e.Evaluate(t.Context(), "new", sample(t))
}

func TestExpressionsMatchHandArithmetic(t *testing.T) {
	for text, want := range map[string]string{
		"x + 2 * ok - 1":                   "-6|-1|101|",
		"7 / 2 + 0 * x":                    "3.5|3.5|3.5|",
		"-x ^ 2":                           "-49|0|-10000|",
		"x ^ 0":                            "1|1|1|",
		"x % 3":                            "2|0|1|",
		"1 / x > 0":                        "0||1|",
		"log10(x * 10)":                    "||3|",
		"floor(x / 2)":                     "-4|0|50|",
		"round(x / 3, 1)":                  "-2.3|0|33.3|",
		"max(x, 0, ok)":                    "1|0|100|",
		"`net pay` + re.78 + count":        "6|8|11|",
		"x > 0 || true":                    "1|1|1|1",
		"x > 0 && false":                   "0|0|0|0",
		"x >= 0 and ok":                    "0|0|1|",
		"not (x > 0)":                      "1|1|0|",
		"-10 < x < 50":                     "1|1|0|",
		"x in [-7, 100]":                   "1|0|1|",
		"x not in 0..100":                  "1|0|0|",
		"x in []":                          "0|0|0|0",
		`city != "Oslo"`:                   "1|0|1|",
		`lower(city) in ["oslo", "bern"]`:  "0|1|0|",
		`ok == "yes"`:                      "1|0|1|",
		"ok == true":                       "1|0|1|",
		"ok == 2":                          "0|0|0|",
		"x == nil":                         "0|0|0|1",
		`city != ""`:                       "1|1|1|0",
		"missing(city)":                    "0|0|0|1",
		"x ?? 5":                           "-7|0|100|5",
		`coalesce(city, "none")`:           "Zürich|Oslo|St-Malo|none",
		"x > 0 ? log10(x) : 0":             "0|0|2|",
		"ifelse(x == 0, nil, x)":           "-7||100|",
		`ok ? "in" : "out"`:                "in|out|in|",
		`city + "/" + text(ok)`:            "Zürich/1|Oslo/0|St-Malo/1|",
		"substring(city, 2, 2)":            "ür|sl|t-|",
		`part(city, "-", 2)`:               "||Malo|",
		"len(city)":                        "6|4|7|",
		`city matches "^[OS]"`:             "0|1|1|",
		`city not contains "o"`:            "1|0|0|",
		"number(substring(x, 1, 2)) + 1":   "-6|1|11|",
		"year(day) * 100 + month(day)":     "202402|196912|197001|",
		"weekday(day) * 100 + hour(day)":   "400|318|400|",
		"day(day)":                         "29|31|1|",
		`day >= "1970-01-01"`:              "1|0|1|",
		`day - date("1970-01-03")`:         "19780|-2.25|-2|",
		"day + 1":                          "2024-03-01|1970-01-01 18:00:00|1970-01-02|",
		"id":                               "9007199254740992|9007199254740993|012|",
		"id % 2":                           "0|1|0|",
		"id % -10":                         "-8|-7|-8|",
		"(id - 9007199254740990) > 2":      "0|1|0|",
		`city == "OSLO"`:                   "0|1|0|",
		"id == 9007199254740993":           "0|1|0|",
		`id in ["9007199254740992", "12"]`: "1|0|1|",
		"band(x, [-1, 100])":               "1: under -1|2: -1 to under 100|3: 100 or more|",
		"quantiles(x, 2)":                  "1: up to 0|1: up to 0|2: over 0|",
	} {
		got, err := run(t, text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if shown := strings.Join(num.Map(4, got.Column.Text), "|"); shown != want {
			t.Errorf("%s = %s, want %s", text, shown, want)
		}
	}
}

func TestSurprisesAreNoted(t *testing.T) {
	for text, want := range map[string]string{
		"log(x)":              "2 undefined results",
		`city != "Olso"`:      `did you mean "Oslo"`,
		`city != "oslo"`:      `taken as the level "Oslo"`,
		"floor(id / 10)":      "last digits",
		"quantiles(count, 4)": "2 groups in place of 4",
		"x > 0 ? log(x) : 0":  "",
	} {
		got, err := run(t, text)
		notes := strings.Join(got.Notes, "; ")
		if err != nil || !strings.Contains(notes, want) || want == "" && notes != "" {
			t.Errorf("%s notes %q, %v; want %q", text, notes, err, want)
		}
	}
}

var refused = map[string]string{
	"x = 1":                     "compare with ==",
	"x // 2":                    "floor(a / b)",
	"xx + 1":                    `did you mean "x"`,
	"ln(x)":                     `did you mean "log"`,
	"log(x, 2)":                 "write log(x)",
	"city * 2":                  "city is text",
	"city > 5":                  "only one is text",
	"x && ok":                   "a condition is needed",
	"not x > 0":                 "parentheses",
	`x == "many"`:               "not a number",
	`day > "01/02/2024"`:        "not a date",
	"day > 2020":                "a date is needed",
	"band(x, [5, 1])":           "increasing order",
	"band(x, [])":               "band is given",
	"band(x, [ok])":             "fixed values",
	"min(city, city)":           "not text",
	"1..1000000000":             "can only follow",
	"map(1..9, # * 2)":          "no function",
	`repeat("x", 1000000000)`:   "no function",
	"now()":                     "no function",
	"let y = x; y + y":          "not something",
	"x[1]":                      "not something",
	"$env":                      "no column",
	strings.Repeat("(", 30_000): "limit",
}

func TestMistakesAreExplained(t *testing.T) {
	for text, want := range refused {
		if _, err := run(t, text); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s gives %v, want %q", text, err, want)
		}
	}
}

// The parser shares the middle of a chained comparison, so nesting could double the work at each level.
func TestNestingCannotMultiplyTheWork(t *testing.T) {
	for _, shape := range []string{"(0 <= X <= 1)", "(X in [0, 1, 1])"} {
		text := "ok"
		for range 200 {
			text = strings.Replace(shape, "X", text, 1)
		}
		if _, err := run(t, text); err != nil && !errors.Is(err, fault.ErrInput) {
			t.Error(err)
		}
	}
}

func TestColumnsAreListedOnce(t *testing.T) {
	e, err := Parse("log(a) + `b c` * a > d.e || f in ['`g`', h]")
	if want := []string{"a", "b c", "d.e", "f", "h"}; err != nil || !slices.Equal(e.Columns(), want) {
		t.Errorf("got %v, %v; want %v", e.Columns(), err, want)
	}
}

func FuzzExpression(f *testing.F) {
	for text := range refused {
		f.Add(text[:min(len(text), 100)])
	}
	f.Add(`x in [1, nil] ? band(day, ["2020-01-01"]) : coalesce(part(city, "-", 1), text(round(-x, 2)))`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := run(t, text); err != nil && !errors.Is(err, fault.ErrInput) {
			t.Fatal(err)
		}
	})
}

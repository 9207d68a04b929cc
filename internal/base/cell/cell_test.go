package cell

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

// checkPlain compares Plain with the standard library, on whatever part of text it takes.
func checkPlain(t *testing.T, text string) (used int) {
	got, used, _ := Plain([]byte(text), '.')
	if used == 0 {
		return 0
	}
	want, err := strconv.ParseFloat(text[:used], 64)
	if err != nil || got != want {
		t.Fatalf("Plain(%q) = %v after %d bytes, want %v, %v", text, got, used, want, err)
	}
	return used
}

func TestPlainGivesTheNearestFloat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		x := random.NormFloat64() * math.Pow10(random.IntN(24)-12)
		text := strconv.FormatFloat(x, "fge"[random.IntN(3)], random.IntN(28)-1, 64)
		if used := checkPlain(t, text+","); used != len(text) {
			t.Fatalf("Plain took %d bytes of %q", used, text)
		}
	}
	// Each lies at or just beside the midpoint of two floats.
	for _, text := range []string{
		"4503599627370496.5", "4503599627370497.5", "4503599627370496.501", "1125899906842624.125",
		"1125899906842624.375",
	} {
		whole, fraction, _ := strings.Cut(text, ".")
		m, _ := strconv.ParseUint(whole+fraction, 10, 64)
		if want, _ := strconv.ParseFloat(text, 64); Scaled(m, len(fraction)) != want {
			t.Errorf("Scaled makes %s into %v", text, Scaled(m, len(fraction)))
		}
	}
}

func TestPlainLeavesCodesAlone(t *testing.T) {
	for _, text := range []string{
		"007", "9007199254740993", "9007199254740993.0", "18446744073709551616", "1e", "1e999", "-", "",
	} {
		if _, used, _ := Plain([]byte(text), '.'); used != 0 {
			t.Errorf("Plain took %d bytes of %q", used, text)
		}
	}
}

func TestParseNumber(t *testing.T) {
	for text, want := range map[string]float64{
		"1,234.5": 1234.5, "12,34,567": 1234567, "1 234": 1234, "-$5": -5, "$-5": -5, "(5.5)": -5.5, "5-": -5,
		"+.5": 0.5, "5.": 5, "5 EUR": 5, "1E3": 1000,
	} {
		if got, ok := ParseNumber(text, '.'); !ok || got.Value != want {
			t.Errorf("ParseNumber(%q) = %v, %v; want %v", text, got, ok, want)
		}
	}
	for _, text := range []string{
		"", ".", "$", "1,23", "0,123", "1234,567", "1,234 567", "1.2.3", "--5", "5-6", "$5%", "0x10", "1_000", "e5",
		"1e", "NaN",
	} {
		if got, ok := ParseNumber(text, '.'); ok {
			t.Errorf("ParseNumber(%q) = %v", text, got)
		}
	}
}

func TestParseDate(t *testing.T) {
	for _, c := range []struct{ text, order, want string }{
		{"1969-12-31 23:59:59.5", "", "1969-12-31 23:59:59.5"},
		{"2024/2/9", "dmy", "2024-02-09 00:00:00"},
		{"09.02.2024", "", "2024-02-09 00:00:00"},
		{"09.02.2024", "mdy", "2024-09-02 00:00:00"},
		{"01/02/03", "ymd", "2001-02-03 00:00:00"},
		{"01/02/69", "mdy", "1969-01-02 00:00:00"},
		{"Fri, 9 Feb 2024 12:30:00 GMT", "", "2024-02-09 12:30:00"},
		{"Sept 9, 2024 12:30 am", "", "2024-09-09 00:30:00"},
		{"2024-02-09 23:00-03:30", "", "2024-02-10 02:30:00"},
		{"01/02/2024", "", ""},
		{"2023-02-29", "", ""},
		{"2024-02-09 25:00", "", ""},
		{"555-12-1234", "mdy", ""},
	} {
		got := ""
		if days, ok := ParseDate(c.text, c.order); ok {
			got = Moment(days).Format(time.DateTime + ".999")
		}
		if got != c.want {
			t.Errorf("ParseDate(%q, %q) = %q, want %q", c.text, c.order, got, c.want)
		}
	}
}

func FuzzCell(f *testing.F) {
	for _, seed := range []string{
		"-1234.5e-3", "0.000000000000000000012345", "($1,234.50)", "31 Jan 2024 1:02:03 PM +01:00", "01/02/03",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if used := checkPlain(t, text); used > 0 && used == len(text) {
			plain, _, _ := Plain([]byte(strings.ReplaceAll(text, ".", ",")), ',')
			if n, ok := ParseNumber(text, '.'); !ok || n.Value != plain {
				t.Errorf("%q is %v when plain, but %v, %v in general", text, plain, n, ok)
			}
		}
		ParseNumber(text, ',')
		ParseDate(text, "dmy")
		ParseDate(text, "")
	})
}

package source

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// show writes a table as "name:kind=a|b|c", one column after another.
func show(t *table.Table) string {
	var columns []string
	for _, c := range t.Columns() {
		columns = append(columns,
			fmt.Sprintf("%s:%s=%s", c.Name(), c.Kind(), strings.Join(num.Map(c.Len(), c.Text), "|")))
	}
	return strings.Join(columns, " ")
}

func readBytes(t testing.TB, name, data string, o Options) (*table.Table, Info, error) {
	o.FS = fstest.MapFS{name: {Data: []byte(data)}}
	return Read(t.Context(), name, o)
}

func wantTable(t *testing.T, name, data string, o Options, want string) Info {
	t.Helper()
	got, info, err := readBytes(t, name, data, o)
	if err != nil {
		t.Fatal(err)
	}
	if show(got) != want {
		t.Errorf("got  %s\nwant %s", show(got), want)
	}
	return info
}

func wantRefusal(t *testing.T, err error, parts ...string) {
	t.Helper()
	if !errors.Is(err, fault.ErrInput) {
		t.Fatalf("got %v, want a refusal", err)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q does not say %q", err, part)
		}
	}
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text)) // A buffer takes anything.
	w.Close()
	return b.String()
}

const (
	cleanCSV   = "id,pay,ok,city,day\n1,1234.5,1,Zürich,2024-01-31\n2,-0.25,0,Oslo,2024-02-01\n3,,1,Oslo,2024-03-02\n"
	cleanTable = "id:number=1|2|3 pay:number=1234.5|-0.25| ok:binary=1|0|1 " +
		"city:category=Zürich|Oslo|Oslo day:date=2024-01-31|2024-02-01|2024-03-02"
)

func spellings() map[string]string {
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanCSV) }
	wide := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(order, mark).NewEncoder().String(with(",", "\t"))
		return text
	}
	encoder, _ := zstd.NewWriter(nil)
	header, body, _ := strings.Cut(cleanCSV, "\n")
	return map[string]string{
		"clean":              cleanCSV,
		"byte-order mark":    "\ufeff" + cleanCSV,
		"CRLF":               with("\n", "\r\n"),
		"CR":                 with("\n", "\r"),
		"CR CR LF":           with("\n", "\r\r\n"),
		"no last line end":   strings.TrimSpace(cleanCSV),
		"tabs":               with(",", "\t"),
		"pipes":              with(",", "|"),
		"aligned by spaces":  with(",,", "   NA ", ",", "  "),
		"decimal commas":     with(",", ";", ".", ","),
		"separator hint":     "sep=;\n" + with(",", ";"),
		"German thousands":   with("1234.5", "1.234,50 €", ",", ";", ".", ","),
		"French thousands":   with("1234.5", "1\u202f234,5", ",", ";", ".", ","),
		"Swiss thousands":    with("1234.5", "CHF 1'234.5"),
		"accounting":         with("1234.5", `"$1,234.50"`, "-0.25", "($0.25)"),
		"quoted commas":      with("1234.5", `"1234,5"`, "-0.25", `"-0,25"`),
		"percent":            with("1234.5", "1234.5%", "-0.25", "−0.25 %"),
		"exponents":          with("1234.5", "1.2345E+03", "-0.25", "-25e-2"),
		"full width":         with("1234.5", "１２３４．５"),
		"spaces":             with(",", " , ", "Oslo", "\u00a0Oslo "),
		"all quoted":         strings.TrimSuffix(`"`+with(",", `","`, "\n", "\"\n\""), `"`),
		"trailing separator": with("\n", ",\n"),
		"empty rows":         "\n" + with("\n", "\n,,,,\n\n"),
		"title":              "Pay, by city\nExported today\n\n" + cleanCSV,
		"padded title":       "Pay by city,,,,\n,,,,\n" + cleanCSV,
		"comments":           "# one, two, three, four, five\n" + cleanCSV + "# the end\n",
		"units":              header + "\n,USD,yes/no,,ISO\n" + body,
		"totals and a note":  cleanCSV + "Total,1234.25,2,,\n\nSource: the payroll\n",
		"joined files":       with("\n2,", "\n\ufeff"+header+"\n2,"),
		"NA":                 with(",,", ",NA,"),
		"a dot for missing":  with(",,", ",.,"),
		"yes and no":         with(",1,Z", ",Yes,Z", ",0,", ",NO,", ",1,O", ",true,O"),
		"letter case":        with("1,Oslo", "1,OSLO"),
		"decomposed letters": with("ü", "u\u0308"),
		"Windows-1252":       with("ü", "\xfc"),
		"UTF-16LE":           wide(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE, unmarked": wide(unicode.BigEndian, unicode.IgnoreBOM),
		"day first":          with("2024-01-31", "31/01/2024", "2024-02-01", "01/02/2024", "2024-03-02", "2/3/2024"),
		"month first": with("2024-01-31", "1/31/2024", "2024-02-01", "2/1/2024", "2024-03-02",
			"3/2/2024 12:00 AM"),
		"month names": with("2024-01-31", "31jan2024", "2024-02-01", `"February 1st, 2024"`, "2024-03-02", "02-Mar-24"),
		"time zones":  with("2024-01-31", "2024-01-31T01:30:00+01:30", "2024-02-01", "2024-01-31 19:00 -0500"),
		"gzip":        gzipped(cleanCSV),
		"zstd":        string(encoder.EncodeAll([]byte(cleanCSV), nil)),
		"JSON Lines": `{"id":1,"pay":1234.5,"ok":true,"city":"Z\u00fcrich","day":"2024-01-31"}` + "\n" +
			`{"day":"2024-02-01", "id": 2,"pay":"-0.25","ok":false,"city":"Oslo"}` + "\n\n" +
			`{"id":3,"ok":true,"city":"Oslo","day":"2024-03-02"}`,
		"JSON array": `[` + "\n" + `{"id":1,"pay":1234.5,"ok":1,"city":"Zürich","day":"2024-01-31"},` +
			`{"id":2,"pay":-0.25,"ok":0,"city":"Oslo","day":"2024-02-01"},` + "\n" + `{"id":3,"pay":NaN,` + "\n" +
			`"ok":1,"city":"Oslo","day":"2024-03-02"}]`,
	}
}

func TestEverySpellingGivesTheCleanTable(t *testing.T) {
	for name, data := range spellings() {
		t.Run(name, func(t *testing.T) { wantTable(t, "data", data, Options{}, cleanTable) })
	}
}

func TestColumnsKeepTheirMeaning(t *testing.T) {
	asText := Options{Read: spec.Read{Types: []spec.ColumnType{{Column: "a", Type: "text"}}}}
	asDate := Options{Read: spec.Read{Types: []spec.ColumnType{{Column: "a", Type: "date"}}}}
	for name, c := range map[string]struct {
		data string
		o    Options
		want string
	}{
		"IDs past 2^53": {
			"a\n9007199254740992\n9007199254740993\n7\n", Options{}, "a:number=9007199254740992|9007199254740993|7",
		},
		"IDs past 2^64": {
			"a\n100000000000000000001\n100000000000000000000\n", Options{},
			"a:number=100000000000000000001|100000000000000000000",
		},
		"postal codes":      {"a\n01234\n1234\n", Options{}, "a:number=01234|1234"},
		"codes among words": {"a\n1.10\n1.1\nV10\nE11\nE12\n", Options{}, "a:category=1.10|1.1|V10|E11|E12"},
		"None is an answer": {"a\nNone\nSome\nNA\n-\nNONE\n", Options{}, "a:category=None|Some||-|None"},
		"years as names": {
			"a,2019,2020\nx,..,..\ny,5,6\n", Options{}, "a:category=x|y 2019:number=|5 2020:number=|6",
		},
		"Namibia":                {"a\nNA\nZA\n", asText, "a:category=NA|ZA"},
		"genotypes":              {"a\nAA\nAa\naa\n", Options{}, "a:category=AA|Aa|aa"},
		"F alone is not false":   {"a\nF\nF\n", Options{}, "a:category=F|F"},
		"versions are not dates": {"a\n1.2.10\n1.3.11\n", Options{}, "a:category=1.2.10|1.3.11"},
		"inches":                 {"a,b\n5'10\",1\n\"6'1\"\"\",2\n", Options{}, `a:category=5'10"|6'1" b:number=1|2`},
		"a quotation first": {
			"a,b\n\"Big\" Joe,1\n\"two\nlines\",2\n", Options{}, "a:category=\"Big\" Joe|two\nlines b:number=1|2",
		},
		"escaped by backslash": {
			"a,b\n\"say \\\"hi\\\"\",1\n\"C:\\\",2\n", Options{}, `a:category=say "hi"|C:\ b:number=1|2`,
		},
		"R's row labels": {
			"a b\n1 5 6\n2 7 8\n3 9 1\n", Options{}, "unnamed_1:number=1|2|3 a:number=5|7|9 b:number=6|8|1",
		},
		"one column of commas": {"a\n1,5\n2,25\n", Options{}, "a:number=1.5|2.25"},
		"another column tells": {"a;b\n1.234;0,5\n2.500;1\n", Options{}, "a:number=1234|2500 b:number=0.5|1"},
		"the study tells": {
			"a;b\n1.234;1\n",
			Options{Read: spec.Read{Decimal: "point"}},
			"a:number=1.234 b:binary=1",
		},
		"the study's date order": {"a\n01/02/2024\n", Options{Read: spec.Read{Dates: "mdy"}}, "a:date=2024-01-02"},
		"dates as numbers":       {"a\n20240131\n45323\n", asDate, "a:date=2024-01-31|2024-02-01"},
		"the study's gaps": {
			"a,b\n-99.0,refused\n5,x\nrefused,-99\n",
			Options{NAValues: []string{"-99", "refused"}},
			"a:number=|5| b:category=|x|",
		},
		"the study's categories": {"a\n1\n2\n3+\n", Options{Categorical: []string{"a"}}, "a:category=1|2|3+"},
		"the study's encoding": {
			"a\n\xb3\xf3d\x9f\n",
			Options{Read: spec.Read{Encoding: "windows-1250"}},
			"a:category=łódź",
		},
		"the study's header": {
			"x,y\n2019,2020\n1,2\n",
			Options{Read: spec.Read{HeaderRow: 2}},
			"2019:binary=1 2020:number=2",
		},
		"the study's spelling": {
			"Net Pay,Y,y\n5,6,7\n",
			Options{Names: []string{"net_pay", "y"}},
			"net_pay:number=5 Y:number=6 y:number=7",
		},
		"a last row of gaps": {
			"name,a,b\nAnn Lee,5,6\nBo Chan,,\n", Options{},
			"name:category=Ann Lee|Bo Chan a:number=5| b:number=6|",
		},
		"a first row of gaps": {
			"name,a,b\nAnn,NA,NA\nBo,5,6\n", Options{}, "name:category=Ann|Bo a:number=|5 b:number=|6",
		},
		"a sparse table": {
			"a,b,c,d\n5,,,\n6,,,\n7,,,\n8,2,3,4\n",
			Options{},
			"a:number=5|6|7|8 b:number=|||2 c:number=|||3 d:number=|||4",
		},
		"nested JSON is set by": {
			`{"a":5,"b":{"c":"}"}}` + "\n" + `{"a":6,"b":[1]}`, Options{}, "a:number=5|6 b:unsupported=|",
		},
		"a late key in JSON": {`{"a":5}` + "\n" + `{"a":6,"b":"x"}`, Options{}, "a:number=5|6 b:category=|x"},
		"an unused column's mess": {
			"a,b,b\n5,1,x\n6,oops,y\n",
			Options{Select: func([]string) ([]string, error) { return []string{"a"}, nil }},
			"a:number=5|6",
		},
	} {
		t.Run(name, func(t *testing.T) { wantTable(t, "data", c.data, c.o, c.want) })
	}
}

func TestRefusalsSayWhereAndWhatToDo(t *testing.T) {
	many := "a,b\n" + strings.Join(num.Map(50, func(i int) string { return fmt.Sprintf("%d.125,0\n", i+1) }), "")
	for name, c := range map[string]struct {
		data string
		says []string
	}{
		"a stray word":           {many + "\n\"about\n5\",0\n", []string{"data.csv:53", `"a"`, "about", "na_values"}},
		"a stray in 0 and 1":     {many + "5,maybe\n", []string{"data.csv:52", `"b"`, "maybe"}},
		"a stray decimal comma":  {many + "\"1,5\",0\n", []string{"data.csv:52", "1,5"}},
		"a stray date":           {"a\n2024-01-01\n2024-01-02\n2024-02-30\n", []string{"data.csv:4", "2024-02-30"}},
		"a mark of either kind":  {"a;b\n1.234;1\n2.500;2\n", []string{"data.csv:2", "decimal: comma"}},
		"a date in either order": {"a\n01/02/2024\n03/04/2024\n", []string{"data.csv:2", "dates: dmy"}},
		"two currencies":         {"a\n$5\n€6\n", []string{"data.csv:3", "mixes units"}},
		"percent among shares":   {"a\n0.5\n12%\n", []string{"data.csv:3", "percentages"}},
		"a short row":            {many + "5", []string{"data.csv:52", "1 cell", "header has 2"}},
		"a long row":             {many + "5,0,7\n", []string{"data.csv:52", "more cells"}},
		"an open quote":          {many + "\"5,0\n6,1\n", []string{"data.csv:52", "never closes"}},
		"two stray quotes": {
			"a,b\n1,\"x\n" + strings.Repeat("2,y\n", 20) + "3,z\"\n4,x\n",
			[]string{"data.csv:2", "22 lines"},
		},
		"no header":             {"1,2.5\n3,4.5\n", []string{"data.csv:1", "header_row"}},
		"a name twice":          {"a,a\n1,2\n", []string{`two columns are named "a"`}},
		"nothing":               {"", []string{"data.csv", "empty"}},
		"only spaces":           {" \n\n", []string{"data.csv", "no table"}},
		"not text":              {"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", []string{"data.csv", "not text"}},
		"an old workbook":       {"\xd0\xcf\x11\xe0\xa1\xb1", []string{"Excel", ".xlsx"}},
		"half a gzip":           {gzipped(many)[:60], []string{"data.csv", "cut short"}},
		"half a JSON row":       {`{"a":1}` + "\n" + `{"a":`, []string{"data.csv:2", "not valid JSON"}},
		"half a JSON array":     {`[{"a":1},{"a":2}`, []string{"data.csv", "never closed"}},
		"a cell past the limit": {"a,b\n1," + strings.Repeat("x", maxCell+1) + "\n", []string{"data.csv:2", "limit"}},
		"a line past the limit": {strings.Repeat("x", maxLine+1), []string{"data.csv", "limit"}},
		"too many columns":      {strings.Repeat("a,", maxColumns+1) + "\n", []string{"data.csv", "limit"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := readBytes(t, "data.csv", c.data, Options{})
			wantRefusal(t, err, c.says...)
		})
	}
}

// TestLargeTextIsJudgedWhole spans several chunks, with quoted line breaks across their boundaries.
func TestLargeTextIsJudgedWhole(t *testing.T) {
	const rows = 90_000
	text := "id;note;late;day\n" + strings.Join(num.Map(rows, func(i int) string {
		return fmt.Sprintf("%d;\"a;\"\"b\"\"\r\nc%d\";%d.500;01/02/2024\r\n", i, i%3, 1+i%9)
	}), "")
	for _, threads := range []int{1, 3} {
		system := fstest.MapFS{
			"a.csv": {Data: []byte(text + "90000;x;0,5;13/02/2024\n")},
			"b.csv": {Data: []byte(text + "oops;x;0,5;13/02/2024\n")},
		}
		ctx := num.WithThreads(t.Context(), threads)
		got, _, err := Read(ctx, "a.csv", Options{FS: system})
		if err != nil {
			t.Fatal(err)
		}
		for i := range rows {
			if got.Column("id").Values()[i] != float64(i) ||
				got.Column("note").Text(i) != "a;\"b\"\nc"+string(rune('0'+i%3)) ||
				got.Column("late").Values()[i] != float64(1500+i%9*1000) || got.Column("day").Values()[i] != 19754 {
				t.Fatalf("row %d is %s", i, show(got.Take([]int32{int32(i)})))
			}
		}
		_, _, err = Read(ctx, "b.csv", Options{FS: system})
		wantRefusal(t, err, "b.csv:180002", "oops")
	}
}

func TestLenientReadingSetsABadColumnAside(t *testing.T) {
	info := wantTable(t, "data.csv", "a,b\n5,1\n6,2\n7,x\n", Options{Lenient: true}, "a:number=5|6|7 b:unsupported=||")
	if len(info.Problems) != 1 {
		t.Errorf("the problems are %v", info.Problems)
	}
}

func TestAdmitCanRefuseBeforeDecoding(t *testing.T) {
	tooLarge := fault.New("too large")
	_, _, err := readBytes(t, "data.csv", "a\n"+strings.Repeat("12345\n", 500_000)+"\"",
		Options{Admit: func(rows int, columns []string) error {
			if rows < 490_000 || rows > 510_000 || len(columns) != 1 {
				t.Errorf("asked about %d rows of %v", rows, columns)
			}
			return tooLarge
		}})
	if !errors.Is(err, tooLarge) {
		t.Errorf("got %v", err)
	}
}

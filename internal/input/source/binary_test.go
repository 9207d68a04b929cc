package source

import (
	"bytes"
	"embed"
	"errors"
	"io/fs"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/pipeline/spec"
)

// The fixtures are written by testdata/make.py, with pyarrow and pandas.
//
//go:embed testdata/*.parquet testdata/*.arrow* testdata/*.dta
var fixtures embed.FS

func fixture(t testing.TB, name string) string {
	data, err := fixtures.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTypedColumnsAreExact(t *testing.T) {
	const want = "small:number=12.34|-0.05| medium:number=1234567890.12|-12.34| " +
		"large:number=123456789012345680000|-12.34| " +
		"id:number=9007199254740992|9007199254740993| unsigned:number=18446744073709551615|0| " +
		"narrow:number=4294967295|7| " +
		"flag:binary=1|0| day:date=1969-12-31|2024-02-29| moment:date=1969-12-31 23:59:59.5|2024-02-29 12:00:00| " +
		"code:category=1|NA| level:category=b|a| list:unsupported=|| clock:unsupported=|| after:number=5|6|"
	for _, name := range []string{"types.parquet", "integer-decimals.parquet", "types.arrow", "types.arrows"} {
		t.Run(name, func(t *testing.T) { wantTable(t, name, fixture(t, name), Options{}, want) })
	}
}

func TestStataOfEveryRelease(t *testing.T) {
	const want = "pay:number=1.5||-2 count:number=-127|100|3 city:category=Zürich||Oslo " +
		"arm:binary=0|1|1 size:category=small|large|small " +
		"rating:number=1|5|99 day:date=1959-12-31|2024-02-29| moment:date=2024-02-29 12:00:00|1960-01-01|"
	for _, name := range []string{"114.dta", "117.dta", "118-big-endian.dta", "119.dta"} {
		t.Run(name, func(t *testing.T) {
			notes := strings.Join(wantTable(t, name, fixture(t, name), Options{}, want).Notes, "\n")
			if !strings.Contains(notes, `99 is "refused"`) {
				t.Errorf("the notes do not warn of the labeled code: %s", notes)
			}
		})
	}
	wantTable(t, "a.dta", fixture(t, "119.dta"), Options{
		Select:   func([]string) ([]string, error) { return []string{"size", "rating"}, nil },
		NAValues: []string{"refused"}, Read: spec.Read{Types: []spec.ColumnType{{Column: "size", Type: "number"}}},
	}, "size:number=1|2|1 rating:number=1|5|")
}

// workbookOf writes the clean table at C3 of each sheet, below a title.
func workbookOf(t testing.TB, change func(*excelize.File) error, sheets ...string) string {
	f := excelize.NewFile()
	day := func(month time.Month, day int) time.Time { return time.Date(2024, month, day, 0, 0, 0, 0, time.UTC) }
	err := errors.Join(f.SetCellValue("Sheet1", "A1", "About this workbook"))
	for _, sheet := range sheets {
		_, added := f.NewSheet(sheet)
		rounded, styled := f.NewStyle(&excelize.Style{CustomNumFmt: new(`#,##0 "days";[Red]-#,##0`)})
		err = errors.Join(err, added, styled, f.SetCellValue(sheet, "A1", "Pay"),
			f.SetSheetRow(sheet, "C3", &[]string{"id", "pay", "ok", "city", "day"}),
			f.SetSheetRow(sheet, "C4", &[]any{1, 1234.5, true, "Zürich", day(1, 31)}),
			f.SetSheetRow(sheet, "C5", &[]any{2, "-0.25", false, "Oslo ", day(2, 1)}),
			f.SetSheetRow(sheet, "C7", &[]any{3, nil, true, "Oslo", "2024-03-02"}),
			f.SetSheetRow(sheet, "C8", &[]any{"Total", 1234.25}), f.SetCellStyle(sheet, "D4", "D4", rounded))
	}
	if change != nil {
		err = errors.Join(err, change(f))
	}
	var b bytes.Buffer
	if err := errors.Join(err, f.Write(&b)); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestWorkbooks(t *testing.T) {
	wantTable(t, "a.xlsx", workbookOf(t, nil, "Data"), Options{}, cleanTable)

	twins := workbookOf(t, nil, "2023", "2024")
	_, _, err := readBytes(t, "a.xlsx", twins, Options{})
	wantRefusal(t, err, "same columns", "sheet")
	wantTable(t, "a.xlsx", twins, Options{Read: spec.Read{Sheet: "2024"}}, cleanTable)
	_, _, err = readBytes(t, "a.xlsx", twins, Options{Read: spec.Read{Sheet: "2025"}})
	wantRefusal(t, err, `no sheet "2025"`)

	_, _, err = readBytes(t, "a.xlsx",
		workbookOf(t, func(f *excelize.File) error { return f.SetCellValue("Data", "C5", "two") }, "Data"), Options{})
	wantRefusal(t, err, "a.xlsx, row 5", "two")
	formula := func(f *excelize.File) error { return f.SetCellFormula("Data", "D7", "D4*2") }
	_, _, err = readBytes(t, "a.xlsx", workbookOf(t, formula, "Data"), Options{})
	wantRefusal(t, err, "row 7", "formula")
}

func TestFoldersAreOneTable(t *testing.T) {
	of := func(files ...string) fs.FS {
		system := fstest.MapFS{}
		for i := 0; i < len(files); i += 2 {
			system["d/"+files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
		}
		return system
	}
	tree := of("year=2024/town=S%C3%A3o/part-10.csv", "b,a\ny,7\n", "year=2024/town=S%C3%A3o/part-2.csv", "a,b\n6,x\n",
		"year=9/town=__HIVE_DEFAULT_PARTITION__/part-0.csv", "a,b\n5,z\n", "year=9/town=x/empty.csv", "",
		"_SUCCESS", "", ".part-0.csv.crc", "junk", "_temporary/0/part.csv", "a,b\n0,0\n", "README.md", "# Data",
		"part.csv.md5", "ab")
	for _, location := range []string{"d", "d/", "d/year=*", "d/*/*/part-*.csv"} {
		got, _, err := Read(t.Context(), location, Options{FS: tree})
		want := "a:number=5|6|7 b:category=z|x|y year:number=9|2024|2024 town:category=|São|São"
		if err != nil || show(got) != want {
			t.Errorf("%s gives %v, %v; want %s", location, got, err, want)
		}
	}
	types := fixture(t, "types.parquet")
	for says, system := range map[string]fs.FS{
		"d/2.parquet: the file is damaged":     of("1.parquet", types, "2.parquet", types[:len(types)/2]),
		"d/2.parquet: the file is empty":       of("1.parquet", types, "2.parquet", ""),
		`d/2.parquet: column "after" holds te`: of("1.parquet", types, "2.parquet", fixture(t, "other-type.parquet")),
		`d/2.csv: this file has no column "b"`: of("1.csv", "a,b\n1,2\n", "2.csv", "a\n3\n"),
		"d/2.csv: this file is text":           of("1.parquet", types, "2.csv", "a\n3\n"),
		"d/2.csv: the decimal mark":            of("1.csv", "a;b\n1.5;1\n", "2.csv", "a;b\n1,5;1\n"),
		"d/2.csv:3":                            of("1.csv", "a\n1\n2\n3\n", "2.csv", "a\n4\nx\n"),
		"Delta":                                of("1.parquet", types, "_delta_log/0.json", "{}"),
		"no data files":                        of("_SUCCESS", ""),
	} {
		_, _, err := Read(t.Context(), "d", Options{FS: system})
		wantRefusal(t, err, says)
	}
}

func TestStandardInputTakesEveryFormat(t *testing.T) {
	for _, data := range []string{
		gzipped(cleanCSV), fixture(t, "types.parquet"), gzipped(fixture(t, "types.arrow")), fixture(t, "119.dta"),
		workbookOf(t, nil, "Data"),
	} {
		got, info, err := Read(t.Context(), "-", Options{Stdin: strings.NewReader(data)})
		if err != nil || got.Len() != 3 {
			t.Errorf("%s from standard input: %v", info.Format, err)
		}
	}
}

// brokenDisk opens files whose reads fail.
type brokenDisk struct{ fstest.MapFS }

type brokenFile struct{ fs.File }

var errDisk = errors.New("the disk failed")

func (d brokenDisk) Open(name string) (fs.File, error) {
	f, err := d.MapFS.Open(name)
	return brokenFile{f}, err
}

func (brokenFile) ReadAt([]byte, int64) (int, error) { return 0, errDisk }

func TestAFailingDiskIsNotBlamedOnTheData(t *testing.T) {
	_, _, err := Read(t.Context(), "a.csv", Options{FS: brokenDisk{fstest.MapFS{"a.csv": {Data: []byte(cleanCSV)}}}})
	if !errors.Is(err, errDisk) || errors.Is(err, fault.ErrInput) {
		t.Errorf("got %v", err)
	}
}

func binarySeeds(t testing.TB) map[string]string {
	seeds := map[string]string{"a.xlsx": workbookOf(t, nil, "Data")}
	entries, _ := fixtures.ReadDir("testdata")
	for _, entry := range entries {
		seeds[entry.Name()] = fixture(t, entry.Name())
	}
	return seeds
}

// mustReadOrRefuse is the promise for any bytes at all.
func mustReadOrRefuse(t *testing.T, name, data string) error {
	_, _, err := readBytes(t, name, data, Options{Admit: func(rows int, columns []string) error {
		if rows*len(columns) > 1<<24 {
			return fault.New("too large")
		}
		return nil
	}})
	if err != nil && !errors.Is(err, fault.ErrInput) {
		t.Fatalf("%s: %v", name, err)
	}
	return err
}

func TestDamagedFilesAreRefusedInBoundedMemory(t *testing.T) {
	for name, data := range binarySeeds(t) {
		random := rand.New(rand.NewPCG(1, uint64(len(data))))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range 150 {
			flipped := []byte(data)
			flipped[random.IntN(len(data))] ^= 1 << random.IntN(8)
			_ = mustReadOrRefuse(t, name, string(flipped))
			// The old Stata format has no end mark, so it can lose its last labels unnoticed.
			if cut := random.IntN(len(data)); mustReadOrRefuse(t, name, data[:cut]) == nil && name != "114.dta" {
				t.Errorf("%s was read with %d of its %d bytes", name, cut, len(data))
			}
		}
		runtime.ReadMemStats(&after)
		if after.TotalAlloc-before.TotalAlloc > 1<<30 {
			t.Errorf("300 damaged copies of %s took %d bytes", name, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, data := range spellings() {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data string) {
		err := mustReadOrRefuse(t, "data", data)
		if err != nil && strings.Contains(err.Error(), "runtime error") && utf8.ValidString(data) &&
			!strings.Contains(data, "\x00") {
			t.Fatal(err)
		}
	})
}

func FuzzBinary(f *testing.F) {
	for name, data := range binarySeeds(f) {
		f.Add(strings.TrimLeftFunc(name, func(r rune) bool { return r != '.' }), data)
	}
	f.Fuzz(func(t *testing.T, extension, data string) {
		if fs.ValidPath("a"+extension) && !strings.ContainsAny(extension, "/") {
			_ = mustReadOrRefuse(t, "a"+extension, data)
		}
	})
}

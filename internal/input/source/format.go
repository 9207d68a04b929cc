package source

import (
	"bytes"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/pipeline/spec"
)

// A format is one way to store a table.
type format struct {
	name       string
	title      string
	extensions []string
	magic      []string // how its files may start
	text       bool     // it is read as a stream of characters, and has no certain start
	open       func(*file, *reading) (part, error)
}

// formats lists every format. The last is assumed when nothing tells.
var formats = []format{
	{
		name: "parquet", title: "Parquet", open: openParquet,
		extensions: []string{".parquet", ".parq", ".pq"},
		magic:      []string{"PAR1", "PARE"},
	},
	{
		name: "arrow", title: "Arrow", open: openArrow,
		extensions: []string{".arrow", ".arrows", ".feather", ".ipc"},
		magic:      []string{arrowMagic, "\xff\xff\xff\xff", "FEA1"},
	},
	{
		name: "xlsx", title: "Excel", open: openXLSX,
		extensions: []string{".xlsx", ".xlsm"},
		magic:      []string{"PK\x03\x04"},
	},
	{
		name: "stata", title: "Stata", open: openStata,
		extensions: []string{".dta"},
		magic:      []string{stataMagic},
	},
	{
		name: "jsonl", title: "JSON", open: openJSON, text: true,
		extensions: []string{".jsonl", ".ndjson", ".json"},
		magic:      []string{`{"`, "{ ", "{\n", "{\r", "[{", "[\n", "[\r"},
	},
	{
		name: "csv", title: "text", open: openCSV, text: true,
		extensions: []string{".csv", ".tsv", ".tab", ".txt"},
	},
}

// A part is one opened file, of which only the header has been read.
type part interface {
	layout() *layout

	// decode appends every row to the frame's vectors. It may be called again.
	decode(ctx context.Context, into *frame) error
}

// A layout is what a part knows before it is decoded.
type layout struct {
	names []string
	rows  int     // exact for binary formats, and otherwise a guess
	marks marking // how its text spells numbers

	labels []string // the words for each column, if the format has any
}

// foreign lists the starts of files that people bring and that are not read, each with what to do.
var foreign = []struct{ magic, title, hint string }{
	{"\xd0\xcf\x11\xe0", "an old or password-protected Excel workbook", "save it as .xlsx with no password, or as CSV"},
	{"$FL2", "an SPSS file", "export it as CSV or Stata"},
	{"$FL3", "an SPSS file", "export it as CSV or Stata"},
	{"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xc2\xea\x81\x60", "a SAS file", "export it as CSV or Stata"},
	{"HEADER RECORD*******", "a SAS transport file", "export it as CSV or Stata"},
	{"RDX", "an R workspace", "write the table with write.csv or arrow::write_parquet"},
	{"X\n\x00\x00\x00", "an R object", "write the table with write.csv or arrow::write_parquet"},

	{"%PDF-", "a PDF document", "export the table as CSV"},
	{"\xfd7zXZ\x00", "compressed with xz", "decompress it, or use gzip or zstd"},
	{"version https://git-lfs", "a Git LFS pointer", "fetch the data with `git lfs pull`"},
	{"<!DOCTYPE html", "a web page", "download the data file itself"},
}

// detect chooses a file's format: the one named, else by its first bytes, else by its extension.
func detect(f *file, named string) (*format, error) {
	if named != "" {
		return &formats[slices.IndexFunc(formats, func(f format) bool { return f.name == named })], nil
	}
	head, err := f.head(512)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(head, []byte("SQLite format 3")) || len(head) > 12 && string(head[8:13]) == "DUCK@" {
		return nil, fault.New("this is a database, and `query` is missing").At("%s", f.name).
			Try("say which rows to read, with `query` in a study or --query 'SELECT * FROM orders'")
	}
	for _, other := range foreign {
		if bytes.HasPrefix(head, []byte(other.magic)) {
			return nil, fault.New("this is %s, which causal does not read", other.title).At("%s", f.name).
				Try("%s", other.hint)
		}
	}
	head = bytes.TrimLeft(bytes.TrimPrefix(head, []byte("\ufeff")), " \t\r\n")
	startsWith := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	for i, candidate := range formats {
		if slices.ContainsFunc(candidate.magic, startsWith) {
			return &formats[i], nil
		}
	}
	if byName := formatOf(f.name); byName != nil {
		return byName, nil
	}
	return &formats[len(formats)-1], nil
}

// formatOf returns the format that a file's name suggests, or nil.
func formatOf(name string) *format {
	name = strings.ToLower(name)
	for _, compressed := range []string{".gz", ".gzip", ".zst", ".zstd", ".bz2"} {
		name = strings.TrimSuffix(name, compressed)
	}
	for i, candidate := range formats {
		if slices.Contains(candidate.extensions, path.Ext(name)) {
			return &formats[i]
		}
	}
	return nil
}

// checkOptions refuses the settings that no file could satisfy.
func checkOptions(o spec.Read) error {
	var problems []error
	oneOf := func(key, value string, choices ...string) {
		if value != "" && !slices.Contains(choices, value) {
			problem := fault.New("read.%s cannot be %q", key, value).In("read." + key)
			problems = append(problems, problem.Try("%s", fault.Suggest(value, choices)))
		}
	}
	var names []string
	for _, f := range formats {
		names = append(names, f.name)
	}
	oneOf("format", o.Format, names...)
	oneOf("decimal", o.Decimal, "point", "comma")
	oneOf("dates", o.Dates, "dmy", "mdy", "ymd")
	for _, t := range o.Types {
		oneOf("types", t.Type, "number", "date", "text")
	}
	_, badSeparator := separatorNamed(o.Separator)
	_, badEncoding := encodingNamed(o.Encoding)
	return errors.Join(append(problems, badSeparator, badEncoding, checkZone(o.Zone))...)
}

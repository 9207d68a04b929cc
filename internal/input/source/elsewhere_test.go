package source

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/parquet-go/parquet-go"
)

func TestAFileHasOneWayOfEscapingQuotes(t *testing.T) {
	for written, want := range map[string]string{
		`"say \""hi\"" now"`:      `say \"hi\" now`,
		`"{""a"":""x\"",y""}"`:    `{"a":"x\",y"}`,
		`"C:\"`:                   `C:\`,
		`"{\"a\":\"x\",\"b\":1}"`: `{"a":"x","b":1}`,
		`"5\""`:                   `5"`,
		`"a\",b \\"`:              `a",b \`,
	} {
		for _, plainRows := range []int{1, chunkSize / 7} { // The second puts it beyond the sample.
			data := "note,y\n" + strings.Repeat("plain,1\n", plainRows) + written + ",2\n\"last\",3\n"
			got, _, err := readBytes(t, "a.csv", data, Options{})
			if err != nil {
				t.Errorf("%s after %d rows: %v", written, plainRows, err)
			} else if text := got.Column("note").Text(plainRows); text != want || got.Len() != plainRows+2 {
				t.Errorf("%s after %d rows is %s in %d rows, want %s", written, plainRows, text, got.Len(), want)
			}
		}
	}
}

// arrowStream returns the schema's message and the rest of a stream with the columns v and y.
func arrowStream(t *testing.T, of arrow.DataType, rows string) (schema, rest []byte) {
	fields := []arrow.Field{{Name: "v", Type: of, Nullable: true}, {Name: "y", Type: arrow.PrimitiveTypes.Int32}}
	columns := arrow.NewSchema(fields, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, columns, strings.NewReader(rows))
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	w := ipc.NewWriter(&out, ipc.WithSchema(batch.Schema()))
	if err := errors.Join(w.Write(batch), w.Close()); err != nil {
		t.Fatal(err)
	}
	end := 8 + binary.LittleEndian.Uint32(out.Bytes()[4:])
	return out.Bytes()[:end], out.Bytes()[end:]
}

func TestArrowNumbersOfOtherWidthsAreRead(t *testing.T) {
	const rows = `[{"v": -1234, "y": 5}, {"v": null, "y": 6}]`
	cents := &arrow.Decimal256Type{Precision: 9, Scale: 2}
	// The library cannot write them, so a schema's width is changed, and given the values of a type of that width.
	for _, c := range []struct {
		declared, stored arrow.DataType
		from             string
		to               uint32
		want             string
	}{
		{cents, arrow.PrimitiveTypes.Int64, "\x00\x01\x00\x00\x02", 64, "-12.34"},
		{cents, arrow.PrimitiveTypes.Int32, "\x00\x01\x00\x00\x02", 32, "-12.34"},
		{arrow.PrimitiveTypes.Int64, &arrow.Decimal128Type{Precision: 9}, "\x40\x00\x00\x00", 128, "-1234"},
	} {
		schema, _ := arrowStream(t, c.declared, rows)
		_, rest := arrowStream(t, c.stored, rows)
		at := bytes.LastIndex(schema, []byte(c.from))
		binary.LittleEndian.PutUint32(schema[at:], c.to)
		wantTable(t, "a.arrows", string(schema)+string(rest), Options{}, "v:number="+c.want+"| y:number=5|6")
	}
}

func parquetOf[T any](t *testing.T, rows []T, options ...parquet.WriterOption) string {
	var out bytes.Buffer
	if err := parquet.Write(&out, rows, options...); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestADurationInParquetIsNotItsTicks(t *testing.T) {
	type row struct {
		V int64 `parquet:"v"`
		Y int32 `parquet:"y"`
	}
	schema, _ := arrowStream(t, arrow.FixedWidthTypes.Duration_ms, "[]")
	carried := parquet.KeyValueMetadata("ARROW:schema", base64.StdEncoding.EncodeToString(schema))
	wantTable(t, "a.parquet", parquetOf(t, []row{{1000, 5}}, carried), Options{}, "v:unsupported= y:number=5")
}

func TestAParquetColumnOfTheNullTypeIsGaps(t *testing.T) {
	type row struct {
		V *string `parquet:"v"`
	}
	nulls := parquet.NewSchema("t", parquet.Group{"v": parquet.Optional(parquet.Leaf(parquet.NullType))})
	var out bytes.Buffer
	w := parquet.NewWriter(&out, nulls)
	_, err := w.WriteRows([]parquet.Row{{parquet.NullValue().Level(0, 0, 0)}})
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"d/0.parquet": out.String(), "d/1.parquet": parquetOf(t, []row{{new("spring")}})}
	onBoth(t, files, "d", func(got, _ string, err error) {
		if got != "v:category=|spring" {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestAFormulaThatWasNeverCalculatedIsNotZero(t *testing.T) {
	book := func(calculation, second string) string {
		var out bytes.Buffer
		archive := zip.NewWriter(&out)
		for name, text := range map[string]string{
			"xl/workbook.xml":            `<workbook><sheet name="s" id="a"/><calcPr ` + calculation + `/></workbook>`,
			"xl/_rels/workbook.xml.rels": `<r Id="a" Target="s.xml"/>`,
			"xl/s.xml": `<row><c t="str"><v>x</v></c><c t="str"><v>twice</v></c></row>` +
				`<row><c><v>0</v></c><c><f>2*A2</f><v>0</v></c></row>` +
				`<row><c><v>4</v></c><c><f>2*A3</f><v>` + second + `</v></c></row>`,
		} {
			w, _ := archive.Create(name) // A buffer takes anything.
			_, _ = io.WriteString(w, text)
		}
		archive.Close()
		return out.String()
	}
	_, _, err := readBytes(t, "a.xlsx", book(`fullCalcOnLoad="1"`, "0"), Options{})
	wantRefusal(t, err, `"twice"`, "row 2", "never saved")
	wantTable(t, "a.xlsx", book(`fullCalcOnLoad="1"`, "8"), Options{}, "x:number=0|4 twice:number=0|8")
	wantTable(t, "a.xlsx", book("", "0"), Options{}, "x:number=0|4 twice:binary=0|0")
}

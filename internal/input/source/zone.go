package source

import (
	"bytes"
	"encoding/base64"
	"time"
	_ "time/tzdata" // A file names its zone, and the machine may have no list of them.

	"github.com/apache/arrow/go/v17/arrow"
	pformat "github.com/parquet-go/parquet-go/format"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

// declareZone records the time zone that a file gives a column of Arrow's type. Files that disagree leave UTC.
func (v *vector) declareZone(of arrow.DataType) {
	stamp, ok := of.(*arrow.TimestampType)
	if !ok || stamp.TimeZone == "" || stamp.TimeZone == v.zoneName {
		return
	}
	zone, err := stamp.GetZone()
	if err != nil || v.zone != nil || stamp.TimeZone == "Local" {
		zone = time.UTC
	}
	v.zone, v.zoneName = zone, stamp.TimeZone
}

// declareZone gives v the zone of column j, which Parquet leaves to the Arrow schema that most writers add.
func (p *parquetPart) declareZone(v *vector, j int) {
	stamp, isStamp := p.schema[j].LogicalType.Value.(*pformat.TimestampType)
	if p.schema[j].Type.V == pformat.Int96 { // Spark's times, which are in UTC.
		v.declareZone(&arrow.TimestampType{TimeZone: "UTC"})
	}
	if !isStamp || !stamp.IsAdjustedToUTC {
		return
	}
	var of arrow.DataType = &arrow.TimestampType{TimeZone: "UTC"}
	encoded, _ := p.parquet.Lookup("ARROW:schema")
	if message, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(message) > 0 {
		message = append(message, "\xff\xff\xff\xff\x00\x00\x00\x00"...) // the end of a stream
		f := &file{data: bytes.NewReader(message), size: int64(len(message))}
		_ = f.guard(func() error { // Without a sound schema, the times are in UTC.
			if _, err := checkArrow(f, false); err != nil {
				return err
			}
			r, err := (&arrowPart{file: f}).batches()
			if err == nil && r.Schema().NumFields() == len(p.schema) {
				of = r.Schema().Field(j).Type
			}
			return err
		})
	}
	v.declareZone(of)
}

// checkZone refuses a zone that does not exist, or that differs from one machine to the next.
func checkZone(name string) error {
	if _, err := time.LoadLocation(name); err == nil && name != "Local" {
		return nil
	}
	return fault.New("there is no time zone %q", name).In("read.zone").
		Try("write it as in Europe/Berlin, America/New_York or UTC")
}

// localTimes returns moments as the clocks of a zone show them.
func localTimes(utc []float64, zone *time.Location) []float64 {
	if zone == time.UTC {
		return utc
	}
	return num.Map(len(utc), func(i int) float64 {
		if !num.Finite(utc[i]) {
			return utc[i]
		}
		moment := cell.Moment(utc[i])
		_, offset := moment.In(zone).Zone()
		return cell.Days(moment.UnixMilli()+1e3*int64(offset), 1e3)
	})
}

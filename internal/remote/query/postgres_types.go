package query

import (
	"context"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/jackc/pgx/v5/pgconn"
)

// A postgresColumn says how a column's values travel, and how they become Arrow's.
type postgresColumn struct {
	field  arrow.Field
	format int16
	add    func(to array.Builder, value []byte)
}

// Numbers and times travel in binary, which no setting of the server alters.
const textFormat, binaryFormat = 0, 1

// postgresColumns looks the types up, since those of enums and extensions differ between databases.
// A domain arrives as its base type.
func postgresColumns(
	ctx context.Context, conn *pgconn.PgConn, fields []pgconn.FieldDescription,
) ([]postgresColumn, error) {
	ids := []byte("{0")
	for _, f := range fields {
		ids = strconv.AppendUint(append(ids, ','), uint64(f.DataTypeOID), 10)
	}
	types := conn.ExecParams(ctx, "SELECT oid, typname, typcategory FROM pg_catalog.pg_type WHERE oid = ANY($1)",
		[][]byte{append(ids, '}')}, nil, nil, nil).Read()
	columns := make([]postgresColumn, len(fields))
	for j, f := range fields {
		columns[j] = unusable
		for _, row := range types.Rows {
			if string(row[0]) == strconv.FormatUint(uint64(f.DataTypeOID), 10) {
				columns[j] = postgresType(string(row[1]), string(row[2]))
			}
		}
		columns[j].field.Name, columns[j].field.Nullable = f.Name, true
	}
	return columns, types.Err
}

func postgresType(name, category string) postgresColumn {
	bits := binary.BigEndian
	switch name {
	case "bool":
		return inBinary(arrow.FixedWidthTypes.Boolean, func(b []byte) (bool, bool) { return b[0] != 0, true })
	case "int2":
		return inBinary(arrow.PrimitiveTypes.Int16, func(b []byte) (int16, bool) { return int16(bits.Uint16(b)), true })
	case "int4":
		return inBinary(arrow.PrimitiveTypes.Int32, func(b []byte) (int32, bool) { return int32(bits.Uint32(b)), true })
	case "int8":
		return inBinary(arrow.PrimitiveTypes.Int64, func(b []byte) (int64, bool) { return int64(bits.Uint64(b)), true })
	case "float4":
		return inBinary(arrow.PrimitiveTypes.Float32, func(b []byte) (float32, bool) {
			return math.Float32frombits(bits.Uint32(b)), true
		})
	case "float8":
		return inBinary(arrow.PrimitiveTypes.Float64, func(b []byte) (float64, bool) {
			return math.Float64frombits(bits.Uint64(b)), true
		})
	case "date":
		return inBinary(arrow.FixedWidthTypes.Date32, postgresDate)
	case "timestamp":
		return inBinary(&arrow.TimestampType{Unit: arrow.Microsecond}, postgresTime)
	case "timestamptz":
		return inBinary(&arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}, postgresTime)
	case "numeric", "oid":
		return inText(spelled("", "numbers"))
	case "money": // Its scale and its marks are those of the server's locale.
		return inText(spelled("", "any"))
	}
	const text, enum, address = "S", "E", "I"
	isText := category == text || category == enum || category == address
	if isText || name == "uuid" || name == "bytea" || name == "char" {
		return inText(arrow.Field{Type: arrow.BinaryTypes.String})
	}
	return unusable
}

// unusable stands for intervals, arrays, JSON and the like, by a type that no study can use either.
var unusable = postgresColumn{
	field: arrow.Field{Type: arrow.FixedWidthTypes.Duration_s},
	add:   func(to array.Builder, _ []byte) { to.AppendEmptyValue() },
}

// inBinary makes a column of what decode returns, or of a gap where it returns false.
func inBinary[T any](of arrow.DataType, decode func([]byte) (T, bool)) postgresColumn {
	return postgresColumn{arrow.Field{Type: of}, binaryFormat, func(to array.Builder, b []byte) {
		if value, ok := decode(b); ok {
			to.(interface{ Append(T) }).Append(value)
		} else {
			to.AppendNull()
		}
	}}
}

func inText(field arrow.Field) postgresColumn {
	return postgresColumn{field, textFormat, func(to array.Builder, b []byte) {
		to.(*array.StringBuilder).BinaryBuilder.Append(b)
	}}
}

// PostgreSQL counts from the year 2000. Its infinite dates and times are the ends of the range, and become gaps.
const epochDay = 10957

func postgresDate(b []byte) (arrow.Date32, bool) {
	days := int32(binary.BigEndian.Uint32(b))
	return arrow.Date32(days + epochDay), days != math.MaxInt32 && days != math.MinInt32
}

func postgresTime(b []byte) (arrow.Timestamp, bool) {
	microseconds := int64(binary.BigEndian.Uint64(b))
	finite := microseconds != math.MaxInt64 && microseconds != math.MinInt64
	return arrow.Timestamp(microseconds + epochDay*86400e6), finite
}

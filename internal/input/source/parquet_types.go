package source

import (
	"encoding/binary"
	"math"
	"math/big"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding"
	pformat "github.com/parquet-go/parquet-go/format"

	"github.com/causal/causal/internal/base/cell"
)

// A converter fills into with the cells for the first of a page's values.
type converter func(into []float64, values encoding.Values)

// An annotation is what a column's logical type, or its older converted type, says about its bytes.
type annotation struct {
	holds                       content
	unsigned, decimal, half, id bool
	scale                       int
	perSecond                   int64 // a timestamp's ticks
}

func annotationOf(e *pformat.SchemaElement) annotation {
	switch t := e.LogicalType.Value.(type) {
	case *pformat.IntType:
		return annotation{holds: numbers, unsigned: !t.IsSigned}
	case *pformat.DecimalType:
		return annotation{holds: numbers, decimal: true, scale: int(t.Scale)}
	case *pformat.Float16Type:
		return annotation{holds: numbers, half: true}
	case *pformat.DateType:
		return annotation{holds: dates}
	case *pformat.TimestampType:
		return annotation{holds: dates, perSecond: int64(1e9 / t.Unit.Value.Duration())}
	case *pformat.StringType, *pformat.EnumType:
		return annotation{holds: texts}
	case *pformat.UUIDType:
		return annotation{holds: texts, id: true}
	case nil:
	default:
		return annotation{holds: opaque}
	}
	if !e.ConvertedType.Valid {
		return annotation{}
	}
	switch e.ConvertedType.V {
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return annotation{holds: numbers}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return annotation{holds: numbers, unsigned: true}
	case deprecated.Decimal:
		return annotation{holds: numbers, decimal: true, scale: int(e.Scale.V)}
	case deprecated.Date:
		return annotation{holds: dates}
	case deprecated.TimestampMillis:
		return annotation{holds: dates, perSecond: 1e3}
	case deprecated.TimestampMicros:
		return annotation{holds: dates, perSecond: 1e6}
	case deprecated.UTF8, deprecated.Enum:
		return annotation{holds: texts}
	default:
		return annotation{holds: opaque}
	}
}

// parquetType says what a flat column holds, and how to convert its values into cells of v.
func parquetType(e *pformat.SchemaElement, v *vector) (content, converter) {
	a := annotationOf(e)
	if a.holds == opaque {
		return opaque, nil
	}
	switch e.Type.V {
	case pformat.Boolean:
		return numbers, convertBooleans
	case pformat.Double:
		return numbers, func(into []float64, values encoding.Values) { convertFloats(into, values.Double()) }
	case pformat.Float:
		v.single = true
		return numbers, func(into []float64, values encoding.Values) { convertFloats(into, values.Float()) }
	case pformat.Int96:
		return dates, each((*encoding.Values).Int96, julianDays)
	case pformat.Int32:
		return int32Type(a, v)
	case pformat.Int64:
		return int64Type(a, v)
	default:
		return bytesType(a, v)
	}
}

func each[T any](get func(*encoding.Values) []T, convert func(T) float64) converter {
	return func(into []float64, values encoding.Values) {
		for i, x := range get(&values)[:len(into)] {
			into[i] = convert(x)
		}
	}
}

func convertFloats[F float32 | float64](into []float64, values []F) {
	for i, x := range values[:len(into)] {
		into[i] = measured(float64(x))
	}
}

func convertBooleans(into []float64, values encoding.Values) {
	bits := values.Boolean()
	for i := range into {
		into[i] = float64(bits[i/8] >> (i % 8) & 1)
	}
}

// julianDays reads Impala's timestamp: nanoseconds into the day, and a Julian day number.
func julianDays(x deprecated.Int96) float64 {
	const unixEpoch = 2440588
	nanoseconds := int64(x[0]) | int64(x[1])<<32
	day := int64(int32(x[2])) - unixEpoch
	if day > -100_000 && day < 100_000 {
		return cell.Days(day*cell.SecondsPerDay*1e9+nanoseconds, 1e9)
	}
	return float64(day) + cell.Days(nanoseconds, 1e9) // Nanoseconds would overflow.
}

func int32Type(a annotation, v *vector) (content, converter) {
	convert := func(x int32) float64 { return float64(x) }
	switch {
	case a.holds == dates:
		return dates, each((*encoding.Values).Int32, cell.WholeDays)
	case a.decimal:
		convert = func(x int32) float64 { return v.decimal(int64(x), a.scale) }
	case a.unsigned:
		convert = func(x int32) float64 { return float64(uint32(x)) }
	}
	return numbers, each((*encoding.Values).Int32, convert)
}

func int64Type(a annotation, v *vector) (content, converter) {
	switch {
	case a.holds == dates:
		return dates, each((*encoding.Values).Int64, func(x int64) float64 { return cell.Days(x, a.perSecond) })
	case a.decimal:
		return numbers, each((*encoding.Values).Int64, func(x int64) float64 { return v.decimal(x, a.scale) })
	case a.unsigned:
		return numbers, each((*encoding.Values).Int64, func(x int64) float64 { return v.unsigned(uint64(x)) })
	}
	return numbers, each((*encoding.Values).Int64, v.signed)
}

func bytesType(a annotation, v *vector) (content, converter) {
	switch {
	case a.decimal:
		return numbers, eachBytes(func(b []byte) float64 { return v.bigEndianDecimal(b, a.scale) })
	case a.half:
		v.half = true
		return numbers, eachBytes(func(b []byte) float64 { return halfFloat(binary.LittleEndian.Uint16(b)) })
	}
	convert := eachBytes(v.word)
	if a.id {
		convert = eachBytes(func(b []byte) float64 { return v.word([]byte(uuid.UUID(b).String())) })
	}
	return texts, func(into []float64, values encoding.Values) {
		v.mu.Lock()
		defer v.mu.Unlock()
		convert(into, values)
	}
}

func eachBytes(convert func([]byte) float64) converter {
	return func(into []float64, values encoding.Values) {
		if values.Kind() == encoding.FixedLenByteArray {
			data, size := values.FixedLenByteArray()
			for i := range into {
				into[i] = convert(data[i*size : (i+1)*size])
			}
			return
		}
		data, offsets := values.ByteArray()
		for i := range into {
			into[i] = convert(data[offsets[i]:offsets[i+1]])
		}
	}
}

// bigEndianDecimal reads an integer in two's complement, and scales it.
func (v *vector) bigEndianDecimal(b []byte, scale int) float64 {
	for len(b) > 8 && b[0] == byte(int8(b[1])>>7) {
		b = b[1:] // This byte only repeats the sign.
	}
	if len(b) > 8 {
		n := new(big.Int).SetBytes(b)
		if b[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
		return v.wideDecimal(n, scale)
	}
	n := int64(int8(b[0]))
	for _, c := range b[1:] {
		n = n<<8 | int64(c)
	}
	return v.decimal(n, scale)
}

// halfFloat reads an IEEE 754 binary16.
func halfFloat(bits uint16) float64 {
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	value := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		value = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction != 0:
		return gap
	case exponent == 0x1f:
		value = math.Inf(1)
	}
	if bits>>15 == 1 {
		return 0 - value
	}
	return value
}

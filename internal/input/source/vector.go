package source

import (
	"math"
	"math/big"
	"strconv"
	"sync"
	"time"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/io/table"
)

// A content is what a file declares a column to hold.
type content string

const (
	undeclared content = ""
	numbers    content = "numbers"
	dates      content = "dates"
	texts      content = "text"
	opaque     content = "values of a type that cannot be used"
)

// A vector is one column's cells before they are judged. A cell is a number, a
// gap (NaN), or a word: a NaN whose payload is an index into the lexicon. So a
// column takes eight bytes a row whatever it turns out to be, and is converted in place.
type vector struct {
	name   string
	values []float64
	lexicon
	mu sync.Mutex // guards the lexicon while several threads decode

	content     content
	declaredBy  *file
	verbatim    bool  // text must keep its spelling, even where it is a plain number
	fromFolders bool  // the values are partition keys
	untyped     bool  // they come from a database whose columns have no type
	hasNumber   bool  // and one of them is a number
	problem     error // why the column cannot be read

	written  writing
	single   bool                   // a file stores it in single precision
	half     bool                   // or in half
	labels   map[uint64]table.Label // by the bits of a cell
	zone     *time.Location         // of its times, if a file declares one
	zoneName string
}

// declare records what the current file says that v holds.
func (v *vector) declare(c content, f *file) {
	switch {
	case c == undeclared || c == v.content:
	case v.content == undeclared:
		v.content, v.declaredBy = c, f
	case v.problem == nil:
		v.problem = fault.New("column %q holds %s here, but %s in %s", v.name, c, v.content, v.declaredBy.name).
			At("%s", f.name).Try("write every file with the same type for it")
	}
}

// A lexicon numbers distinct words.
type lexicon struct {
	words []string
	index map[string]int32
}

const wordTag = 0xfffc << 48

var gap = math.NaN()

// wordOf returns the lexicon index of a cell that is a word.
func wordOf(value float64) (int, bool) {
	bits := math.Float64bits(value)
	return int(uint32(bits)), bits>>32 == wordTag>>32
}

// word returns the cell that stands for text.
func (l *lexicon) word(text []byte) float64 {
	if len(text) == 0 {
		return gap
	}
	i, ok := l.index[string(text)]
	if !ok {
		if l.index == nil {
			l.index = map[string]int32{}
		}
		i = int32(len(l.words))
		l.words = append(l.words, string(text))
		l.index[l.words[i]] = i
	}
	return math.Float64frombits(wordTag | uint64(i))
}

// measured returns the cell for a float from a file, whose NaN could pass for a word.
func measured(value float64) float64 {
	if math.IsNaN(value) {
		return gap
	}
	return value + 0
}

const exactIntegers = 1 << 53

// signed returns the cell for an integer: a word, if a float64 would round it.
func (v *vector) signed(n int64) float64 {
	if -exactIntegers <= n && n <= exactIntegers {
		return float64(n)
	}
	return v.digits(strconv.AppendInt(make([]byte, 0, 20), n, 10))
}

func (v *vector) unsigned(n uint64) float64 {
	if n <= exactIntegers {
		return float64(n)
	}
	return v.digits(strconv.AppendUint(make([]byte, 0, 20), n, 10))
}

func (v *vector) digits(text []byte) float64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.word(text)
}

// decimal returns the cell nearest to n / 10^scale.
func (v *vector) decimal(n int64, scale int) float64 {
	switch {
	case scale == 0:
		return v.signed(n)
	case scale < 0 || scale > cell.MaxScale:
		return v.wideDecimal(big.NewInt(n), scale)
	case n < 0:
		return -cell.Scaled(-uint64(n), scale)
	}
	return cell.Scaled(uint64(n), scale)
}

func (v *vector) wideDecimal(n *big.Int, scale int) float64 {
	if n.IsInt64() && 0 <= scale && scale <= cell.MaxScale {
		return v.decimal(n.Int64(), scale)
	}
	text := n.Append(nil, 10)
	if scale == 0 {
		return v.digits(text)
	}
	value, _ := strconv.ParseFloat(string(text)+"e"+strconv.Itoa(-scale), 64) // Out of range, it is infinite.
	return value
}

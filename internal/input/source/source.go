// Package source holds the readers, of which io/source is the public face.
// [Read] returns a whole table, and [Open] one that is read in blocks.
//
// Each format only decodes cells. What a column is, whether numbers, dates or
// categories, is then judged in one place and from all of its rows, so the
// same table reads the same from every format.
package source

import (
	"context"
	"io"
	"io/fs"

	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// Options adjust a [Read]. The zero value reads every column and judges everything from the data.
type Options struct {
	// Select is given the columns' names and returns those to read. The others
	// are not decoded. The table keeps the file's order. Nil reads all.
	Select func(header []string) ([]string, error)

	// Partitions is given the columns that folders named KEY=VALUE add, with a row for each file, and says which
	// files to read. The others are not opened. A nil function or answer reads all.
	Partitions func(keys *table.Table) []bool

	// Admit is asked before memory is taken for the rows, and again whenever
	// there prove to be more. For text, rows is an estimate. An error ends the read.
	Admit func(rows int, columns []string) error

	// Names are columns as the caller spells them. Where the data has no such
	// name but one that differs only in case or spacing, that one is renamed.
	Names []string

	NAValues    []string  // more spellings of a missing value
	Categorical []string  // names or globs of columns in which numbers and words may mix
	Read        spec.Read // settles what the file leaves ambiguous

	// Levels holds, by column, the values that the caller names. They are never missing, whatever they spell.
	Levels map[string][]string
	// Onsets are columns of times at which something began. In them "never", and 0 among dates, are missing.
	Onsets []string
	// Texts are columns to read as text if the data has them, unless Read gives them a type.
	Texts []string

	// Lenient makes a column that cannot be judged Unsupported, and lists the
	// reason in [Info.Problems] where it would have been an error.
	Lenient bool

	Stdin io.Reader // what the location "-" reads; nil is [os.Stdin]
	FS    fs.FS     // if set, the location is a path in it, and its files must implement [io.ReaderAt]
}

// Info says how a table was read.
type Info struct {
	Format   string   // the format's name, as in the study's read.format
	Files    int      // how many files made up the table
	Notes    []string // each decision that a reader of the results should know of
	Problems []error  // see [Options.Lenient]
	Dates    string   // the order of day and month that the cells showed, as in the study's read.dates
	Single   []string // the columns stored in single precision, in which 0.3 is 0.30000001192092896
	Half     []string // those in half precision, in which it is 0.300048828125

	Labels map[string]string // by column, the words that the file has for it
}

// The limits on what is read. Each is well above what real tables need.
const (
	maxRows      = 1<<31 - 1 // rows are indexed by int32
	maxColumns   = 100_000
	maxFiles     = 100_000
	maxCell      = 1 << 20
	maxLine      = 16 << 20
	maxExpansion = 1000      // the size of decompressed data, as a multiple of its compressed size
	minExpanded  = 256 << 20 // the size below which any expansion is allowed
)

// Read returns the table at location: a file, a folder, a glob, or "-" for
// standard input. The files of a folder or glob are one table, in the natural
// order of their names, and folders named KEY=VALUE add a column. It is an
// error if a file changes, comes or goes meanwhile.
func Read(ctx context.Context, location string, o Options) (*table.Table, Info, error) {
	p, err := Open(ctx, location, o)
	if err != nil {
		return nil, Info{}, err
	}
	defer p.Close()
	return p.Read(ctx)
}

// Package source reads a table from a file, a folder, a glob or standard
// input, in any of several formats. Start with [Read].
//
// Each format only decodes cells. What a column is, whether numbers, dates or
// categories, is then judged in one place and from all of its rows, so the
// same table reads the same from every format.
package source

import (
	"context"
	"io"
	"io/fs"

	reader "github.com/causal/causal/internal/input/source"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// Options adjust a [Read]. The zero value reads every column and judges everything from the data.
type Options struct {
	// Select is given the columns' names and returns those to read. The others
	// are not decoded. The table keeps the file's order. Nil reads all.
	Select func(header []string) ([]string, error)

	// Admit is asked before memory is taken for the rows, and again whenever
	// there prove to be more. For text, rows is an estimate. An error ends the read.
	Admit func(rows int, columns []string) error

	// Names are columns as the caller spells them. Where the data has no such
	// name but one that differs only in case or spacing, that one is renamed.
	Names []string

	NAValues    []string  // more spellings of a missing value
	Categorical []string  // names or globs of columns in which numbers and words may mix
	Read        spec.Read // settles what the file leaves ambiguous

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
}

// Read returns the table at location: a file, a folder, a glob, or "-" for
// standard input. The files of a folder or glob are one table, in the natural
// order of their names, and folders named KEY=VALUE add a column. It is an
// error if a file changes, comes or goes meanwhile.
func Read(ctx context.Context, location string, o Options) (*table.Table, Info, error) {
	t, info, err := reader.Read(ctx, location, reader.Options{
		Select: o.Select, Admit: o.Admit, Names: o.Names, NAValues: o.NAValues, Categorical: o.Categorical,
		Read: o.Read, Lenient: o.Lenient, Stdin: o.Stdin, FS: o.FS,
	})
	return t, Info{Format: info.Format, Files: info.Files, Notes: info.Notes, Problems: info.Problems}, err
}

// Package load is the one way from a source to the table that a command works on. Every command therefore matches
// names, words its notes and hashes its data alike.
//
// [Read] and then [Data.Prepare] serve a command that computes with the table, and [Columns] one that only looks at
// it. The package knows no design: its caller says which columns are wanted.
package load

import (
	"context"
	"io"
	"io/fs"
	"slices"

	"github.com/causal/causal/internal/input/prepare"
	"github.com/causal/causal/internal/input/source"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// Options say where a study's data is looked for, and what is wanted of it.
type Options struct {
	Table *table.Table // if not nil, the data, in place of what the study names
	FS    fs.FS        // nil is this machine's files
	Stdin io.Reader

	// Names are columns as the user spelled them. One that the data has only in another case or spacing is renamed,
	// with a note. Those that `categorical` and the study's expressions name need not be listed.
	Names []string
	// Levels are values that the caller names, by column, beside those of the study. None of them is missing.
	Levels map[string][]string
	// Texts are columns to read as text, if the data has them.
	Texts []string
	// Choose, if nil, reads every column.
	Choose Chooser
	// CountRows reads the first column where none is chosen, so that the table has its length.
	CountRows bool
	// Admit may refuse a table of this shape before it is decoded. Nil admits what the machine can hold.
	Admit func(rows, columns int) error
	// Lenient lists a column that cannot be read in [source.Info.Problems], where it would have been an error.
	Lenient bool
}

// A Chooser picks the columns to read.
type Chooser func(available []string) ([]string, error)

// Data is a table as it was read, before any column is derived or any row left out.
type Data struct {
	Table *table.Table
	source.Info
	Available []string    // every column that could have been chosen, derived ones too
	Identity  result.Data // the rows read, and the hashes by which runs are compared

	keys *table.Table // of all the partitions, read or not
}

// Columns reads the chosen columns as the source holds them, by the study's keys for reading.
func Columns(ctx context.Context, s spec.Spec, o Options) (*table.Table, source.Info, error) {
	if o.Table != nil {
		t, err := chosenOf(o.Table, o.Choose)
		return t, source.Info{}, err
	}
	files, err := open(ctx, s, o)
	if err != nil {
		return nil, source.Info{}, err
	}
	defer files.Close()
	return files.Read(ctx)
}

// Read reads the chosen columns, and those that the study's expressions need. Choose is offered derived columns too.
// A bad expression does not stop the reading, so that its problems and the data's are told together.
func Read(ctx context.Context, s spec.Spec, o Options) (Data, error) {
	p, err := Open(ctx, s, o)
	if err != nil {
		return Data{}, err
	}
	defer p.Close()
	return p.Whole(ctx)
}

// Prepare derives, filters and winsorizes as the study says. The notes begin with those of the reading.
func (d Data) Prepare(ctx context.Context, s spec.Spec) (prepare.Prepared, error) {
	prepared, err := prepare.Apply(ctx, d.Table, s)
	prepared.Notes = slices.Concat(d.Notes, prepare.WithoutSkipped(prepared.Notes, d.keys, s))
	return prepared, err
}

// spelled returns the names that the data's own columns are matched to.
func spelled(s spec.Spec, names []string) []string {
	names = slices.DeleteFunc(slices.Concat(names, s.Categorical), func(name string) bool {
		return name == "" || slices.ContainsFunc(s.Derive, func(d spec.Derived) bool { return d.Name == name })
	})
	needs, _ := prepare.Needs(s) // Read reports a bad expression.
	return append(names, needs...)
}

func withDerived(header []string, s spec.Spec) []string {
	available := slices.Clone(header)
	for _, derived := range s.Derive {
		if !slices.Contains(available, derived.Name) {
			available = append(available, derived.Name)
		}
	}
	return available
}

// among returns the names of the header that are wanted, in the header's order.
func among(header, wanted []string) []string {
	isWanted := make(map[string]bool, len(wanted))
	for _, name := range wanted {
		isWanted[name] = true
	}
	return slices.DeleteFunc(slices.Clone(header), func(name string) bool { return !isWanted[name] })
}

func chosenOf(t *table.Table, choose Chooser) (*table.Table, error) {
	if choose == nil {
		return t, nil
	}
	names, err := choose(t.Names())
	if err != nil {
		return nil, err
	}
	var columns []*table.Column
	for _, name := range among(t.Names(), names) {
		columns = append(columns, t.Column(name))
	}
	return table.New(columns...)
}

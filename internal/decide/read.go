package decide

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/glob"
	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/input/prepare"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// A Source is where a table lies, and the keys that say how to read it.
type Source struct {
	Spec   spec.Spec
	FS     fs.FS // nil is this machine's files
	Stdin  io.Reader
	Memory memory.Size // the most that the method may hold; zero is no limit

	levels map[string][]string
}

// A Need is what a method asks of a table.
type Need struct {
	Columns []string // names or globs; an empty one is a role left unfilled
	Work    Work
	Levels  map[string][]string // by column, the values that flags name
}

// Read loads a log.
func (src Source) Read(ctx context.Context, need Need) (Log, error) {
	src.levels = need.Levels
	data, err := src.Load(ctx, need.Work, need.Columns, taking(need.Columns))
	if err != nil {
		return Log{}, err
	}
	return src.Prepare(ctx, need.Work, data)
}

// Load is the first half of [Source.Read], for a method that chooses its columns by more than their names.
func (src Source) Load(ctx context.Context, work Work, names []string, choose load.Chooser) (load.Data, error) {
	return load.Read(ctx, src.Spec, load.Options{
		FS: src.FS, Stdin: src.Stdin, Names: names, Levels: src.levels, Choose: choose, CountRows: true,
		Admit: func(rows, columns int) error { return src.admit(ctx, work, rows, columns) },
	})
}

// Prepare is the second half of [Source.Read]. It derives columns, and keeps the rows that the filter accepts.
func (src Source) Prepare(ctx context.Context, work Work, data load.Data) (Log, error) {
	prepared, err := data.Prepare(ctx, src.Spec)
	if err != nil {
		return Log{}, err
	}
	all, err := load.AsLevels(prepared.Table, src.Spec.Categorical)
	if err != nil {
		return Log{}, err
	}
	log := Log{
		Table: all.Take(prepared.Keep), Unfiltered: all, Origin: prepared.Keep, Read: data,
		Name: load.Name(src.Spec), Header: data.Available, Identity: data.Identity, Notes: prepared.Notes,
	}

	if log.Len() == 0 {
		return log, fault.New("no rows are left of the %s read", num.Count(all.Len())).At("%s", log.Name).
			Try("look at the data with `causal inspect`")
	}
	log.Memory, err = src.plan(ctx, work, data.Table, log)
	return log, errors.Join(err, ctx.Err())
}

// TargetOf loads a new table in which to act on the columns that the patterns take of a log.
func (src Source) TargetOf(ctx context.Context, log Log, patterns []string) (*Target, error) {
	s := &src.Spec
	s.Where, s.Winsorize, s.Read.Format, s.Read.Sheet = "", nil, "", "" // These belong to the log's file.
	s.Expect = spec.Expect{}
	learnedFrom, _ := taking(patterns)(log.Names())
	return src.Target(ctx, log.Spellings(log.Names(), 1), slices.Concat(patterns, learnedFrom))
}

// Target loads a table that lacks the log's outcomes, and so derives only the columns that the patterns take.
// Its levels are matched to the known ones.
func (src Source) Target(ctx context.Context, known Spellings, patterns []string) (*Target, error) {
	s := &src.Spec
	needed, _ := Behind(s.Derive, patterns)
	if err := CheckPortable(needed, s.Data); err != nil {
		return nil, err
	}
	known = known.butVerbatim(*s, patterns)
	filtered, _ := prepare.Needs(spec.Spec{Where: s.Where}) // Loading reports a bad expression.
	var wanted []string
	s.Derive, wanted = Behind(s.Derive, slices.Concat(patterns, filtered, []string{s.ID}))
	// The other types may be of columns that the table lacks.
	s.Read.Types = slices.DeleteFunc(slices.Clone(s.Read.Types), func(t spec.ColumnType) bool {
		return !Takes(wanted, t.Column)
	})

	for _, name := range known.verbatim() {
		derived := slices.ContainsFunc(s.Derive, func(d spec.Derived) bool { return d.Name == name })
		if slices.Contains(wanted, name) && !derived {
			s.Read.Types = append(s.Read.Types, spec.ColumnType{Column: name, Type: "text"})
		}
	}
	src.levels = known

	data, err := src.Load(ctx, Work{}, wanted, taking(wanted))
	if err != nil {
		return nil, err
	}
	// Expressions must see the known spellings of words, and numbers as numbers. The rest are matched afterwards.
	var notes []string
	if data.Table, notes, err = known.Match(data.Table, table.Category, table.Binary); err != nil {
		return nil, err
	}
	data.Notes = append(data.Notes, notes...)
	log, err := src.Prepare(ctx, Work{}, data)
	if err != nil {
		return nil, err
	}
	log.Unfiltered, notes, err = known.Match(log.Unfiltered, table.Category, table.Binary, table.Number)
	if err != nil {
		return nil, err
	}
	log.Table, log.Notes = log.Unfiltered.Take(log.Origin), append(log.Notes, notes...)
	return &Target{Log: log, ID: s.ID}, nil
}

// butVerbatim leaves out the columns that stay as they are spelled: those read as text, and an ID that is only copied.
func (s Spellings) butVerbatim(study spec.Spec, patterns []string) Spellings {
	s = maps.Clone(s)
	for _, t := range study.Read.Types {
		if t.Type == "text" {
			delete(s, t.Column)
		}
	}
	if !Takes(patterns, study.ID) {
		delete(s, study.ID)
	}
	return s
}

// Takes reports whether any of the names or globs takes a column.
func Takes(patterns []string, column string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return pattern != "" && glob.Matches(pattern, column)
	})
}

func taking(patterns []string) load.Chooser {
	return func(available []string) ([]string, error) {
		return slices.DeleteFunc(slices.Clone(available), func(name string) bool { return !Takes(patterns, name) }), nil
	}
}

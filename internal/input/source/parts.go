package source

import (
	"cmp"
	"context"
	"slices"

	"github.com/causal/causal/io/table"
)

// Parts is a table that is read a block at a time, so that it need not fit in memory.
// How it is cut depends on its files alone.
type Parts struct {
	whole  *reading
	lister *lister
	before snapshot
	names  []string
	cuts   [][]piece
}

// A piece is one file or, of a Parquet file, some of its row groups.
type piece struct{ file, from, to int }

// A slice is some of a file's rows, which can be decoded by themselves, and more than once.
type slice struct {
	part
	// share is how much of a block it fills. A slice with 1 is decoded before the next is asked for.
	share float64
}

// A slicer is a part that need not be decoded whole.
type slicer interface {
	// slices yields a piece in order, from f, which is the part's file under a handle of its own.
	slices(r *reading, f *file, of piece, blockRows int, yield func(slice) error) error
}

// Open lists the table at location as [Read] does, and reads only its headers.
// Parquet and CSV are then read in bounded memory, and any other format a file at a time, if o admits it.
func Open(ctx context.Context, location string, o Options) (*Parts, error) {
	if err := checkOptions(o.Read); err != nil {
		return nil, err
	}
	return openParts(ctx, location, o, nil)
}

// openParts skips no partition for the keys that are doubtful. It starts again if it finds more of them.
func openParts(ctx context.Context, location string, o Options, doubtful []string) (*Parts, error) {
	r := &reading{Options: o, location: location}
	p := &Parts{whole: r, lister: newLister(r)}
	files, err := p.lister.list(ctx)
	if err != nil {
		return nil, err
	}
	p.lister.noteSkipped()
	pruned := r.prune(ctx, files, doubtful)
	r.notePruning(pruned)
	p.before, err = snapshotOf(pruned.kept)
	p.before.wanted = func(now []*file) []*file { return r.prune(ctx, now, doubtful).kept }
	var more []string
	if err == nil {
		more, err = r.openWanted(ctx, files, pruned)
	}
	if more != nil {
		p.Close()
		return openParts(ctx, location, o, append(doubtful, more...))
	}
	if err == nil {
		p.names, err = r.selected()
	}
	if err != nil {
		defer p.Close()
		return nil, cmp.Or(p.Verify(ctx), err) // A change also explains a file that seemed damaged.
	}
	p.cut()
	return p, nil
}

// cut makes a part of each file, but gathers small files, and parts a large Parquet file between its row groups.
func (p *Parts) cut() {
	const fewest, enough = 1 << 12, 1 << 19
	var open []piece
	rows := 0
	add := func(one piece, least int) {
		open = append(open, one)
		if rows >= least {
			p.cuts, open, rows = append(p.cuts, open), nil, 0
		}
	}
	for i, one := range p.whole.parts {
		grouped, ok := one.(*parquetPart)
		if !ok {
			rows += one.layout().rows
			add(piece{file: i}, fewest)
			continue
		}
		groups, from := grouped.parquet.RowGroups(), 0
		for g, group := range groups {
			if rows += int(group.NumRows()); rows >= enough && g < len(groups)-1 {
				add(piece{i, from, g + 1}, enough)
				from = g + 1
			}
		}
		add(piece{i, from, len(groups)}, fewest)
	}
	if open != nil {
		p.cuts = append(p.cuts, open)
	}
}

// Len returns the number of parts.
func (p *Parts) Len() int { return len(p.cuts) }

// Rows returns the number of rows, which for text is an estimate.
func (p *Parts) Rows() (rows int) {
	for _, one := range p.whole.parts {
		rows += one.layout().rows
	}
	return rows
}

// Names returns the selected columns.
func (p *Parts) Names() []string { return slices.Clone(p.names) }

// Info says what the headers showed.
func (p *Parts) Info() Info { return p.whole.info }

// Read returns the whole table, as [Read] does.
func (p *Parts) Read(ctx context.Context) (*table.Table, Info, error) {
	t, err := p.whole.table(ctx, p.names)
	if changed := p.Verify(ctx); changed != nil {
		return nil, p.whole.info, changed
	}
	return t, p.whole.info, err
}

// Verify returns an error if a file has changed, come or gone since [Open].
func (p *Parts) Verify(ctx context.Context) error { return p.before.verify(ctx, p.lister) }

// Close gives up any temporary copy of the data.
func (p *Parts) Close() {
	for _, f := range p.before.files {
		f.discard()
	}
}

// Blocks yields one part's rows in order, in blocks that are never empty. Several parts may be read at once.
// Each block is judged by itself, so a column may be of another kind in another block.
func (p *Parts) Blocks(ctx context.Context, part int, yield func(*table.Table, Info) error) error {
	const mostRows, fewestRows, cells = 1 << 16, 1 << 11, 1 << 21
	return p.blocks(ctx, part, min(mostRows, max(fewestRows, cells/max(1, len(p.names)))), yield)
}

func (p *Parts) blocks(ctx context.Context, part, blockRows int, yield func(*table.Table, Info) error) error {
	block, filled := p.reading(), 0.0
	var stopped error // by the caller, and so no fault of a file's
	flush := func() error {
		t, err := block.table(ctx, p.names)
		if err == nil && t.Len() > 0 {
			stopped = yield(t, block.info)
		}
		block, filled = p.reading(), 0
		return cmp.Or(err, stopped)
	}
	for _, one := range p.cuts[part] {
		f, whole := p.whole.files[one.file].reopened(), p.whole.parts[one.file]
		add := func(s slice) error {
			block.files, block.parts = append(block.files, f), append(block.parts, s.part)
			if filled += s.share; filled < 1 {
				return nil
			}
			return flush()
		}
		f.held = true
		err := f.guard(func() error {
			if cuttable, ok := whole.(slicer); ok {
				return cuttable.slices(p.reading(), f, one, blockRows, add)
			}
			block.Admit = p.whole.Admit
			defer p.whole.files[one.file].rest() // Such a part reads through the handle that it was opened with.
			return add(slice{whole, 1})
		})
		f.held = false
		f.rest()
		if err != nil {
			return cmp.Or(stopped, err)
		}
	}
	if len(block.parts) == 0 {
		return nil
	}
	return flush()
}

// reading starts the reading of one block.
func (p *Parts) reading() *reading {
	w := p.whole
	r := &reading{Options: w.Options, location: w.location, header: w.header, format: w.format, marks: w.marks}
	r.Admit, r.keys = nil, w.keys
	r.info = Info{Format: w.info.Format, Files: w.info.Files}
	return r
}

// reopened returns the same bytes under a handle of their own.
func (f *file) reopened() *file {
	f.mu.Lock()
	defer f.mu.Unlock()
	again := &file{name: f.name, size: f.size, partition: f.partition, row: f.row, open: f.open, listed: f.listed}
	if f.handle == nil {
		again.data = f.data // It is a copy in memory or a temporary file, or nil.
	}
	return again
}

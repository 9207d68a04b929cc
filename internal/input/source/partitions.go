package source

import (
	"context"
	"path"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// A pruning is the choice of files by their partitions.
type pruning struct {
	keys    *table.Table // a row for each file listed; nil if none is skipped
	kept    []*file
	skipped []*file
	notes   []string // on how the keys were read
}

// prune leaves out the files of the partitions that [Options.Partitions] does not want.
// It offers only the keys that every file has, but for those listed as doubtful.
func (r *reading) prune(ctx context.Context, files []*file, doubtful []string) pruning {
	all := pruning{kept: files}
	if r.Partitions == nil {
		return all
	}
	var names []string
	for _, key := range files[0].partition {
		lacks := func(f *file) bool { return f.key(key.name) == nil }
		if !slices.ContainsFunc(files, lacks) && !slices.Contains(slices.Concat(names, doubtful), key.name) {
			names = append(names, key.name)
		}
	}
	if names == nil {
		return all
	}
	// The keys are judged as the columns of a table that has one row for each file.
	folders := r.aside(files, slices.Repeat([]part{oneRow{}}, len(files)), &format{})
	keys, err := folders.table(ctx, names)
	if err != nil {
		return all
	}
	wanted := r.Partitions(keys)
	if !slices.Contains(wanted, false) {
		return all
	}
	p := pruning{keys: keys, notes: folders.info.Notes}
	for i, f := range files {
		f.row = i
		if wanted[i] {
			p.kept = append(p.kept, f)
		} else {
			p.skipped = append(p.skipped, f)
		}
	}
	return p
}

func (f *file) key(name string) *partitionKey {
	if i := slices.IndexFunc(f.partition, func(key partitionKey) bool { return key.name == name }); i >= 0 {
		return &f.partition[i]
	}
	return nil
}

// aside starts a reading of its own, by the same options, in which no column is an error.
func (r *reading) aside(files []*file, parts []part, of *format) *reading {
	other := &reading{Options: r.Options, location: r.location, files: files, parts: parts, format: of, marks: r.marks}
	other.Admit, other.Lenient = nil, true
	return other
}

// oneRow stands for a file that is not opened.
type oneRow struct{}

func (oneRow) layout() *layout { return &layout{rows: 1} }

func (oneRow) decode(_ context.Context, fr *frame) error {
	_, err := fr.extend(1)
	return err
}

// openWanted opens the files of the partitions that are wanted, and returns the keys that it could not go by.
//
// Some writers keep a key in the files too. That column is then what a filter sees, so the folders speak for it
// only if they agree with it in the first such file.
func (r *reading) openWanted(ctx context.Context, files []*file, p pruning) (doubtful []string, err error) {
	if len(p.kept) > 0 {
		if err := r.open(p.kept); err != nil {
			return nil, err
		}
		return r.adoptKeys(ctx, p.keys)
	}
	defer files[0].discard()
	if r.open(files[:1]) == nil {
		if doubtful, _ = r.adoptKeys(ctx, p.keys); doubtful != nil {
			return doubtful, nil
		}
	}
	return nil, fault.New("where: none of the %s passes the filter", num.Counted(partitionsOf(files), "partition")).
		In("where").Try("they run from %s to %s", partitionName(files[0]), partitionName(files[len(files)-1]))
}

// adoptKeys has the folders give the columns that no file holds, and returns the keys that a file contradicts.
func (r *reading) adoptKeys(ctx context.Context, keys *table.Table) (doubtful []string, err error) {
	if keys == nil {
		return nil, nil
	}
	r.keys = map[string]*table.Column{}
	for _, key := range keys.Columns() {
		if key.Kind() == table.Unsupported {
			continue
		}
		i := slices.IndexFunc(r.parts, func(p part) bool { return slices.Contains(p.layout().names, key.Name()) })
		if i < 0 {
			r.keys[key.Name()] = key
			continue
		}
		own, err := r.aside(r.files[i:i+1], r.parts[i:i+1], r.format).table(ctx, []string{key.Name()})
		if err != nil {
			return nil, err
		}
		if !allAre(own.Columns()[0], key, r.files[i].row) {
			doubtful = append(doubtful, key.Name())
		}
	}

	return doubtful, nil
}

// allAre reports whether a column has rows, and every one of them is the same as one row of a key.
func allAre(c, key *table.Column, row int) bool {
	_, first := c.Groups()
	return c.Kind() != table.Unsupported && (c.Kind() == table.Category) == (key.Kind() == table.Category) &&
		len(first) == 1 && c.Missing() == 0 && c.Text(0) == key.Text(row)
}

func partitionName(f *file) string {
	return path.Join(num.Map(len(f.partition), func(k int) string {
		return f.partition[k].name + "=" + f.partition[k].value
	})...)
}

// partitionsOf counts the partitions of some files.
func partitionsOf(files []*file) int {
	folders := map[string]bool{}
	for _, f := range files {
		folders[partitionName(f)] = true
	}
	return len(folders)
}

func (r *reading) notePruning(p pruning) {
	if p.keys == nil {
		return
	}
	skipped := partitionsOf(p.skipped)
	r.note("The filter rules out %s of the %s, whose files were not read. Counts and positions of rows leave them out.",
		num.Count(skipped), num.Counted(skipped+partitionsOf(p.kept), "partition"))
	for _, note := range p.notes {
		r.note("%s", note)
	}
}

// fromKeys completes a column whose cells are rows of a key. The key was judged from all the folders,
// so the column is of the same kind whichever of them are read.
func fromKeys(key *table.Column, cells []float64) verdict {
	rows := make([]int32, len(cells))
	for i, row := range cells {
		rows[i] = int32(row)
	}
	return verdict{column: key.Take(rows)}
}

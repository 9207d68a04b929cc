package load

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/prepare"
	"github.com/causal/causal/internal/input/source"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// Parts is a study's data before any row of it is read. It can be read whole, or a block at a time.
type Parts struct {
	Available []string // every column that could have been chosen, derived ones too

	spec     spec.Spec
	compared []string // the columns that the study compares with something
	files    *opened  // nil if the caller gave a table
	table    *table.Table
}

// Open finds the data, and chooses its columns as [Read] does. The caller closes it.
func Open(ctx context.Context, s spec.Spec, o Options) (*Parts, error) {
	needs, badExpression := prepare.Needs(s)
	p, choose := &Parts{spec: s, compared: append(slices.Clip(needs), s.Running)}, o.Choose
	o.Choose = func(header []string) ([]string, error) {
		p.Available = withDerived(header, s)
		if choose == nil {
			return header, nil
		}
		chosen, err := choose(p.Available)
		names := among(header, slices.Concat(chosen, needs))
		if len(names) == 0 && o.CountRows {
			names = header[:min(1, len(header))]
		}
		return names, err
	}
	var err error
	if o.Table != nil {
		p.table, err = chosenOf(o.Table, o.Choose)
	} else {
		p.files, err = open(ctx, s, o)
	}
	if err != nil {
		return nil, errors.Join(badExpression, err)
	}
	return p, nil
}

// Close gives up any temporary copy of the data.
func (p *Parts) Close() {
	if p.files != nil {
		p.files.Close()
	}
}

// CheckExpressions reports what is wrong with the study's expressions, given the columns' names.
func (p *Parts) CheckExpressions() error {
	_, badExpression := prepare.Needs(p.spec)
	return errors.Join(badExpression, prepare.CheckColumns(p.spec, p.Available))
}

// Whole reads all the rows.
func (p *Parts) Whole(ctx context.Context) (d Data, err error) {
	d.Table, d.Available = p.table, p.Available
	if p.files != nil {
		d.keys = p.files.keys
		d.Table, d.Info, err = p.files.Read(ctx)
		if err == nil && d.Table.Len() == 0 && len(d.Table.Names()) > 0 {
			err = p.NoRows()
		}
	}
	if err != nil {
		_, badExpression := prepare.Needs(p.spec)
		return d, errors.Join(badExpression, err)
	}
	if err := p.CheckExpressions(); err != nil {
		return d, err
	}
	if d.Identity, err = identify(ctx, d.Table); err != nil {
		return d, err
	}
	d.Table, err = asDecimals(d.Table, d.Info, p.compared)
	return d, err
}

// NoRows is the refusal of data that proves to have none.
func (p *Parts) NoRows() error {
	if p.spec.Query != "" {
		return fault.New("the query gave no rows").In("query")
	}
	return fault.New("%s has a header but no rows", p.spec.Data).In("data")
}

// Len returns the number of parts, each of which can be read apart from the others.
func (p *Parts) Len() int {
	if p.files == nil {
		return 1
	}
	return p.files.Len()
}

// Shape returns the number of rows, which for text is an estimate, and of the columns chosen.
func (p *Parts) Shape() (rows, columns int) {
	if p.files == nil {
		return p.table.Len(), len(p.Columns())
	}
	return p.files.Rows(), len(p.Columns())
}

// Columns returns those that were chosen.
func (p *Parts) Columns() []string {
	if p.files == nil {
		return p.table.Names()
	}
	return p.files.Names()
}

// Notes says what the headers showed.
func (p *Parts) Notes() []string {
	if p.files == nil {
		return nil
	}
	return p.files.Info().Notes
}

// WithoutSkipped drops the expressions' notes that only the skipping of partitions gave rise to.
func (p *Parts) WithoutSkipped(notes []string) []string {
	if p.files == nil {
		return notes
	}
	return prepare.WithoutSkipped(notes, p.files.keys, p.spec)
}

// Verify returns an error if the data has changed since it was opened.
func (p *Parts) Verify(ctx context.Context) error {
	if p.files == nil {
		return nil
	}
	return p.files.Verify(ctx)
}

// Blocks yields one part's rows in order, as the source holds them. See [Parts.Conform].
func (p *Parts) Blocks(ctx context.Context, part int, yield func(Data) error) error {
	if p.files != nil {
		return p.files.Blocks(ctx, part, func(t *table.Table, info source.Info) error {
			return p.inBlocks(t, info, yield)
		})
	}
	return p.inBlocks(p.table, source.Info{}, yield)
}

// inBlocks cuts up a table that could only be read whole.
func (p *Parts) inBlocks(t *table.Table, info source.Info, yield func(Data) error) error {
	const blockRows = 1 << 16
	if t.Len() < 2*blockRows {
		return yield(Data{Table: t, Info: info, Available: p.Available})
	}
	count := t.Len() / blockRows
	for k := range count {
		from, to := k*t.Len()/count, (k+1)*t.Len()/count
		rows := num.Map(to-from, func(i int) int32 { return int32(from + i) })
		if err := yield(Data{Table: t.Take(rows), Info: info, Available: p.Available}); err != nil {
			return err
		}
		info.Notes = nil
	}
	return nil
}

// Each yields every row in order, in one pass. A column is of one kind in all the blocks where it has a value,
// or the error says how to make it so. Levels match by name: each block codes its own.
func (p *Parts) Each(ctx context.Context, yield func(Data) error) error {
	if err := p.CheckExpressions(); err != nil {
		return err
	}
	kinds := Kinds{}
	for part := range p.Len() {
		err := p.Blocks(ctx, part, func(d Data) (err error) {
			if err := kinds.Join(KindsOf(d)); err != nil {
				return err
			}
			if d.Table, err = p.Conform(d, kinds); err != nil {
				return err
			}
			return yield(d)
		})
		if err != nil {
			return cmp.Or(p.Verify(ctx), err)
		}
	}
	return p.Verify(ctx)
}

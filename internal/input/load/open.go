package load

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/input/prepare"
	"github.com/causal/causal/internal/input/source"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// opened is a study's files, with what was learned in finding them.
type opened struct {
	*source.Parts
	fromQuery bool
	notes     []string
	keys      *table.Table // of all the partitions, read or not
}

func open(ctx context.Context, s spec.Spec, o Options) (*opened, error) {
	at, err := locate(ctx, s, o)
	if err != nil {
		return nil, err
	}
	admit := memory.AdmitTable
	if o.Admit != nil {
		admit = func(rows int, columns []string) error { return o.Admit(rows, len(columns)) }
	}
	f := &opened{fromQuery: s.Query != "", notes: at.Notes}
	f.Parts, err = source.Open(ctx, at.location, source.Options{
		Partitions: func(keys *table.Table) []bool {
			if f.Parts == nil { // It is asked again to see whether the files have changed.
				f.keys = keys
			}
			return prepare.Possible(ctx, keys, s)
		},
		FS: at.Files, Stdin: o.Stdin,
		Names: spelled(s, o.Names), Select: o.Choose, Admit: admit, Lenient: o.Lenient,
		NAValues: s.NAValues, Categorical: s.Categorical, Read: s.Read,
		Texts: o.Texts, Levels: namedLevels(s, o.Levels), Onsets: []string{original(s, s.FirstTreated)},
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *opened) Info() source.Info { return f.complete(f.Parts.Info()) }

func (f *opened) Read(ctx context.Context) (*table.Table, source.Info, error) {
	t, info, err := f.Parts.Read(ctx)
	return t, f.complete(info), err
}

func (f *opened) complete(info source.Info) source.Info {
	info.Notes = slices.Concat(info.Notes, f.notes)
	if f.fromQuery {
		info.Format = "query"
	}
	return info
}

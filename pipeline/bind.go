package pipeline

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/causal/causal/internal/attack/check"
	"github.com/causal/causal/internal/attack/hetero"
	"github.com/causal/causal/internal/attack/studygraph"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/prepare"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/io/source"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// A bound study has its data, and is ready to fit.
type bound struct {
	design      design.Design
	study       design.Study
	data        result.Data // what was read
	notes       []string
	filterReads []string
	memory      memory.Study // what it needs, within the limit
}

// bind runs the stages before fitting. It reads the data even for a study that
// is not valid, so that all of the study's problems can be told at once.
func bind(ctx context.Context, s spec.Spec, o Options) (b bound, err error) {
	if err := studyfile.Check(s); err != nil {
		return b, err
	}
	needs, badExpression := prepare.Needs(s)
	s, badGraph := studygraph.Inline(s)
	invalid := errors.Join(design.Validate(s), check.Validate(s), badExpression, badGraph)

	o.start("reading")
	t, available, notes, err := read(ctx, s, o, needs)
	if err == nil {
		err = prepare.CheckColumns(s, available)
	}
	if err != nil || badExpression != nil {
		return b, errors.Join(invalid, err)
	}
	if badGraph == nil {
		s, _, err = studygraph.Resolve(s, available)
		invalid = errors.Join(invalid, err)
	}
	if b.data, err = identify(ctx, t); err != nil {
		return b, err
	}
	prepared, err := prepare.Apply(ctx, t, s)
	if err != nil {
		return b, errors.Join(invalid, err)
	}
	b.notes, b.filterReads = slices.Concat(notes, prepared.Notes), prepared.FilterReads

	in := design.Input{Frame: design.Frame{Table: prepared.Table}, Available: available, Keep: prepared.Keep}
	if invalid != nil {
		return b, errors.Join(invalid, design.CheckColumns(in, s))
	}
	if b.memory, err = demandOf(ctx, s, t, keptBy(prepared, s)).Within(o.memoryLimit()); err != nil {
		return b, err
	}
	if b.study, err = design.Bind(in, s); err != nil {
		return b, err
	}
	b.design, err = design.Of(s)
	return b, errors.Join(err, check.ValidateBound(b.study), hetero.Check(b.study))
}

// read returns the columns that the study uses, and the names of all that it could have used.
func read(ctx context.Context, s spec.Spec, o Options, needs []string) (t *table.Table, available, notes []string, err error) {
	choose := func(header []string) ([]string, error) {
		available = slices.Clone(header)
		for _, derived := range s.Derive {
			if !slices.Contains(available, derived.Name) {
				available = append(available, derived.Name)
			}
		}
		wanted := map[string]bool{}
		_, nodes, _ := studygraph.Resolve(s, available) // Its problems are reported with the others.
		for _, name := range slices.Concat(design.Select(s, available), needs, nodes) {
			wanted[name] = true
		}
		return slices.DeleteFunc(slices.Clone(header), func(name string) bool { return !wanted[name] }), nil
	}
	if o.Table != nil {
		names, _ := choose(o.Table.Names())
		columns := make([]*table.Column, len(names))
		for j, name := range names {
			columns[j] = o.Table.Column(name)
		}
		t, err = table.New(columns...)
		return t, available, nil, err
	}
	if s.Data == "" {
		return nil, nil, nil, fault.New("`data` is missing").In("data").Try("add `data:` with the table's path, or give --data")
	}
	if strings.Contains(s.Data, "://") && o.FS == nil {
		return nil, nil, nil, fault.New("cannot read this URL").In("data").Try("download the data first; the command reads s3:// URLs, and the Go library none")
	}
	names := slices.DeleteFunc(design.Named(s), func(name string) bool {
		return slices.ContainsFunc(s.Derive, func(d spec.Derived) bool { return d.Name == name })
	})
	admit := func(rows int, columns []string) error {
		_, err := demand(ctx, s, rows, surelyKept(s, rows), len(columns)).Within(o.memoryLimit())
		return err
	}
	t, info, err := source.Read(ctx, s.Data, source.Options{
		Select: choose, Admit: admit, Names: append(names, needs...), NAValues: s.NAValues, Categorical: s.Categorical, Read: s.Read, Stdin: o.Stdin, FS: o.FS,
	})
	if err == nil && t.Len() == 0 && len(t.Names()) > 0 {
		err = fault.New("%s has a header but no rows", s.Data).In("data")
	}
	return t, available, info.Notes, err
}

package pipeline

import (
	"context"
	"errors"
	"slices"

	"github.com/causal/causal/internal/attack/check"
	"github.com/causal/causal/internal/attack/hetero"
	"github.com/causal/causal/internal/attack/studygraph"
	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/input/prepare"
	"github.com/causal/causal/internal/input/recipe"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/stream"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// A bound study has its data, and is ready to fit.
type bound struct {
	study  study.Study
	data   result.Data // what was read
	notes  []string
	memory memory.Study   // what it needs, within the limit
	recipe *recipe.Recipe // of the covariates of any row effects
	unread func(context.Context, func(string) bool) []*table.Column
	stream *stream.Table // nil unless the table was read in blocks

	labels    map[string]result.Label
	badLabels error // no fault of a variant, which may well lack a column or a level

	arrival prepare.Arrival
}

// bind runs the stages before fitting. It reads the data even for a study that
// is not valid, so that all of the study's problems can be told at once.
func bind(ctx context.Context, s spec.Spec, o Options) (b bound, err error) {
	if err := studyfile.Check(s); err != nil {
		return b, err
	}
	s, graphNotes, badGraph := studygraph.Inline(s)
	invalid := errors.Join(design.Validate(s), check.Validate(s), badGraph)

	o.start("reading")
	var unstreamed error // why the table must fit in memory
	parts, err := open(ctx, s, o, &unstreamed)
	if err != nil {
		return b, errors.Join(invalid, err)
	}
	if invalid == nil {
		var streamed *bound
		if streamed, unstreamed, err = bindStreamed(ctx, s, parts, o); streamed != nil {
			streamed.notes = slices.Concat(graphNotes, streamed.notes)
			return *streamed, nil
		}
	}
	defer parts.Close()
	if err != nil {
		return b, err
	}
	data, err := parts.Whole(ctx)
	if err != nil {
		return b, errors.Join(invalid, err)
	}
	if badGraph == nil {
		s, _, err = studygraph.Resolve(s, data.Available)
		invalid = errors.Join(invalid, err)
	}
	prepared, err := data.Prepare(ctx, s)
	if err != nil {
		return b, errors.Join(invalid, err)
	}
	b.data, b.notes = data.Identity, slices.Concat(graphNotes, prepared.Notes)

	b.arrival, err = prepare.Expected(prepared.Table, prepared.Keep, s.Expect)
	invalid = errors.Join(invalid, err)
	b.unread = unreadColumns(s, data, o)

	d := design.Of(s)
	in := study.Input{Frame: study.Frame{Table: prepared.Table}, Available: data.Available, Keep: prepared.Keep}
	if invalid != nil {
		return b, errors.Join(invalid, d.CheckColumns(in, s))
	}
	kept := keptBy(prepared, s)
	if b.memory, err = o.admit(demandOf(ctx, s, data.Table, kept), s, unstreamed); err != nil {
		return b, err
	}
	s = study.WithAutoCap(s, kept, len(data.Table.Names()))
	if b.study, err = study.Bind(d, in, s); err != nil {
		return b, err
	}
	b.labels, b.badLabels = b.labelsOf(s, data, prepared.Table)
	if err := errors.Join(check.ValidateBound(b.study), hetero.Check(b.study)); err != nil {
		return b, err
	}
	if x := hetero.Modifiers(b.study); x != nil {
		b.study.KeepModels = len(x) == len(b.study.X)
		b.recipe, err = recipe.New(ctx, s, data, prepared.Table, x)
	}
	return b, err
}

// open finds the columns that the study and its graph use. They are read whole only if memory allows.
func open(ctx context.Context, s spec.Spec, o Options, unstreamed *error) (*load.Parts, error) {
	return load.Open(ctx, s, load.Options{
		Table: o.Table, FS: o.FS, Stdin: o.Stdin,
		Names: design.Of(s).Named(s),
		Choose: func(available []string) ([]string, error) {
			_, nodes, _ := studygraph.Resolve(s, available) // Its problems are reported with the others.
			return append(design.Of(s).Select(s, available), nodes...), nil
		},
		Admit: func(rows, columns int) error {
			_, err := o.admit(demand(ctx, s, rows, surelyKept(s, rows), columns), s, *unstreamed)
			return err
		},
	})
}

package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/causal/causal/internal/attack/check"
	"github.com/causal/causal/internal/attack/studygraph"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/input/source"
	"github.com/causal/causal/internal/stream"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// fewestHeld is the least sample of a streamed table, so that its checks have rows to judge by under any cap.
const fewestHeld = 100_000

// capOf returns the most rows that a streamed study's models learn from, or 0 for all.
// A study that names its learners has no cap unless it asks for one.
func capOf(s spec.Spec, rows, columns int) int {
	if stated := s.Crossfit.TrainRows; stated == study.Auto || stated == "" && study.LeavesLearners(s) {
		return study.AutoTrainRows(rows, columns)
	}
	return study.TrainRows(s)
}

// held returns how many of a study's rows are held in memory. The machine has no say in it.
func (o Options) held(s spec.Spec, rows, columns int) int {
	if most := capOf(s, rows, columns); most > 0 {
		return min(rows, max(most, cmp.Or(o.trial.fewestHeld, fewestHeld)))
	}
	return rows
}

// A trial lets a test stream a small table.
type trial struct {
	fewestHeld int
	always     bool // even if all its rows are held
}

// withCap returns a streamed study with its cap, if any, stated as a number.
func withCap(s spec.Spec, rows, columns int) spec.Spec {
	if most := capOf(s, rows, columns); most > 0 && study.TrainRows(s) == 0 {
		s.Crossfit.TrainRows = strconv.Itoa(most)
	}
	return s
}

// bindStreamed binds a valid study to a sample of its table, if that is larger than the study holds.
// If it is not streamed after all, whyNot says what stood in the way, and the table may still fit in memory.
func bindStreamed(ctx context.Context, s spec.Spec, parts *load.Parts, o Options) (_ *bound, whyNot, err error) {
	rows, columns := parts.Shape()
	stated := s
	s, _, err = studygraph.Resolve(s, parts.Available)
	switch what := unstreamable(s); {
	case err != nil || parts.CheckExpressions() != nil:
		return nil, nil, nil
	case o.variant: // It is studied as its family is.
		return nil, cannotStream("`variants`"), nil
	case what != "":
		return nil, cannotStream(what), nil
	case o.held(s, rows, columns) == rows && !o.trial.always:
		return nil, nil, nil
	}
	b := &bound{}
	admit := func(kept int) (held int, err error) {
		held = o.held(s, kept, columns)
		b.memory, err = streamedDemand(ctx, s, held, columns).Within(o.memoryLimit())
		return held, err
	}
	if _, err := admit(rows); err != nil {
		return nil, nil, err
	}
	b.stream, err = stream.Survey(ctx, parts, stated, design.Of(s).Named(stated), o.streaming(s, b.memory.Fits))
	if err == nil {
		err = b.stream.Draw(ctx, s, admit)
	}
	if err == nil {
		err = b.bindSample(withCap(s, b.stream.Census.Rows, columns), parts, o)
	}
	switch {
	case errors.Is(err, fault.ErrInput):
		return nil, err, nil
	case err != nil:
		return nil, nil, err
	}
	return b, nil, nil
}

func (o Options) streaming(s spec.Spec, parts int) stream.Options {
	streaming := stream.Options{Cache: o.Cache, Parts: parts, Stage: o.start, Progress: o.Streamed, Warn: o.Warn}
	if o.Table == nil && !isStream(s.Data) && o.Cache != nil { // Workers must be able to read it.
		streaming.Remote = o.Remote
	}
	return streaming
}

func (b *bound) bindSample(s spec.Spec, parts *load.Parts, o Options) (err error) {
	t, available := b.stream, parts.Available
	in := study.Input{Frame: t.Sample, Available: available}
	if t.Sample.Len() < t.Census.Rows || o.trial.always {
		in.Census = &t.Census
	}
	if b.study, err = study.Bind(design.Of(s), in, s); err != nil {
		return err
	}
	read := load.Data{Info: source.Info{Labels: t.Labels}, Available: available}
	b.labels, b.badLabels = b.labelsOf(s, read, t.Sample.Table)
	b.data, b.notes, b.study.Dropped = t.Identity, t.Notes, t.Census.Dropped
	if in.Census == nil { // So few rows are used that all are held.
		return check.ValidateBound(b.study)
	}
	if what := unstreamableSample(b.study); what != "" {
		return cannotStream(what)
	}
	sp := &b.study.Spec
	sp.Estimators = slices.DeleteFunc(slices.Clone(sp.Estimators), func(name string) bool {
		return !slices.Contains(b.study.Design.Streaming.Estimators, name) // Only a default is left to go.
	})
	b.study.Stream = t.Run
	b.study.Note("The table was streamed. The estimates, their intervals and the counts of rows come from all of it. "+
		"The models' losses, and whatever says so, come from %s.", b.study.SampleWords())
	return errors.Join(t.Suits(b.study), check.ValidateBound(b.study))
}

// streamedDemand is [demand] for a study that holds so many rows, and scores a block on each thread.
func streamedDemand(ctx context.Context, s spec.Spec, held, columns int) memory.Study {
	m := demand(ctx, s, held, held, columns)
	m.Streamed, m.Clustered = true, s.Cluster != ""
	return m
}

// estimate returns a study's findings, and those that its checks start from.
func (b bound) estimate(ctx context.Context, f study.Fitter) (found study.Findings, in study.Case, err error) {
	in = study.Case{Fitter: f, Unread: b.unread, Arrival: b.arrival}
	if b.study.Stream == nil {
		in.Findings, err = study.AnalyseWarily(ctx, f, b.study, check.SearchWild)
		return in.Findings, in, err
	}
	in.Fitter, in.Whole = stream.Asking(f), &found
	if found, err = study.Analyse(ctx, in.Fitter, b.study); err != nil {
		return found, in, err
	}
	if study.Planning(ctx) { // It has no sums, and its walk was of the sample.
		in.Whole, found.Study.Stream = nil, nil
		return found, in, nil
	}
	sample := b.study
	sample.Stream, sample.Spec.By, sample.Spec.Crossfit.Repeats = nil, nil, 1
	in.Findings, err = study.AnalyseWarily(ctx, in.Fitter, sample, check.SearchWild)
	return found, in, err
}

func (b bound) close() {
	if b.stream != nil {
		b.stream.Close()
	}
}

// keepRows gives the output its rows, or the means to make them.
func (out *Output) keepRows(ctx context.Context, b bound, found study.Findings, o Options) (err error) {
	if b.study.Stream == nil {
		out.Rows, err = rowsOf(found.Analysis)
		return err
	}
	out.blocks = func(ctx context.Context, yield func(*table.Table) error) error {
		return b.stream.Rows(num.WithThreads(ctx, o.Threads), found.Analysis, rowsOf, yield)
	}
	if o.RowsInBlocks {
		out.close = b.close
		return nil
	}
	out.Rows, err = stream.Join(func(yield func(*table.Table) error) error { return out.blocks(ctx, yield) })
	return err
}

// EachRows yields the output's Rows, in one block or, if [Options.RowsInBlocks] left them nil, in many.
func (out *Output) EachRows(ctx context.Context, yield func(*table.Table) error) error {
	if out.Rows != nil {
		return yield(out.Rows)
	}
	return out.blocks(ctx, yield)
}

// Close gives up the temporary file behind [Output.EachRows], if there is one.
func (out *Output) Close() {
	if out.close != nil {
		out.close()
	}
}

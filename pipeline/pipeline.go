// Package pipeline runs a study from its data to its result: read, prepare,
// bind, cross-fit, estimate, check.
//
// Start with [Load] and [Run]. The exported names of this module, the keys of a
// study and the fields of a result keep working in every later release.
package pipeline

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/causal/causal/internal/attack/check"
	"github.com/causal/causal/internal/attack/hetero"
	"github.com/causal/causal/internal/base/caller"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/store"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// ErrInvalid matches, through errors.Is, any error that means the study or its
// data is wrong, so that trying again will not help.
var ErrInvalid = fault.ErrInput

// Options say how a study is run. None of them changes its result.
type Options struct {
	// Table, if not nil, is the data, in place of what the study's Data names.
	Table *table.Table
	// FS, if not nil, is where the study's Data is looked for.
	FS fs.FS
	// Stdin is read when the study's Data is "-".
	Stdin io.Reader

	// Threads limits the threads at work. Zero is GOMAXPROCS.
	Threads int
	// Memory is the bytes that a run may use. A study that needs more, streamed or not, is
	// refused before its data is decoded. Zero is what the machine or container has.
	Memory int64

	// Cache, if not nil, keeps fits from one run to the next.
	Cache store.Store
	// Remote, if not nil, runs fits elsewhere, as [nuisance.Options] describes. It needs a Cache.
	Remote func(ctx context.Context, key string) error

	// Stage, if not nil, is told as each stage starts. The names are for people, and may change.
	Stage func(name string)
	// Progress, if not nil, is told whenever a fit is asked for or ends. It may be called concurrently.
	Progress func(done, asked int)
	// Streamed, if not nil, is told how many of a streamed table's rows a stage has
	// done, and how long the rest may take, which is 0 while it cannot be told.
	Streamed func(rows, total int, left time.Duration)
	// RowsInBlocks leaves the output's Rows nil if the table is streamed, so that
	// memory need not hold them. Take them from [Output.EachRows], and then call [Output.Close].
	RowsInBlocks bool
	// Warn, if not nil, is told beforehand of work that will be slow,
	// and when the Cache fails and the run goes on without it.
	Warn func(error)

	variant bool // the study is one of another's variants
	trial   trial
}

func (o Options) start(stage string) {
	if o.Stage != nil {
		o.Stage(stage)
	}
}

// An Output is all that a run produces.
type Output struct {
	Result *result.Result
	// Study has every default filled in. Running it gives the same Result.
	Study spec.Spec
	// Rows has, for each row used, its position in the input, its fold,
	// predictions, weight and score. A panel has a row for each unit.
	Rows *table.Table
	// Model is the file from which `causal predict` scores new rows, or nil without `heterogeneity`.
	Model []byte
	// FitsRun and FitsCached count the fits that were computed, and those found in the cache.
	FitsRun, FitsCached int

	blocks func(context.Context, func(*table.Table) error) error
	close  func()
}

// Load reads a study file. The paths in it are made relative to the working directory.
func Load(path string) (spec.Spec, error) {
	file, err := studyfile.Load(path)
	if err != nil {
		return spec.Spec{}, err
	}
	return file.Spec, nil
}

// Run estimates a study's effects and checks them. It reports everything that
// is wrong with the study and its data together, before any fitting. A check
// that fails is part of the result, not an error.
func Run(ctx context.Context, s spec.Spec, o Options) (out *Output, err error) {
	ctx = num.WithThreads(ctx, o.Threads)
	b, family, err := bindFamily(ctx, s, o)
	if err != nil {
		return nil, err
	}
	defer func() {
		if out == nil || out.close == nil {
			b.close()
		}
	}()
	for _, warning := range family.slow {
		if o.Warn != nil {
			o.Warn(errors.New(warning))
		}
	}
	if o.Remote != nil {
		const remoteStudies = 16 // of some 15 fits each
		ctx = num.WithWidth(ctx, remoteStudies)
	}
	fits := nuisance.Options{Cache: o.Cache, Remote: o.Remote, Progress: o.Progress, Warn: o.Warn}
	fits.Memory = family.memory.ScratchLimit(num.Threads(ctx))
	engine := nuisance.NewEngine(fits)
	found, r, err := b.analyse(ctx, engine, o)
	if err != nil {
		return nil, err
	}
	if r.Characteristics, err = check.Characteristics(ctx, found.Analysis); err != nil {
		return nil, err
	}
	out = &Output{Result: r, Study: family.filled, Model: found.Model}
	if err := out.keepRows(ctx, b, found, o); err != nil {
		return nil, err
	}
	if err := family.complete(ctx, engine, r); err != nil {
		return nil, err
	}
	out.FitsRun, out.FitsCached = engine.Fits()
	return out, nil
}

// analyse runs the stages that fit models.
func (b bound) analyse(ctx context.Context, f study.Fitter, o Options) (study.Findings, *result.Result, error) {
	o.start("estimating")
	ctx = caller.WithCovariates(ctx, b.study.X)
	f = study.Cap(f, study.TrainRows(b.study.Spec))
	found, in, err := b.estimate(ctx, f)
	if err != nil {
		return found, nil, err
	}
	varied, err := hetero.Analyse(ctx, f, found.Analysis)
	if err != nil {
		return found, nil, err
	}
	found.Sections = append(found.Sections, varied.Sections...)
	found.Notes = append(found.Notes, varied.Notes...)
	found.Columns = append(found.Columns, varied.Columns...)
	if varied.Effects != nil {
		var notes []string
		found.Model, notes = hetero.NewModel(b.recipe, hetero.Modifiers(found.Study), varied.Effects).Encode()
		found.Notes = append(found.Notes, notes...)
	}
	r := b.assemble(found)
	r.Heterogeneity, r.DoseResponse = varied.Heterogeneity, varied.DoseResponse
	o.start("checking")
	if in.Whole == nil {
		in.Findings = found
	}
	err = check.Run(ctx, in, r)
	if conclude := found.Study.Design.Conclude; err == nil && conclude != nil {
		conclude(found, r)
	}
	return found, r, err
}

// Validate reports everything that is wrong with a study and its data, and fits nothing.
func Validate(ctx context.Context, s spec.Spec, o Options) error {
	b, _, err := bindFamily(num.WithThreads(ctx, o.Threads), s, o)
	b.close()
	return err
}

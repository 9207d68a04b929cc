package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// mostVariants bounds a run's time, and keeps its tables legible.
const mostVariants = 200

// A family is a study and its variants, all of which are known to fit their data.
// A variant is bound again in its turn, so that one table is held at a time.
type family struct {
	stated spec.Spec
	filled spec.Spec // with every default, the variants' too
	labels map[string]result.Label
	memory memory.Study // of the member that needs most
	slow   []string

	options Options
	stdin   []byte // the data, where it can be read only once
}

// bindFamily binds a study, and reports what is wrong with it and with each of its variants.
func bindFamily(ctx context.Context, s spec.Spec, o Options) (b bound, f *family, err error) {
	f = &family{stated: s, options: o}
	if err := f.prepare(); err != nil {
		return b, nil, err
	}
	var problems []error
	if b, err = bind(ctx, s, f.reading()); err != nil || b.badLabels != nil {
		for _, v := range s.Variants { // Only what they do not merely inherit.
			_, wrong := studyfile.Vary(s, v)
			problems = append(problems, f.inVariant(v, wrong))
		}
		return b, nil, errors.Join(err, b.badLabels, errors.Join(problems...))
	}
	f.filled, f.labels, f.memory, f.slow = b.study.Spec, b.labels, b.memory, b.study.Slow()
	f.filled.Variants = slices.Clone(s.Variants)
	for k, v := range s.Variants {
		varied, err := f.bind(ctx, v)
		problems = append(problems, f.inVariant(v, err))
		if err == nil {
			f.admit(k, varied)
		}
	}
	return b, f, errors.Join(problems...)
}

// prepare refuses variants that cannot be run, and keeps data that could not be read again.
func (f *family) prepare() (err error) {
	s := f.stated
	if len(s.Variants) > mostVariants {
		return fault.New("there are %d variants, and the limit is %d", len(s.Variants), mostVariants).In("variants").
			Try("split them between studies")
	}
	for k, v := range s.Variants {
		same := func(other spec.Variant) bool { return other.Name == v.Name }
		if strings.TrimSpace(v.Name) == "" || slices.ContainsFunc(s.Variants[:k], same) {
			return fault.New("each variant needs a name of its own, but one is named %q", v.Name).In("variants")
		}
	}
	switch {
	case len(s.Variants) == 0 || f.options.Table != nil:
	case s.Data == "-":
		f.stdin, err = io.ReadAll(cmp.Or[io.Reader](f.options.Stdin, os.Stdin))
	case isStream(s.Data):
		err = fault.New("%s can be read only once, and each variant reads the data", s.Data).In("variants").
			Try("save it as a file, or send it to standard input with `data: -`")
	}
	return err
}

// reading returns the options with which to read the data once more.
func (f *family) reading() Options {
	o := f.options
	if f.stdin != nil {
		o.Stdin = bytes.NewReader(f.stdin)
	}
	return o
}

func (f *family) bind(ctx context.Context, v spec.Variant) (bound, error) {
	s, err := studyfile.Vary(f.stated, v)
	if err != nil {
		return bound{}, err
	}
	s.Heterogeneity = spec.Heterogeneity{} // A variant keeps only its estimates and checks.
	o := f.reading()
	o.Stage, o.variant = nil, true
	return bind(ctx, s, o)
}

// admit adds what is known of variant k once it is bound.
func (f *family) admit(k int, b bound) {
	v := f.stated.Variants[k]
	f.filled.Variants[k] = studyfile.FillVariant(f.filled, v, b.study.Spec)
	for name, label := range b.labels {
		if known, found := f.labels[name]; !found || known.Levels == nil && known.Label == label.Label {
			f.labels[name] = label
		}
	}
	if b.memory.Peak() > f.memory.Peak() {
		f.memory = b.memory
	}
	for _, warning := range b.study.Slow() {
		if !slices.Contains(f.slow, warning) {
			f.slow = append(f.slow, fmt.Sprintf("variant %q: %s", v.Name, warning))
		}
	}
}

// each binds the variants one by one, for use.
func (f *family) each(ctx context.Context, use func(v spec.Variant, b bound) error) error {
	for k, v := range f.stated.Variants {
		b, err := f.bind(ctx, v)
		if err == nil {
			err = use(f.filled.Variants[k], b)
		}
		if err != nil {
			return f.inVariant(v, err)
		}
	}
	return nil
}

// complete runs the variants, and adds them and all else that the family shares to the study's result.
func (f *family) complete(ctx context.Context, fitter study.Fitter, r *result.Result) error {
	r.Study, r.Digits = portable(f.filled), f.stated.Digits
	if len(f.labels) > 0 {
		r.Labels = f.labels
	}
	return f.each(ctx, func(v spec.Variant, b bound) error {
		f.options.start(variantStage(v))
		o := f.options
		o.Stage = nil
		_, found, err := b.analyse(ctx, fitter, o)
		if err != nil {
			return err
		}
		varied := interpret.AsVariant(v.Name, found)
		for _, c := range studyfile.Changes(v) {
			varied.Changes = append(varied.Changes, result.Change(c))
		}
		r.Variants = append(r.Variants, varied)
		return nil
	})
}

// inherits reports whether a dotted key is under one that the study states and the variant leaves alone.
func (f *family) inherits(v spec.Variant, key string) bool {
	top, _, _ := strings.Cut(key, ".")
	changes := func(c spec.Change) bool { return strings.HasPrefix(c.Key+".", top+".") }
	return slices.Contains(studyfile.Keys(f.stated), top) && !slices.ContainsFunc(v.Changes, changes)
}

func variantStage(v spec.Variant) string { return fmt.Sprintf("variant %q", v.Name) }

// inVariant makes an error say which variant it is of, and be located at that variant's keys.
func (f *family) inVariant(v spec.Variant, err error) error {
	if err == nil {
		return nil
	}
	var problems []error
	for _, problem := range fault.All(err) {
		problem.What = variantStage(v) + ": " + problem.What
		if strings.HasPrefix(problem.Hint, "remove ") && f.inherits(v, problem.Key) {
			problem.Hint = fmt.Sprintf("the variant has that from the study; give it `%s: null`", problem.Key)
		}
		problems = append(problems, problem.In(strings.TrimSuffix(studyfile.VariantKey(v.Name)+"."+problem.Key, ".")))
	}
	if problems == nil {
		return fmt.Errorf("%s: %w", variantStage(v), err)
	}
	return errors.Join(problems...)
}

package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// A reading is one call of [Read].
type reading struct {
	Options
	location string
	files    []*file
	header   []string // every column's name, read or not
	parts    []part   // one for each file
	format   *format
	marks    marking
	keys     map[string]*table.Column // see [fromKeys]

	// What some columns showed, for judging others again.
	order string           // of day, month and year
	twins map[float64]bool // the numbers that are spelled in two ways

	mu   sync.Mutex
	info Info
}

// note records a decision, once however many files lead to it.
func (r *reading) note(format string, args ...any) {
	const most = 200
	r.mu.Lock()
	defer r.mu.Unlock()
	if text := fmt.Sprintf(format, args...); len(r.info.Notes) < most && !slices.Contains(r.info.Notes, text) {
		r.info.Notes = append(r.info.Notes, text)
	}
}

// open reads every file's header, and joins them by name.
func (r *reading) open(files []*file) error {
	seen := map[string]bool{}
	for _, f := range files {
		err := f.guard(func() error { return r.openFile(f, len(files) > 1) })
		f.rest()
		if err != nil {
			return err
		}
	}
	if len(r.parts) == 0 {
		return fault.New("every file is empty").At("%s", r.location)
	}
	r.marks = r.parts[0].layout().marks
	for i, p := range r.parts {
		if mark := p.layout().marks.certain; mark != 0 && r.marks.certain != 0 && mark != r.marks.certain {
			return fault.New("the decimal mark here is %q, but in %s it is %q", mark, r.files[0].name, r.marks.certain).
				At("%s", r.files[i].name).Try("save every file the same way")
		}
		r.respell(p.layout().names)
		names := slices.Clone(p.layout().names)
		for _, key := range r.files[i].partition {
			names = append(names, key.name)
		}
		for _, name := range names {
			if !seen[name] {
				seen[name] = true
				r.header = append(r.header, name)
			}
		}
	}
	r.info.Format, r.info.Files = r.format.name, len(r.files)
	return checkColumns(len(r.header), r.location)
}

func (r *reading) openFile(f *file, oneOfMany bool) error {
	format, err := detect(f, r.Read.Format)
	if err != nil {
		return err
	}
	if f.size == 0 {
		if oneOfMany && format.text { // A writer leaves these for partitions with no rows.
			r.note("Files of no bytes were skipped.")
			return nil
		}
		return fault.New("the file is empty").At("%s", f.name)
	}
	if r.format != nil && r.format != format {
		return fault.New("this file is %s, but %s is %s", format.title, r.files[0].name, r.format.title).
			At("%s", f.name).Try("choose the files of one table with a glob, such as \"*%s\"", r.format.extensions[0])
	}
	if !format.text {
		if err := f.decompress(); err != nil {
			return err
		}
	}
	p, err := format.open(f, r)
	if err != nil {
		return err
	}
	for i, name := range p.layout().names {
		if name = cell.Trim(r.toUTF8(name)); name == "" {
			name = fmt.Sprintf("unnamed_%d", i+1)
		}
		p.layout().names[i] = name
	}
	r.format, r.files, r.parts = format, append(r.files, f), append(r.parts, p)
	return nil
}

// respell gives a column the caller's spelling of its name, where the two
// differ only in case or in what separates their words, and nothing else fits.
func (r *reading) respell(names []string) {
	var keys []string
	for _, wanted := range r.Names {
		if slices.Contains(names, wanted) {
			continue
		}
		if keys == nil {
			keys = num.Map(len(names), func(i int) string { return nameKey(names[i]) })
		}
		key := nameKey(wanted)
		i := slices.Index(keys, key)
		unique := i >= 0 && !slices.Contains(keys[i+1:], key)
		if unique && !slices.Contains(r.Names, names[i]) {
			r.note("The column %q is taken to be %q.", names[i], wanted)
			names[i] = wanted
		}
	}
}

func nameKey(name string) string {
	separates := func(r rune) bool { return r == ' ' || r == '_' || r == '.' }
	return strings.Join(strings.FieldsFunc(cell.Fold(name), separates), "_")
}

func checkColumns(n int, where string) error {
	if n > maxColumns {
		return fault.New("there are more than %s columns, which is the limit", num.Count(maxColumns)).At("%s", where)
	}
	return nil
}

// selected returns the names to read, in the file's order.
func (r *reading) selected() ([]string, error) {
	header := r.header
	wanted := header
	if r.Select != nil {
		var err error
		if wanted, err = r.Select(slices.Clone(header)); err != nil {
			return nil, err
		}
	}
	want := make(map[string]bool, len(header))
	for _, name := range header {
		want[name] = false
	}
	var problems []error
	known := func(name, key string) bool {
		_, ok := want[name]
		if !ok {
			problem := fault.New("%s has no column %q", r.location, name).In(key)
			problems = append(problems, problem.Try("%s", fault.Suggest(name, header)))
		}
		return ok
	}
	for _, name := range wanted {
		if known(name, "") {
			want[name] = true
		}
	}
	for _, t := range r.Read.Types {
		known(t.Column, "read.types")
	}
	chosen := slices.DeleteFunc(slices.Clone(header), func(name string) bool { return !want[name] })
	return chosen, errors.Join(problems...)
}

// table decodes and judges the selected columns. Numbers are parsed as they
// are decoded, so the few columns that turn out to need their spelling, such
// as codes like 1.10 among words, are decoded a second time.
func (r *reading) table(ctx context.Context, names []string) (*table.Table, error) {
	verdicts := make(map[string]verdict, len(names))
	consulted := false
	for pending, verbatim := names, false; len(pending) > 0; verbatim = true {
		fr, err := r.decode(ctx, pending, verbatim)
		if err != nil {
			return nil, err
		}
		found := make([]verdict, len(pending))
		if err := num.For(ctx, len(pending), func(_ context.Context, i int) error {
			if key := r.keys[pending[i]]; key != nil {
				found[i] = fromKeys(key, fr.vectors[i].values)
			} else {
				found[i] = judge(fr, fr.vectors[i])
			}
			return nil
		}); err != nil {
			return nil, err
		}
		var again []string
		for i, name := range pending {
			verdicts[name] = found[i]
			if errors.Is(found[i].err, errNeedsSpelling) {
				again = append(again, name)
			}
		}
		if len(again) == 0 && !consulted {
			again, consulted = r.consult(names, verdicts), true
		}
		pending = again
	}
	return r.assemble(names, verdicts)
}

func (r *reading) assemble(names []string, verdicts map[string]verdict) (*table.Table, error) {
	var columns []*table.Column
	var notes []columnNote
	for _, name := range names {
		v := verdicts[name]
		if v.err != nil {
			r.info.Problems = append(r.info.Problems, v.err)
		}
		if v.single {
			r.info.Single = append(r.info.Single, name)
		}
		if v.half {
			r.info.Half = append(r.info.Half, name)
		}
		columns = append(columns, v.column)
		for _, text := range v.notes {
			if i := slices.IndexFunc(notes, func(n columnNote) bool { return n.text == text }); i >= 0 {
				notes[i].columns = append(notes[i].columns, name)
			} else {
				notes = append(notes, columnNote{text, []string{name}})
			}
		}
	}
	if !r.Lenient && len(r.info.Problems) > 0 {
		return nil, errors.Join(r.info.Problems[:min(len(r.info.Problems), 20)]...)
	}
	for _, n := range notes {
		r.note("In %s, %s.", fault.List(n.columns), n.text)
	}
	r.info.Labels = r.variableLabels(verdicts)
	return table.New(columns...)
}

// A columnNote is one decision, with all the columns that it was made for.
type columnNote struct {
	text    string
	columns []string
}

// decode reads the named columns of every file into one frame.
func (r *reading) decode(ctx context.Context, names []string, verbatim bool) (*frame, error) {
	fr := &frame{reading: r, names: names, verbatim: verbatim}
	for _, name := range names {
		fr.vectors = append(fr.vectors, &vector{name: name, verbatim: verbatim || r.typeOf(name) == "text"})
	}
	expected := 0
	for _, p := range r.parts {
		expected += min(p.layout().rows, maxRows+1)
	}
	if err := fr.reserve(expected); err != nil {
		return nil, err
	}
	for i, p := range r.parts {
		err := r.files[i].guard(func() error { return fr.add(ctx, r.files[i], p) })
		r.files[i].rest()
		if err != nil {
			return nil, err
		}
	}
	for _, v := range fr.vectors {
		v.declareFolderText()
		v.declareUntypedText()
	}
	if fr.blankRows > 0 {
		r.note("Skipped %s.", num.Counted(fr.blankRows, "empty row"))
	}
	if fr.headerRows > 0 {
		r.note("Skipped %s of the header.", num.Counted(fr.headerRows, "repeat"))
	}
	return fr, nil
}

// typeOf returns the type that the study gives a column, or "".
func (r *reading) typeOf(name string) string {
	for _, t := range r.Read.Types {
		if t.Column == name {
			return t.Type
		}
	}
	if slices.Contains(r.Texts, name) {
		return "text"
	}
	return ""
}

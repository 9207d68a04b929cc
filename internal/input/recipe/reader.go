package recipe

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/expression"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// A Reader follows a recipe through a new table, a block at a time.
type Reader struct {
	// ID is the column that names the rows, or empty.
	ID    string
	Tally *Tally

	recipe        Recipe
	location      string
	parts         *load.Parts
	reads, inputs []*speller
	derive        []*expression.Expression
	undefined     []int // rows, for each derived column
	ballast       int
	notes         []string
}

// A Block is some rows of the new table.
type Block struct {
	First  int // the number of rows before it
	ID     *table.Column
	Inputs []*table.Column
	// Unfamiliar is 1 for a row with a value, a level or a gap that the study's rows did not have.
	Unfamiliar []float64
}

// Open finds the table that s names, and reads it by the keys of s where the recipe leaves them open.
// The ID is that of s or, if the table has it, the study's. With typedID it keeps the type that the table gives it.
func (r *Recipe) Open(ctx context.Context, s spec.Spec, o load.Options, typedID bool) (_ *Reader, err error) {
	reader := &Reader{recipe: *r, location: s.Data, Tally: newTally(r.Inputs)}
	own := &reader.recipe
	own.NAValues, own.Decimal = slices.Concat(r.NAValues, s.NAValues), cmp.Or(s.Read.Decimal, r.Decimal)
	s.NAValues, s.Read.Decimal = own.NAValues, own.Decimal
	s.Read.Dates, s.Read.Zone = cmp.Or(s.Read.Dates, r.Dates), cmp.Or(s.Read.Zone, r.Zone)
	o.Levels = map[string][]string{}
	var needed []string
	for _, c := range r.Reads {
		as := "number"
		if c.asText() {
			as = "text"
		} else if c.Kind == table.Date {
			as = "date"
		}
		s.Read.Types, needed = append(s.Read.Types, spec.ColumnType{Column: c.Name, Type: as}), append(needed, c.Name)
		o.Levels[c.Name] = slices.DeleteFunc(slices.Clone(r.NAValues), func(text string) bool {
			return c.Kind != table.Category || !slices.Contains(c.Levels, text)
		})
		reader.reads = append(reader.reads, newSpeller(c))
		if len(r.Derive) > 0 {
			reader.ballast = max(reader.ballast, len(c.ballast()))
		}
	}
	for _, d := range r.Derive {
		e, err := expression.Parse(d.Expression)
		if err != nil {
			return nil, err
		}
		reader.derive = append(reader.derive, e.CutAt(d.Cuts))
	}
	reader.undefined = make([]int, len(r.Derive))
	reader.inputs = num.Map(len(r.Inputs), func(j int) *speller { return newSpeller(r.Inputs[j].Column) })

	id := cmp.Or(s.ID, r.ID)
	o.Names = append(slices.Clone(needed), id)
	if id != "" && !typedID {
		o.Texts = []string{id}
	}
	o.Choose = func(header []string) ([]string, error) {
		if slices.Contains(header, id) {
			reader.ID = id
			return append(needed, id), reader.lacking(needed, header)
		} else if s.ID != "" {
			return nil, fault.New("%s has no column %q", s.Data, id).In("id").Try("%s", fault.Suggest(id, header))
		}
		return needed, reader.lacking(needed, header)
	}
	if reader.parts, err = load.Open(ctx, s, o); err != nil {
		return nil, err
	}
	reader.notes = reader.parts.Notes()
	return reader, nil
}

func (r *Reader) lacking(needed, header []string) error {
	absent := slices.DeleteFunc(slices.Clone(needed), func(name string) bool { return slices.Contains(header, name) })
	if len(absent) == 0 {
		return nil
	}
	return fault.New("the model needs %s, which this table lacks", fault.List(absent)).At("%s", r.location).
		Try("%s", fault.Suggest(absent[0], header))
}

// Close gives up any temporary copy of the data.
func (r *Reader) Close() { r.parts.Close() }

// Each yields every row in order, and counts it in the Tally.
func (r *Reader) Each(ctx context.Context, yield func(Block) error) error {
	kinds := load.Kinds{}
	for _, c := range r.recipe.Reads {
		kinds[c.Name] = load.Kind{Measured: c.Measured}
	}
	for part := range r.parts.Len() {
		err := r.parts.Blocks(ctx, part, func(d load.Data) error {
			t, err := r.parts.Conform(d, kinds)
			if err != nil {
				return err
			}
			for _, note := range d.Notes {
				r.note(note)
			}
			b := Block{First: r.Tally.Rows, ID: t.Column(r.ID)}
			if b.Inputs, err = r.follow(ctx, t); err != nil {
				return err
			}
			b.Unfamiliar = r.Tally.add(b.Inputs)
			return yield(b)
		})
		if err != nil {
			return cmp.Or(r.parts.Verify(ctx), err)
		}
	}
	return r.parts.Verify(ctx)
}

func (r *Reader) note(text string) {
	const most = 50
	if len(r.notes) < most && !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}

// Notes says what was assumed in reading the rows so far.
func (r *Reader) Notes() []string {
	notes := slices.Clone(r.notes)
	for k, rows := range r.undefined {
		if rows > 0 {
			notes = append(notes, fmt.Sprintf("Deriving %q gave no value in %s, as the log of 0 does. "+
				"That is scored as a gap.", r.recipe.Derive[k].Name, num.Counted(rows, "row")))
		}
	}
	for _, s := range slices.Concat(r.reads, r.inputs) {
		if s.example[0] != "" {
			notes = append(notes, fmt.Sprintf("In %q, other spellings of known values are matched to them, "+
				"such as %.60q to %.60q.", s.Name, s.example[0], s.example[1]))
		}
	}
	return notes
}

// follow makes the inputs from the columns as read. While columns are derived, the study's own
// levels lie below the rows as ballast, so that an expression means what it meant there.
func (r *Reader) follow(ctx context.Context, read *table.Table) ([]*table.Column, error) {
	columns := make([]*table.Column, len(r.reads))
	for j, s := range r.reads {
		c := read.Column(s.Name)
		if c.Kind() == table.Unsupported {
			return nil, fault.New("column %q is of a type that cannot be read", s.Name).At("%s", r.location)
		}
		var stray int
		if columns[j], stray = s.remake(c, &r.recipe, r.ballast); stray >= 0 {
			return nil, r.fault(stray, "column %q holds %.60q, but was of the type %s where the model learned",
				s.Name, c.Text(stray), s.Kind).Try("correct the cell or, if it means missing, add --na-values")
		}
	}
	t, err := table.New(columns...)
	for k := 0; k < len(r.derive) && err == nil; k++ {
		var made expression.Result
		name := r.recipe.Derive[k].Name
		if made, err = r.derive[k].Evaluate(ctx, name, t); err != nil {
			return nil, fmt.Errorf("deriving %q: %w", name, err)
		}
		r.undefined[k] += newGaps(made.Column.Values()[:read.Len()], t, r.derive[k].Columns())
		t, err = with(t, made.Column)
	}
	if err != nil {
		return nil, err
	}
	var rows []int32
	if r.ballast > 0 {
		rows = num.Every(read.Len())
	}
	inputs := make([]*table.Column, len(r.inputs))
	for j, input := range r.recipe.Inputs {
		if inputs[j], err = r.conform(j, t.Column(input.Name).Take(rows)); err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

// newGaps counts the missing values in rows of t that have all the named columns.
func newGaps(values []float64, t *table.Table, names []string) (rows int) {
	for i, v := range values {
		lacks := func(name string) bool { return math.IsNaN(t.Column(name).Values()[i]) }
		if math.IsNaN(v) && !slices.ContainsFunc(names, lacks) {
			rows++
		}
	}
	return rows
}

// conform gives a column the caps, the clock and the levels of an input.
func (r *Reader) conform(j int, c *table.Column) (*table.Column, error) {
	const huge = 1e150 // as in a study
	input := r.recipe.Inputs[j]
	utc, values := c.Clocks()
	if input.UTC && utc != nil {
		values = utc
	}
	if input.Caps != nil {
		values = slices.Clone(values)
		scorer.Apply([]scorer.Step{scorer.Clamp(input.Caps[0], input.Caps[1])}, values)
		c = table.Numbers(input.Name, values)
	}
	switch {
	case input.Kind == table.Category:
		return r.inputs[j].category(c, "", nil), nil
	case c.Kind() == table.Category && c.Missing() < c.Len():
		return nil, fault.New("%q is text, but was of the type %s where the model learned", input.Name, input.Kind).
			At("%s", r.location)
	}
	if i := slices.IndexFunc(values, func(v float64) bool { return math.Abs(v) > huge }); i >= 0 {
		return nil, r.fault(i, "column %q is %v", input.Name, values[i]).
			Try("correct the value or, if it means missing, add --na-values")
	}
	return table.Numbers(input.Name, values), nil
}

// fault places a problem at a row of the block that is being read.
func (r *Reader) fault(i int, format string, args ...any) *fault.Error {
	return fault.New(format, args...).At("%s, row %d", r.location, r.Tally.Rows+i+1)
}

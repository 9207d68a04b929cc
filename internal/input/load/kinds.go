package load

import (
	"maps"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/io/table"
)

// Kinds say what each column is, over many blocks.
type Kinds map[string]Kind

// A Kind is what one column's blocks have shown.
type Kind struct {
	Kind     table.Kind // empty while it has shown no value
	Example  string
	Measured bool // it is stored in single or half precision, and has many values
}

// KindsOf returns what one block shows.
func KindsOf(d Data) Kinds {
	kinds := Kinds{}
	for _, c := range d.Table.Columns() {
		k := Kind{Kind: c.Kind()}
		if i := slices.IndexFunc(c.Values(), func(v float64) bool { return !math.IsNaN(v) }); i >= 0 {
			k.Example = c.Text(i)
		} else if c.Kind() != table.Unsupported {
			k.Kind = ""
		}
		k.Measured = isNarrow(c, d.Info) && HasManyFractions(c)
		kinds[c.Name()] = k
	}
	return kinds
}

// Join adds what later blocks show. It refuses a column that they take for another kind.
func (k Kinds) Join(later Kinds) error {
	numeric := func(kind Kind) bool { return kind.Kind == table.Number || kind.Kind == table.Binary }
	for _, name := range slices.Sorted(maps.Keys(later)) {
		was, is := k[name], later[name]
		switch {
		case was.Kind == "", numeric(was) && is.Kind == table.Number:
			was.Kind, was.Example = is.Kind, is.Example
		case is.Kind == "", is.Kind == was.Kind, numeric(was) && numeric(is):
		default:
			return fault.New("column %q is of the type %s in some rows, as in %.40q, "+
				"but of the type %s in later ones, as in %.40q",
				name, was.Kind, was.Example, is.Kind, is.Example).In("read.types").
				Try("to read it as categories, add `read: {types: {%q: text}}`; "+
					"or list what means missing in `na_values`", name)
		}
		was.Measured = was.Measured || is.Measured
		k[name] = was
	}
	return nil
}

// Conform returns a block's table with each column as it would be in the whole.
func (p *Parts) Conform(d Data, kinds Kinds) (*table.Table, error) {
	columns := d.Table.Columns()
	for j, c := range columns {
		kind := kinds[c.Name()]
		switch empty := c.Missing() == c.Len() && c.Kind() != kind.Kind; {
		case empty && kind.Kind == table.Category:
			columns[j] = table.Categories(c.Name(), c.Values(), nil)
		case empty && kind.Kind == table.Date:
			columns[j] = table.Dates(c.Name(), c.Values())
		case empty && kind.Kind != "":
			columns[j] = table.Numbers(c.Name(), c.Values())
		case isNarrow(c, d.Info) && (!kind.Measured || slices.Contains(p.compared, c.Name())):
			columns[j] = inDecimals(c, d.Info)
		}
	}
	return table.New(columns...)
}

package expression

import (
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
)

// Levels returns, by column, the texts that the expression tests it for.
func (e *Expression) Levels() map[string][]string { return e.levels }

// collectLevels notes the texts in x == "a", x != "a" and x in ["a", "b"].
func (e *Expression) collectLevels(n *ast.BinaryNode) {
	if n.Operator != "==" && n.Operator != "!=" && n.Operator != "in" {
		return
	}
	for _, pair := range [][2]ast.Node{{n.Left, n.Right}, {n.Right, n.Left}} {
		column, isColumn := columnName(pair[0])
		values := pair[1:]
		if list, ok := pair[1].(*ast.ArrayNode); ok {
			values = list.Nodes
		}
		for _, value := range values {
			if quoted, ok := value.(*ast.StringNode); ok && isColumn {
				e.levels[column] = append(e.levels[column], quoted.Value)
			}
		}
	}
}

func (c *compiler) levelsOf(column *table.Column) level.Set {
	if c.levels == nil {
		c.levels = map[*table.Column]level.Set{}
	}
	if _, ok := c.levels[column]; !ok {
		c.levels[column] = level.Of(column)
	}
	return c.levels[column]
}

// identified returns the sides of a comparison in the terms that tell a column's levels apart, or put them in order.
func (c *compiler) identified(sides []operand, equality bool) (_ []operand, err error) {
	sides = slices.Clone(sides)
	for i := 0; i < 2 && err == nil; i++ {
		side, other := &sides[i], &sides[1-i]
		switch column := side.column; {
		case column == nil || other.kind == nothing:
		case column.Spelled():
			err = c.bySpelling(side, other, equality)
		case column.Kind() == table.Category && !equality:
			err = c.inOrder(side, other)
		case column.Labels() != nil && other.constant:
			err = c.byLabel(side, other)
		case column.Kind() == table.Category && other.kind != text:
			c.byCodes(side)
		}
	}
	return sides, err
}

// byLabel replaces a label or a code with the value that it stands for in a column.
func (c *compiler) byLabel(column, value *operand) error {
	if value.kind == truth || value.kind == number && column.column.Kind() == table.Number {
		return nil
	}
	levels := c.levelsOf(column.column)
	k, err := levels.Find(value.spelled().text(0))
	if k < 0 {
		return err
	}
	node := value.node
	*value = constant(number, levels.Value(k))
	if column.kind == text {
		*value = constantText(levels.Text(k))
	}
	value.node = node
	return nil
}

// byCodes replaces a column of labels with its codes, unless the labels are numbers of their own.
func (c *compiler) byCodes(o *operand) bool {
	codes := make([]float64, len(o.column.Levels()))
	for k, name := range o.column.Levels() {
		label, ok := o.column.Labels()[name]
		if _, numeric := cell.ParseNumber(name, '.'); !ok || numeric || math.IsNaN(label.Code) {
			return false
		}
		codes[k] = label.Code
	}
	*o = o.placed(codes)
	return true
}

// placed returns a column of text as the numbers given for its levels.
func (o operand) placed(places []float64) operand {
	return operand{kind: number, node: o.node, number: func(row int) float64 {
		if k := o.number(row); !math.IsNaN(k) {
			return places[int(k)]
		}
		return math.NaN()
	}}
}

// bySpelling compares codes such as 2.1 and 2.10 as text.
func (c *compiler) bySpelling(column, other *operand, equality bool) error {
	levels := c.levelsOf(column.column)
	one, twin, coded := levels.LookCoded()
	isTwin := func(value float64) bool {
		return slices.ContainsFunc(levels.Twins(), func(k int32) bool { return levels.Value(int(k)) == value })
	}
	switch {
	case equality && other.constant && other.kind == text:
		if value, ok := parseAs(number, other.text(0)); ok && isTwin(value) {
			*column = column.spelled()
		}
	case !coded:
	case equality && other.column != nil:
		*column, *other = column.spelled(), other.spelled()
	case equality && other.constant && isTwin(other.number(0)), !equality && strings.Contains(twin, "."):
		return fault.New("%q has both %s and %s, which may be one number or two codes", column.name(), one, twin).
			Try("for codes, test with == or `in` and quotation marks, as in %s == %q; "+
				"for numbers, add `read: {types: {%q: number}}`", column.name(), twin, column.name())
	}
	return nil
}

// inOrder replaces periods with their places in time, and labels with their codes. Other text keeps its own order.
func (c *compiler) inOrder(column, other *operand) error {
	const mostPeriods = 5000
	names := column.column.Levels()
	if len(names) == 0 || len(names) > mostPeriods {
		return nil
	}
	form, places, ordered := cell.OrderPeriods(names)
	switch {
	case !ordered || other.kind != text:
	case other.constant:
		if p, ok := cell.ParsePeriod(other.text(0)); ok && p.Form == form {
			*column, *other = column.placed(places), constant(number, p.Place)
			return nil
		}
	case other.column != nil:
		if otherForm, otherPlaces, ok := cell.OrderPeriods(other.column.Levels()); ok && otherForm == form {
			*column, *other = column.placed(places), other.placed(otherPlaces)
			return nil
		}
	}
	if other.kind != text {
		c.byCodes(column)
		return nil
	}
	if other.constant && level.CodesGiveOrder(column.column) {
		levels := c.levelsOf(column.column)
		if k, _ := levels.Find(other.text(0)); k >= 0 && c.byCodes(column) {
			label, _ := levels.Label(k)
			*other = constant(number, label.Code)
			return nil
		}
	}
	noTime := func(name string) bool { return !cell.NamesTime(name) }
	if ordered && slices.IsSorted(places) || form == "" && slices.ContainsFunc(names, noTime) {
		return nil
	}
	return fault.New("%q holds times such as %q, which cannot be put in order with %.60s",
		column.name(), names[0], other.name()).
		Try("write both the same way and with the year, or list the periods after `in`")
}

// onOneClock returns two times by UTC if both have a zone. Otherwise each keeps its local clock.
func onOneClock(sides []operand) []operand {
	if sides[0].utc == nil || sides[1].utc == nil {
		return sides
	}
	a, b := sides[0], sides[1]
	a.number, b.number = a.utc, b.utc
	return []operand{a, b}
}

// keepingZone builds an operand. If it is a time made of times that all have a zone, it has one too.
func keepingZone(arguments []operand, build func([]operand) (operand, error)) (operand, error) {
	inUTC := slices.Clone(arguments)
	o, err := build(arguments)
	if err != nil || o.kind != date || o.utc != nil {
		return o, err
	}
	zoned := false
	for i, argument := range inUTC {
		if argument.utc != nil {
			inUTC[i].number, zoned = argument.utc, true
		} else if argument.kind == date || argument.kind == text {
			return o, nil
		}
	}
	if zoned {
		same, err := build(inUTC)
		o.utc = same.number
		return o, err
	}
	return o, nil
}

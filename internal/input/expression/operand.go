package expression

import (
	"math"
	"slices"
	"strconv"

	"github.com/expr-lang/expr/ast"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// A kind is the type of an operand, as a message names it.
type kind string

const (
	number  kind = "a number"
	truth   kind = "a condition" // a number that is 0 or 1
	date    kind = "a date"
	text    kind = "text"
	nothing kind = "nil" // missing, of whatever kind is needed
)

// An operand is a compiled part of an expression. Missing is NaN, or "" in text.
type operand struct {
	kind     kind
	number   func(row int) float64
	text     func(row int) string  // for a number, its exact digits, if it has such
	utc      func(row int) float64 // for a time with a zone, whose number is by its local clock
	node     ast.Node
	column   *table.Column // set if it is a column as it stands
	constant bool
	joined   bool // it is text that + has made
}

func constant(k kind, value float64) operand {
	return operand{kind: k, number: func(int) float64 { return value }, constant: true}
}

func constantText(value string) operand {
	return operand{kind: text, text: func(int) string { return value }, constant: true}
}

func (o operand) isNumeric() bool { return o.kind == number || o.kind == truth || o.kind == nothing }

func (o operand) missing(row int) bool {
	if o.kind == text {
		return o.text(row) == ""
	}
	return math.IsNaN(o.number(row))
}

func (o operand) name() string {
	if name, ok := columnName(o.node); ok {
		return name
	}
	return o.node.String()
}

// need returns the operand as the given kind, or says why it is not one. A
// constant converts where nothing is lost, so a date can be compared with "2020-01-31".
func (o operand) need(k kind) (operand, error) {
	converted := o
	switch {
	case o.kind == k, k == number && o.isNumeric():
	case o.kind == nothing && k == text:
		converted = constantText("")
	case o.kind == nothing, k == truth && o.column != nil && o.column.Missing() == o.column.Len():
		converted.kind = k
	case k == truth && o.kind == number && o.constant && (o.number(0) == 0 || o.number(0) == 1):
	case o.kind == text && o.constant:
		value, ok := parseAs(k, o.text(0))
		if !ok {
			return o, fault.New("%.60s is not %s", o.name(), k).
				Try("write a date as \"2020-01-31\", and a number with no quotation marks")
		}
		converted = constant(k, value)
		converted.text = o.text
		if when, _ := cell.ParseTime(cell.Trim(o.text(0)), ""); when.Zoned {
			converted.utc = func(int) float64 { return when.UTC }
		}
	default:
		return o, fault.New("%.60s is %s, but %s is needed there", o.name(), o.kind, k).Try("%s", conversions[k])
	}
	converted.node = o.node
	return converted, nil
}

var conversions = map[kind]string{
	number: "number(x) reads text as a number, and year(x) or a difference of dates gives one",
	truth:  "compare it with something, as in x > 0; and put what follows `not` or `!` in parentheses",
	date:   "date(x) reads text as a date",
	text:   "text(x) writes any value as text",
}

func parseAs(k kind, s string) (float64, bool) {
	s = cell.Trim(s)
	if k == date {
		when, ok := cell.ParseTime(s, "")
		return when.Local, ok
	}
	if value, ok := cell.Truth(s); ok {
		return value, true
	}
	n, ok := cell.ParseNumber(s, '.')
	return n.Value, ok && !math.IsInf(n.Value, 0) && (k == number || n.Value == 0 || n.Value == 1)
}

// spelled returns the operand as text.
func (o operand) spelled() operand {
	spelled := operand{kind: text, text: o.text, node: o.node, constant: o.constant}
	if o.text == nil {
		write := cell.NumberText
		if o.kind == date {
			write = cell.DateText
		}
		spelled.text = func(row int) string { return write(o.number(row)) }
	}
	return spelled
}

// unify brings operands to one kind: that of the first which is not a constant, since constants can convert.
func unify(operands []operand) ([]operand, kind, error) {
	lead := slices.IndexFunc(operands, func(o operand) bool { return !o.constant })
	if lead < 0 {
		lead = max(0, slices.IndexFunc(operands, func(o operand) bool { return o.kind != nothing }))
	}
	k := operands[lead].kind
	notTruth := func(o operand) bool {
		_, err := o.need(truth)
		return err != nil
	}
	if k == truth && slices.ContainsFunc(operands, notTruth) {
		k = number
	}
	unified := make([]operand, len(operands))
	for i, o := range operands {
		if k == text && o.kind == number && o.constant {
			o = o.spelled()
		}
		var err error
		if unified[i], err = o.need(k); err != nil {
			return nil, k, err
		}
	}
	return unified, k, nil
}

func (c *compiler) compile(node ast.Node) (o operand, err error) {
	if name, ok := columnName(node); ok {
		o, err = c.column(name)
		o.node = node
		return o, err
	}
	switch n := node.(type) {
	case *ast.IntegerNode:
		o = constant(number, float64(n.Value))
		o.text = constantText(strconv.Itoa(n.Value)).text
	case *ast.FloatNode:
		o = constant(number, n.Value)
	case *ast.BoolNode:
		o = constant(truth, num.Indicator(n.Value))
	case *ast.NilNode:
		o = constant(nothing, math.NaN())
	case *ast.StringNode:
		o = constantText(n.Value)
	case *ast.UnaryNode:
		o, err = c.unary(n)
	case *ast.BinaryNode:
		o, err = c.binary(n)
	case *ast.ConditionalNode:
		o, err = c.call("ifelse", []ast.Node{n.Cond, n.Exp1, n.Exp2})
	case *ast.ArrayNode:
		err = fault.New("the list %.60s can only follow `in`, or be the cuts of a band", node.String())
	default:
		name, arguments, _ := callOf(node)
		o, err = c.call(name, arguments)
	}
	o.node = node
	return o, err
}

func (c *compiler) compileAll(nodes []ast.Node) ([]operand, error) {
	operands := make([]operand, len(nodes))
	for i, node := range nodes {
		var err error
		if operands[i], err = c.compile(node); err != nil {
			return nil, err
		}
	}
	return operands, nil
}

func (c *compiler) column(name string) (operand, error) {
	column := c.table.Column(name)
	if column == nil {
		return operand{}, fault.New("there is no column %q", name).Try("%s", fault.Suggest(name, c.table.Names()))
	}
	kinds := map[table.Kind]kind{table.Number: number, table.Binary: truth, table.Date: date, table.Category: text}
	k, ok := kinds[column.Kind()]
	if !ok {
		return operand{}, fault.New("column %q has a type that causal cannot use", name)
	}
	utc, values := column.Clocks()
	o := operand{kind: k, column: column, text: column.Text, number: func(row int) float64 { return values[row] }}
	if utc != nil {
		o.utc = func(row int) float64 { return utc[row] }
	}
	return o, nil
}

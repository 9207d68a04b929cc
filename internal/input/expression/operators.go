package expression

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

func (c *compiler) unary(n *ast.UnaryNode) (operand, error) {
	o, err := c.compile(n.Node)
	if err != nil {
		return o, err
	}
	k, apply := truth, func(x float64) float64 { return 1 - x }
	switch n.Operator {
	case "-":
		k, apply = number, func(x float64) float64 { return 0 - x }
	case "+":
		k, apply = number, func(x float64) float64 { return x }
	}
	o, err = o.need(k)
	return operand{kind: k, number: func(row int) float64 { return apply(o.number(row)) }, constant: o.constant}, err
}

var (
	arithmetic = map[string]func(x, y float64) float64{
		"+":  func(x, y float64) float64 { return x + y },
		"-":  func(x, y float64) float64 { return x - y },
		"*":  func(x, y float64) float64 { return x * y },
		"/":  func(x, y float64) float64 { return x / y },
		"%":  remainder,
		"^":  math.Pow,
		"**": math.Pow,
	}
	// comparisons hold each operator's result when the left is less, equal and greater.
	comparisons = map[string][3]float64{
		"==": {0, 1, 0}, "!=": {1, 0, 1},
		"<": {1, 0, 0}, "<=": {1, 1, 0},
		">": {0, 0, 1}, ">=": {0, 1, 1},
	}
	// deciders hold the value of one side that decides each logical operator.
	deciders = map[string]float64{"&&": 0, "and": 0, "||": 1, "or": 1}
	searches = map[string]func(s, part string) bool{
		"contains": strings.Contains, "startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix,
	}
)

// remainder has the sign of y, as in R and Python.
func remainder(x, y float64) float64 {
	r := math.Mod(x, y)
	if r != 0 && (r < 0) != (y < 0) {
		return r + y
	}
	return r
}

func (c *compiler) binary(n *ast.BinaryNode) (operand, error) {
	if n.Operator == "in" {
		return c.membership(n)
	}
	sides, err := c.compileAll([]ast.Node{n.Left, n.Right})
	if err != nil {
		return operand{}, err
	}
	if results, ok := comparisons[n.Operator]; ok {
		return c.compare(results, sides)
	}
	if decider, ok := deciders[n.Operator]; ok {
		return logic(decider, sides)
	}
	switch {
	case arithmetic[n.Operator] != nil:
		return keepingZone(sides, func(o []operand) (operand, error) { return c.calculate(n.Operator, o[0], o[1]) })
	case n.Operator == "??":
		return keepingZone(sides, func(o []operand) (operand, error) { return coalesce(c, o) })
	case n.Operator == "matches" || searches[n.Operator] != nil:
		return search(n.Operator, sides)
	}
	return operand{}, fault.New("the operator %s cannot be used there", n.Operator).
		Try("a range such as 18..65 can only follow `in`")
}

// needAll returns the operands as the given kinds. The last kind serves any further operands.
func needAll(operands []operand, kinds ...kind) ([]operand, error) {
	converted := make([]operand, len(operands))
	for i, o := range operands {
		var err error
		if converted[i], err = o.need(kinds[min(i, len(kinds)-1)]); err != nil {
			return nil, err
		}
	}
	return converted, nil
}

func (c *compiler) calculate(operator string, left, right operand) (operand, error) {
	kinds, result := []kind{number, number}, number
	switch {
	case operator == "+" && left.kind == text && right.kind == text:
		return c.join(left, right), nil
	case operator == "-" && (right.kind == date || left.kind == date && right.kind == text):
		kinds = []kind{date, date}
	case (operator == "+" || operator == "-") && left.kind == date:
		kinds, result = []kind{date, number}, date
	case operator == "+" && right.kind == date:
		kinds, result = []kind{number, date}, date
	}
	sides, err := needAll([]operand{left, right}, kinds...)
	if err != nil {
		return operand{}, err
	}
	sides = onOneClock(sides)
	a, b, apply := sides[0].number, sides[1].number, arithmetic[operator]
	exact := wholeArithmetic[operator]
	if exact == nil {
		c.noteRounding(sides...)
	}
	return operand{kind: result, constant: left.constant && right.constant, number: func(row int) float64 {
		x, y := a(row), b(row)
		if math.IsNaN(x) || math.IsNaN(y) {
			return math.NaN()
		}
		if exact != nil && (isRounded(x) || isRounded(y)) {
			if value, ok := exact.apply(sides[0], sides[1], row); ok {
				return c.defined(value)
			}
		}
		return c.defined(apply(x, y))
	}}, nil
}

func (c *compiler) compare(results [3]float64, sides []operand) (operand, error) {
	equality := results[0] == results[2]
	for i, side := range sides {
		isGap := side.kind == nothing || side.kind == text && side.constant && side.text(0) == ""
		if equality && isGap {
			other := sides[1-i]
			testGap := func(row int) float64 { return results[int(num.Indicator(other.missing(row)))] }
			return operand{kind: truth, number: testGap}, nil
		}
	}
	sides, err := c.identified(sides, equality)
	if err != nil {
		return operand{}, err
	}
	if !equality && slices.ContainsFunc(sides, func(o operand) bool { return o.kind == text && !o.constant }) {
		if _, err := needAll(sides, text); err != nil { // As text, "10" is less than "9".
			const mixed = "%.60s and %.60s cannot be put in order, since only one is text"
			return operand{}, fault.New(mixed, sides[0].name(), sides[1].name()).Try("%s", conversions[number])
		}
	}
	sides, k, err := unify(sides)
	if err != nil {
		return operand{}, err
	}
	if equality {
		sides = []operand{c.asLevel(sides[1], sides[0]), c.asLevel(sides[0], sides[1])}
	}
	sides = onOneClock(sides)
	a, b := sides[0], sides[1]
	if k == text {
		return operand{kind: truth, number: func(row int) float64 {
			if x, y := a.text(row), b.text(row); x != "" && y != "" {
				return results[1+cmp.Compare(x, y)]
			}
			return math.NaN()
		}}, nil
	}
	return operand{kind: truth, number: func(row int) float64 {
		x, y := a.number(row), b.number(row)
		if math.IsNaN(x) || math.IsNaN(y) {
			return math.NaN()
		}
		order := cmp.Compare(x, y)
		if order == 0 && isRounded(x) && a.text != nil && b.text != nil {
			// Identifiers may differ only in their last digits.
			order = int(math.Copysign(1, x)) * cmp.Compare(a.text(row), b.text(row))
		}
		return results[1+order]
	}}, nil
}

// asLevel returns value as the column spells it, since the reader merges a word's
// spellings. It notes a value that can never be equal, which is usually a slip.
func (c *compiler) asLevel(column, value operand) operand {
	if column.column == nil || column.column.Kind() != table.Category || !value.constant {
		return value
	}
	levels, given := column.column.Levels(), value.text(0)
	if _, found := slices.BinarySearch(levels, given); found {
		return value
	}
	differs := func(level string) bool { return !cell.SameWord(level, given) }
	if same := slices.DeleteFunc(slices.Clone(levels), differs); len(same) == 1 {
		c.note("%q is taken as the level %q of %q", given, same[0], column.name())
		return constantText(same[0])
	}
	c.note("%s (%s)", NoRowHas(column.name(), given), fault.Suggest(given, levels))
	return value
}

// logic joins conditions. One that equals decider settles the result, even if others are missing.
func logic(decider float64, conditions []operand) (operand, error) {
	conditions, err := needAll(conditions, truth)
	return operand{kind: truth, number: func(row int) float64 {
		result := 1 - decider
		for i := range conditions {
			if x := conditions[i].number(row); x == decider {
				return decider
			} else if math.IsNaN(x) {
				result = x
			}
		}
		return result
	}}, err
}

// membership compiles x in [a, b] and x in low..high. It compiles x once, so nesting cannot multiply the work.
func (c *compiler) membership(n *ast.BinaryNode) (operand, error) {
	var nodes []ast.Node
	list, isList := n.Right.(*ast.ArrayNode)
	if span, ok := n.Right.(*ast.BinaryNode); ok && span.Operator == ".." {
		nodes = []ast.Node{span.Left, span.Right}
	} else if isList {
		nodes = list.Nodes
	} else {
		return operand{}, fault.New("`in` needs a list or a range after it").
			Try(`write x in [1, 2], x in ["a", "b"] or x in 18..65`)
	}
	operands, err := c.compileAll(append([]ast.Node{n.Left}, nodes...))
	if err != nil {
		return operand{}, err
	}
	x, err := c.stored(operands[0])
	tests := make([]operand, len(nodes))
	for i, member := range operands[1:] {
		operator := "=="
		if !isList {
			operator = []string{">=", "<="}[i]
		}
		if err == nil {
			tests[i], err = c.compare(comparisons[operator], []operand{x, member})
		}
	}
	if err != nil {
		return operand{}, err
	}
	return logic(num.Indicator(isList), tests)
}

// stored computes an operand for every row now, for a use that reads it more than once.
func (c *compiler) stored(o operand) (operand, error) {
	if o.column != nil {
		return o, nil
	}
	if o.kind == text {
		texts, err := evaluate(c, o.text)
		o.text = func(row int) string { return texts[row] }
		o.constant = false
		return o, err
	}
	values, err := evaluate(c, o.number)
	o.number, o.constant = func(row int) float64 { return values[row] }, false
	return o, err
}

func search(operator string, sides []operand) (operand, error) {
	sides, err := needAll(sides, text)
	if err != nil {
		return operand{}, err
	}
	found := searches[operator]
	if found == nil {
		if !sides[1].constant {
			return operand{}, fault.New("`matches` needs a pattern in quotation marks after it")
		}
		pattern, err := regexp.Compile(sides[1].text(0))
		if err != nil {
			return operand{}, fault.New("%v", err)
		}
		found = func(s, _ string) bool { return pattern.MatchString(s) }
	}
	return operand{kind: truth, number: func(row int) float64 {
		if s, part := sides[0].text(row), sides[1].text(row); s != "" && part != "" {
			return num.Indicator(found(s, part))
		}
		return math.NaN()
	}}, nil
}

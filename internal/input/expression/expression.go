// Package expression computes a column from a formula over other columns.
//
// The syntax is that of github.com/expr-lang/expr, whose parser is used. Its
// interpreter is not: the tree is compiled here, which gives missing values one
// rule, and leaves no loop, recursion or access to anything but the row.
//
// The rule: an operation on a missing value is missing, and so is a result that
// is not finite. The exceptions are logic, where false && x is false and
// true || x is true, the branch of a condition that is not taken, and the
// functions that exist to handle gaps.
package expression

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
)

// maxLength bounds an expression's text, and with it the depth of its tree and the work for a row.
const maxLength = 20_000

// An Expression is a parsed formula.
type Expression struct {
	root    ast.Node
	columns []string
	levels  map[string][]string
	nodes   int
	pooled  bool
	fixed   [][]float64 // see [Expression.CutAt]
}

// quoted matches a text in quotation marks, and the names that the parser
// cannot take as they are: one in backticks, and one like x.1.
var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'` +
	"|`[^`]*`" +
	`|\b[A-Za-z_]\w*(?:\.\w+)*\.\d\w*(?:\.\w+)*`)

// Parse checks an expression's syntax and its functions' names.
func Parse(text string) (*Expression, error) {
	if utf8.RuneCountInString(text) > maxLength {
		return nil, fault.New("the expression is longer than %s characters, which is the limit", num.Count(maxLength))
	}
	bare := quoted.ReplaceAllString(text, `""`)
	if strings.Contains(bare, "//") || strings.Contains(bare, "/*") { // To the parser these start comments.
		return nil, fault.New("cannot read %.80q: // and /* are not operators", text).
			Try("for division without a remainder, write floor(a / b)")
	}
	tree, err := parser.ParseWithConfig(quoted.ReplaceAllStringFunc(text, func(token string) string {
		if token[0] == '"' || token[0] == '\'' {
			return token
		}
		return "column(" + strconv.Quote(strings.Trim(token, "`")) + ")"
	}), &conf.Config{}) // With no limit of the parser's own on the nodes.
	if err != nil {
		if located, ok := errors.AsType[*file.Error](err); ok {
			err = errors.New(located.Message)
		}
		return nil, fault.New("cannot read %.80q: %v", text, err).
			Try("compare with == and !=, join with && and ||, put text in quotation marks, " +
				"and put a column's name in `backticks` if it has spaces or signs")
	}
	e := &Expression{root: tree.Node, levels: map[string][]string{}}
	return e, e.collect(tree.Node)
}

// collect notes the columns that a tree reads, and refuses what is not part of the language.
func (e *Expression) collect(node ast.Node) error {
	// The parser shares the middle of a < b < c, so a tree can be far larger than its text.
	e.nodes++
	if e.nodes > maxLength {
		return fault.New("the expression has more than %s parts, which is the limit", num.Count(maxLength))
	}
	if name, ok := columnName(node); ok {
		if !slices.Contains(e.columns, name) {
			e.columns = append(e.columns, name)
		}
		return nil
	}
	var children []ast.Node
	switch n := node.(type) {
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.StringNode, *ast.NilNode:
	case *ast.UnaryNode:
		children = []ast.Node{n.Node}
	case *ast.BinaryNode:
		children = []ast.Node{n.Left, n.Right}
		e.collectLevels(n)
	case *ast.ConditionalNode:
		children = []ast.Node{n.Cond, n.Exp1, n.Exp2}
	case *ast.ArrayNode:
		children = n.Nodes
	default:
		name, arguments, ok := callOf(node)
		if !ok {
			return fault.New("indexing, variables and maps are not something that an expression can use").
				Try("use arithmetic, comparisons, logic and functions such as log(x)")
		}
		if _, err := functionNamed(name, len(arguments)); err != nil {
			return err
		}
		children, e.pooled = arguments, e.pooled || name == "quantiles"
	}
	for _, child := range children {
		if err := e.collect(child); err != nil {
			return err
		}
	}
	return nil
}

// columnName returns the column that a node names: plainly, with dots as in R, or in backticks.
func columnName(node ast.Node) (string, bool) {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return n.Value, true
	case *ast.MemberNode:
		outer, ok := columnName(n.Node)
		if inner, isName := n.Property.(*ast.StringNode); ok && isName {
			return outer + "." + inner.Value, true
		}
	case *ast.CallNode:
		if name, arguments, _ := callOf(n); name == "column" && len(arguments) == 1 {
			if text, ok := arguments[0].(*ast.StringNode); ok {
				return text.Value, true
			}
		}
	}
	return "", false
}

func callOf(node ast.Node) (name string, arguments []ast.Node, ok bool) {
	switch n := node.(type) {
	case *ast.BuiltinNode:
		return n.Name, n.Arguments, true
	case *ast.CallNode:
		name, ok = columnName(n.Callee)
		return name, n.Arguments, ok
	}
	return "", nil, false
}

// Columns returns the names of the columns that the expression reads, in order of first use.
func (e *Expression) Columns() []string { return slices.Clone(e.columns) }

// Pooled reports whether a row's value depends on the other rows, and so means something else in another table.
func (e *Expression) Pooled() bool { return e.pooled }

// A Result is an evaluated expression.
type Result struct {
	Column *table.Column
	Notes  []string    // what its author may not have expected, each a clause
	Cuts   [][]float64 // of each call of quantiles()
}

func (e *Expression) compute(ctx context.Context, name string, t *table.Table) (Result, error) {
	c := &compiler{ctx: ctx, table: t, fixed: e.fixed}
	o, err := c.compile(e.root)
	if err != nil {
		return Result{}, err
	}
	var column *table.Column
	switch {
	case o.column != nil:
		column = o.column.Renamed(name)
	case o.kind == text:
		var texts []string
		texts, err = evaluate(c, o.text)
		column = table.Texts(name, texts)
	case o.utc != nil:
		utc, first := evaluate(c, o.utc)
		local, second := evaluate(c, o.number)
		column, err = table.Zoned(name, utc, local), errors.Join(first, second)
	default:
		var values []float64
		values, err = evaluate(c, o.number)
		if o.kind == date {
			column = table.Dates(name, values)
		} else {
			column = table.Numbers(name, values)
		}
	}
	if err != nil {
		return Result{}, err
	}
	if n := c.undefined.Load(); n > 0 {
		c.note("%s (such as the log of 0, or a division by 0) became missing", num.Counted(int(n), "undefined result"))
	}
	return Result{column, c.notes, c.cuts}, nil
}

func evaluate[T any](c *compiler, value func(row int) T) ([]T, error) {
	const block = 1 << 14
	values := make([]T, c.table.Len())
	return values, num.For(c.ctx, (len(values)+block-1)/block, func(_ context.Context, b int) error {
		for row := b * block; row < min(len(values), (b+1)*block); row++ {
			values[row] = value(row)
		}
		return c.checkJoined()
	})
}

// A compiler turns a tree into functions of a row.
type compiler struct {
	ctx         context.Context
	table       *table.Table
	levels      map[*table.Column]level.Set
	notes       []string
	cuts, fixed [][]float64 // of the calls of quantiles() so far, and those that they must use
	undefined   atomic.Int64
	joined      atomic.Int64 // the bytes of text that + has made
}

func (c *compiler) note(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

// defined returns the result of an operation on present values, or missing if it is not finite.
func (c *compiler) defined(x float64) float64 {
	if num.Finite(x) {
		return x + 0
	}
	c.undefined.Add(1)
	return math.NaN()
}

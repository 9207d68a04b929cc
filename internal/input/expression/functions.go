package expression

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

// A function builds an operand from its arguments.
type function struct {
	usage       string
	least, most int
	build       func(c *compiler, arguments []operand) (operand, error)
}

const many = math.MaxInt

var functions = map[string]function{
	"abs":      unaryMath(math.Abs),
	"ceil":     unaryMath(math.Ceil),
	"cos":      unaryMath(math.Cos),
	"exp":      unaryMath(math.Exp),
	"floor":    unaryMath(math.Floor),
	"log":      unaryMath(math.Log),
	"log10":    unaryMath(log10),
	"log1p":    unaryMath(math.Log1p),
	"log2":     unaryMath(math.Log2),
	"logistic": unaryMath(num.Sigmoid),
	"logit":    unaryMath(num.Logit),
	"asinh":    unaryMath(math.Asinh),
	"sign":     unaryMath(func(x float64) float64 { return num.Indicator(x > 0) - num.Indicator(x < 0) }),
	"sin":      unaryMath(math.Sin),
	"sqrt":     unaryMath(math.Sqrt),
	"tanh":     unaryMath(math.Tanh),
	"round":    {"(x) or (x, digits)", 1, 2, round},
	"min":      {"(x, y, ...)", 2, many, extreme(math.Min)},
	"max":      {"(x, y, ...)", 2, many, extreme(math.Max)},

	"band":      {"(x, [cut, ...])", 2, many, band},
	"quantiles": {"(x, groups)", 2, 2, quantiles},

	"ifelse":   {"(condition, x, y)", 3, 3, ifelse},
	"missing":  {"(x)", 1, 1, isMissing},
	"coalesce": {"(x, y, ...)", 2, many, coalesce},

	"lower":     unaryText(strings.ToLower),
	"upper":     unaryText(strings.ToUpper),
	"trim":      unaryText(cell.Trim),
	"len":       {"(text)", 1, 1, length},
	"substring": {"(text, first, length)", 3, 3, substring},
	"part":      {"(text, separator, position)", 3, 3, part},
	"text":      {"(x)", 1, 1, func(_ *compiler, a []operand) (operand, error) { return a[0].spelled(), nil }},
	"number":    {"(x)", 1, 1, reader(number)},
	"date":      {"(text)", 1, 1, reader(date)},

	"year":    datePart(time.Time.Year),
	"quarter": datePart(func(t time.Time) int { return (int(t.Month()) + 2) / 3 }),
	"month":   datePart(func(t time.Time) int { return int(t.Month()) }),
	"week":    datePart(func(t time.Time) int { _, week := t.ISOWeek(); return week }),
	"day":     datePart(time.Time.Day),
	"weekday": datePart(func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }),
	"hour":    datePart(time.Time.Hour),
}

// elsewhere maps what other languages call a function to its name here.
var elsewhere = map[string]string{
	"ln": "log", "sigmoid": "logistic",
	"is.na": "missing", "isna": "missing", "isnull": "missing", "is_missing": "missing",
	"cut": "band", "ntile": "quantiles", "qcut": "quantiles",
	"string": "text", "float": "number", "int": "floor", "substr": "substring", "split": "part",
}

func functionNamed(name string, arguments int) (function, error) {
	f, ok := functions[name]
	switch {
	case !ok && elsewhere[name] != "":
		return f, fault.New("there is no function %q", name).Try("did you mean %q?", elsewhere[name])
	case !ok:
		known := slices.Sorted(maps.Keys(functions))
		return f, fault.New("there is no function %q", name).Try("%s", fault.Suggest(name, known))
	case arguments < f.least || arguments > f.most:
		return f, fault.New("%s is given %s", name, num.Counted(arguments, "argument")).Try("write %s%s", name, f.usage)
	}
	return f, nil
}

func (c *compiler) call(name string, nodes []ast.Node) (operand, error) {
	if list, ok := nodes[len(nodes)-1].(*ast.ArrayNode); ok && name == "band" {
		nodes = slices.Concat(nodes[:len(nodes)-1], list.Nodes)
	}
	f, err := functionNamed(name, len(nodes))
	if err != nil {
		return operand{}, err
	}
	arguments, err := c.compileAll(nodes)
	if err != nil {
		return operand{}, err
	}
	return keepingZone(arguments, func(o []operand) (operand, error) { return f.build(c, o) })
}

// mapped applies f to an operand where it is present.
func (c *compiler) mapped(o operand, f func(float64) float64) operand {
	return operand{kind: number, constant: o.constant, number: func(row int) float64 {
		x := o.number(row)
		if math.IsNaN(x) {
			return x
		}
		return c.defined(f(x))
	}}
}

func unaryMath(f func(float64) float64) function {
	return function{"(x)", 1, 1, func(c *compiler, a []operand) (operand, error) {
		x, err := a[0].need(number)
		return c.mapped(x, f), err
	}}
}

// log10 is exact at powers of ten, which [math.Log10] is not, so that its floor counts digits.
func log10(x float64) float64 {
	y := math.Log10(x)
	if nearest := math.Round(y); num.Finite(y) && math.Pow10(int(nearest)) == x {
		return nearest
	}
	return y
}

func round(c *compiler, a []operand) (operand, error) {
	a, err := needAll(a, number)
	if err != nil {
		return operand{}, err
	}
	digits := 0
	if len(a) == 2 {
		if digits, err = wholeConstant(a[1], -15, 15); err != nil {
			return operand{}, err
		}
	}
	return c.mapped(a[0], func(x float64) float64 {
		if digits < 0 {
			return math.Round(x/math.Pow10(-digits)) * math.Pow10(-digits)
		}
		return math.Round(x*math.Pow10(digits)) / math.Pow10(digits)
	}), nil
}

func wholeConstant(o operand, least, most int) (int, error) {
	if o.constant && o.isNumeric() {
		if x := o.number(0); x == math.Trunc(x) && float64(least) <= x && x <= float64(most) {
			return int(x), nil
		}
	}
	return 0, fault.New("%.60s must be a whole number from %d to %d", o.name(), least, most)
}

func extreme(pick func(x, y float64) float64) func(*compiler, []operand) (operand, error) {
	return func(_ *compiler, a []operand) (operand, error) {
		a, k, err := unify(a)
		if err == nil && k == text {
			err = fault.New("min and max take numbers or dates, not text").Try("%s", conversions[number])
		}
		return operand{kind: k, number: func(row int) float64 {
			result := a[0].number(row)
			for i := range a[1:] {
				result = pick(result, a[i+1].number(row))
			}
			return result
		}}, err
	}
}

func ifelse(_ *compiler, a []operand) (operand, error) {
	condition, err := a[0].need(truth)
	if err != nil {
		return operand{}, err
	}
	branches, k, err := unify(a[1:])
	if err != nil {
		return operand{}, err
	}
	if k == text {
		return operand{kind: k, text: choose(condition.number, branches[0].text, branches[1].text, "")}, nil
	}
	return operand{kind: k, number: choose(condition.number, branches[0].number, branches[1].number, math.NaN())}, nil
}

func choose[T any](condition func(int) float64, yes, no func(int) T, missing T) func(int) T {
	return func(row int) T {
		switch condition(row) {
		case 1:
			return yes(row)
		case 0:
			return no(row)
		}
		return missing
	}
}

func isMissing(_ *compiler, a []operand) (operand, error) {
	return operand{kind: truth, number: func(row int) float64 { return num.Indicator(a[0].missing(row)) }}, nil
}

func coalesce(_ *compiler, a []operand) (operand, error) {
	a, k, err := unify(a)
	if k == text {
		return operand{kind: k, text: func(row int) (s string) {
			for i := 0; i < len(a) && s == ""; i++ {
				s = a[i].text(row)
			}
			return s
		}}, err
	}
	return operand{kind: k, number: func(row int) float64 {
		x := math.NaN()
		for i := 0; i < len(a) && math.IsNaN(x); i++ {
			x = a[i].number(row)
		}
		return x
	}}, err
}

func unaryText(f func(string) string) function {
	return function{"(text)", 1, 1, func(_ *compiler, a []operand) (operand, error) {
		s, err := a[0].need(text)
		return operand{kind: text, text: func(row int) string { return f(s.text(row)) }}, err
	}}
}

func length(_ *compiler, a []operand) (operand, error) {
	s := a[0].spelled()
	return operand{kind: number, number: func(row int) float64 {
		if n := utf8.RuneCountInString(s.text(row)); n > 0 {
			return float64(n)
		}
		return math.NaN()
	}}, nil
}

const mostPositions = 1 << 20

func substring(_ *compiler, a []operand) (operand, error) {
	s := a[0].spelled()
	first, err := wholeConstant(a[1], 1, mostPositions)
	if err != nil {
		return operand{}, err
	}
	n, err := wholeConstant(a[2], 1, mostPositions)
	return operand{kind: text, text: func(row int) string {
		letters := []rune(s.text(row))
		return string(letters[min(first-1, len(letters)):min(first-1+n, len(letters))])
	}}, err
}

func part(_ *compiler, a []operand) (operand, error) {
	s := a[0].spelled()
	separator, err := a[1].need(text)
	if err != nil {
		return operand{}, err
	}
	position, err := wholeConstant(a[2], 1, mostPositions)
	return operand{kind: text, text: func(row int) string {
		if parts := strings.Split(s.text(row), separator.text(row)); position <= len(parts) {
			return cell.Trim(parts[position-1])
		}
		return ""
	}}, err
}

// reader builds number(x) or date(x). Text that is not one is undefined.
func reader(k kind) func(*compiler, []operand) (operand, error) {
	return func(c *compiler, a []operand) (operand, error) {
		if converted, err := a[0].need(k); err == nil || a[0].constant {
			return converted, err
		}
		if a[0].kind == date {
			return c.mapped(a[0], func(days float64) float64 { return days }), nil
		}
		s := a[0].spelled()
		return operand{kind: k, number: func(row int) float64 {
			spelling := s.text(row)
			if a[0].kind == number && len(spelling) == 8 { // such as 20200131
				spelling = spelling[:4] + "-" + spelling[4:6] + "-" + spelling[6:]
			}
			if value, ok := parseAs(k, spelling); ok {
				return value
			} else if spelling == "" {
				return math.NaN()
			}
			return c.defined(math.NaN())
		}}, nil
	}
}

func datePart(f func(time.Time) int) function {
	return function{"(date)", 1, 1, func(c *compiler, a []operand) (operand, error) {
		d, err := a[0].need(date)
		return c.mapped(d, func(days float64) float64 {
			if math.IsInf(days, 0) {
				return days
			}
			return float64(f(cell.Moment(days)))
		}), err
	}}
}

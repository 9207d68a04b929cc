package scm

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"sort"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/expression"
)

// A distribution turns a uniform number into a draw by its quantile function, so
// that under an intervention each row keeps its rank.
type distribution struct {
	name, usage string
	arity       int       // -1 is two or more
	defaults    []float64 // the arguments when none are given; nil if they must be
	valid       func(a []float64) bool
	quantile    func(u float64, a []float64) float64
}

var distributions = []distribution{
	{"normal", "normal(mean, sd), with sd of 0 or more", 2, []float64{0, 1},
		func(a []float64) bool { return a[1] >= 0 },
		func(u float64, a []float64) float64 { return a[0] + a[1]*distuv.UnitNormal.Quantile(u) }},
	{"uniform", "uniform(low, high), with low at most high", 2, []float64{0, 1},
		func(a []float64) bool { return a[0] <= a[1] },
		func(u float64, a []float64) float64 { return a[0] + u*(a[1]-a[0]) }},
	{"bernoulli", "bernoulli(p), with p from 0 to 1, which logistic(x) always is", 1, nil,
		func(a []float64) bool { return 0 <= a[0] && a[0] <= 1 },
		func(u float64, a []float64) float64 { return float64(choose(u, []float64{1 - a[0], a[0]})) }},
	{"exponential", "exponential(mean), with a mean of 0 or more", 1, []float64{1},
		func(a []float64) bool { return a[0] >= 0 },
		func(u float64, a []float64) float64 { return -a[0] * math.Log1p(-u) }},
	{"poisson", "poisson(mean), with a mean from 0 to a million", 1, nil,
		func(a []float64) bool { return 0 <= a[0] && a[0] <= 1e6 },
		func(u float64, a []float64) float64 {
			mean := a[0]
			bound := int(mean+10*math.Sqrt(mean)) + 40
			reaches := func(k int) bool { return mean == 0 || distuv.Poisson{Lambda: mean}.CDF(float64(k)) >= u }
			return float64(sort.Search(bound, reaches))
		}},
	{"categorical", "categorical(weight0, weight1, ...), with weights of 0 or more that are not all 0", -1, nil,
		func(a []float64) bool { return slices.Min(a) >= 0 && slices.Max(a) > 0 },
		func(u float64, a []float64) float64 { return float64(choose(u, a)) }},
}

func choose(u float64, weights []float64) int {
	left := u * num.Sum(weights)
	for k, w := range weights {
		if left -= w; left < 0 {
			return k
		}
	}
	return len(weights) - 1
}

// A formula is an expression whose calls for noise have been lifted out. Each
// becomes a column, which the expression and later draws read by name.
type formula struct {
	expression *expression.Expression
	draws      []draw
	inputs     []string // the variables that it reads
}

type draw struct {
	distribution
	column    string
	arguments []*expression.Expression
}

var (
	quoted = regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|'(?:[^'\\\\]|\\\\.)*'|`[^`]*`")
	call   = regexp.MustCompile(`([\pL\pN_.]+)\s*\(`)
)

// blankQuotes hides what is quoted, keeping every offset.
func blankQuotes(text string) string {
	return quoted.ReplaceAllStringFunc(text, func(token string) string { return strings.Repeat(`"`, len(token)) })
}

func parseFormula(text string) (f formula, err error) {
	const mostDraws = 100
	for { // The last call holds no other, so lifting from the right goes from the inside out.
		d, start, open := lastDraw(text)
		if d == nil {
			break
		}
		if len(f.draws) == mostDraws {
			return f, fault.New("the equation draws more than %d times", mostDraws).Try("split it into several")
		}
		arguments, end := splitArguments(text, open)
		if end < 0 {
			return f, fault.New("the bracket after %s is never closed", d.name).Try("add a )")
		}
		if n := len(arguments); n != d.arity && (n != 0 || d.defaults == nil) && (d.arity >= 0 || n < 2) {
			return f, fault.New("%s is given %s", d.name, num.Counted(n, "argument")).Try("write %s", d.usage)
		}
		lifted := draw{distribution: *d, column: fmt.Sprintf("%s(…) #%d", d.name, len(f.draws)+1)}
		for _, argument := range arguments {
			parsed, err := f.parse(argument)
			if err != nil {
				return f, err
			}
			lifted.arguments = append(lifted.arguments, parsed)
		}
		f.draws, text = append(f.draws, lifted), text[:start]+"`"+lifted.column+"`"+text[end:]
	}
	f.expression, err = f.parse(text)
	return f, err
}

// parse reads one expression, and notes the variables in it.
func (f *formula) parse(text string) (*expression.Expression, error) {
	e, err := expression.Parse(text)
	if err != nil {
		for _, problem := range fault.All(err) {
			if strings.Contains(problem.What, "function") {
				names := num.Map(len(distributions), func(k int) string { return distributions[k].name })
				problem.Hint += "; noise comes from " + strings.Join(names, ", ")
			}
		}
		return nil, err
	}
	for _, name := range e.Columns() {
		isNoise := slices.ContainsFunc(f.draws, func(d draw) bool { return d.column == name })
		if !isNoise && !slices.Contains(f.inputs, name) {
			f.inputs = append(f.inputs, name)
		}
	}
	return e, nil
}

// lastDraw finds the last call for noise: where its name starts, and where its arguments do.
func lastDraw(text string) (d *distribution, start, open int) {
	for _, at := range slices.Backward(call.FindAllStringSubmatchIndex(blankQuotes(text), -1)) {
		name := text[at[2]:at[3]]
		if k := slices.IndexFunc(distributions, func(d distribution) bool { return d.name == name }); k >= 0 {
			return &distributions[k], at[0], at[1]
		}
	}
	return nil, 0, 0
}

// splitArguments returns the arguments that start at open, and the offset after their closing bracket, or -1.
func splitArguments(text string, open int) (arguments []string, end int) {
	depth, bare := 0, blankQuotes(text)
	for i := open; i < len(bare); i++ {
		switch c := bare[i]; {
		case c == '(' || c == '[':
			depth++
		case depth > 0 && (c == ')' || c == ']'):
			depth--
		case depth == 0 && (c == ',' || c == ')'):
			if argument := strings.TrimSpace(text[open:i]); argument != "" || c == ',' || arguments != nil {
				arguments = append(arguments, argument)
			}
			open = i + 1
			if c == ')' {
				return arguments, open
			}
		}
	}
	return nil, -1
}

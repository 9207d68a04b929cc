// Package scorer holds a fitted model as a value: plain data that scores any rows, and that can be stored.
//
// A learner gives a [Formula] in one of three forms: trees, a sum of terms, or a network. An
// ensemble's is its members and their weights. docs/model-format.md describes them as they are stored.
package scorer

import (
	"sync"
	"unique"
)

// A Formula gives each row a number. It is handed some columns, alters them by Set and then
// Columns, adds up those of its parts that are present, and passes the sum through Nudge and Then.
// It must not change once it has scored a row.
type Formula struct {
	Set     []Setting `json:"set,omitempty"`
	Columns []Column  `json:"columns,omitempty"` // if there are any, the parts see only these

	Constant float64   `json:"constant,omitempty"`
	Members  []Member  `json:"members,omitempty"`
	Slopes   []float64 `json:"slopes,omitempty"` // one for each column
	Terms    []Term    `json:"terms,omitempty"`
	Trees    []Tree    `json:"trees,omitempty"`
	Network  *Network  `json:"network,omitempty"`

	// Nudge moves a probability p by p(1-p) times its own value, and at most 95% of the way to 0 or 1.
	Nudge *Formula `json:"nudge,omitempty"`
	Then  []Step   `json:"then,omitempty"`

	once   sync.Once
	routes *routes
	steps  []unique.Handle[string] // of each column, if trees alone read them
}

// A Setting gives a column one value in every row. The place after the last column adds one.
type Setting struct {
	Column int     `json:"column"`
	Value  float64 `json:"value"`
}

// A Column is one of the columns handed to a formula, passed through some steps.
type Column struct {
	From  int    `json:"from"`
	Steps []Step `json:"steps,omitempty"`
}

// A Member is a formula with its weight in a sum.
type Member struct {
	Weight  float64  `json:"weight"`
	Formula *Formula `json:"formula"`
}

// A Term is a weight times a product of factors. Terms are summed in single precision, as they were learned.
type Term struct {
	Weight  float32  `json:"weight"`
	Factors []Factor `json:"factors,omitempty"`
}

// A Factor is a function of one column.
type Factor struct {
	Column int     `json:"column"`
	Shape  Shape   `json:"shape"`
	Cut    float32 `json:"cut,omitempty"`
}

// A Shape names a factor's function.
type Shape string

// The shapes.
const (
	Linear  Shape = "linear"  // x
	Rising  Shape = "rising"  // max(x - cut, 0)
	Falling Shape = "falling" // max(cut - x, 0)
	Above   Shape = "above"   // 1 where x > cut
	Below   Shape = "below"   // 1 where x < cut
)

// A Tree starts with every row in leaf 0. Split k moves some rows of one leaf to the new leaf k+1.
type Tree struct {
	Splits []Split   `json:"splits,omitempty"`
	Values []float64 `json:"values"` // one for each leaf
}

// A Split moves the rows whose bin is among Bins or, without those, from First to Last.
// That range wraps from 255 to 0. A bin is a column's value, which is a whole number below 256.
type Split struct {
	Leaf   int32 `json:"leaf"`
	Column int32 `json:"column"`
	First  uint8 `json:"first,omitempty"`
	Last   uint8 `json:"last,omitempty"`
	Bins   []int `json:"bins,omitempty"`
}

// A Network is one of package neural. Its inputs are the columns after the first Heads, and a 1.
// Its value is its first output, plus each further output times one of those first columns.
type Network struct {
	Heads   int       `json:"heads,omitempty"`
	Units   int       `json:"units"`
	Weights []float32 `json:"weights"`
}

// Sum returns the sum of some formulas.
func Sum(parts ...*Formula) *Formula {
	sum := &Formula{}
	for _, part := range parts {
		sum.Add(1, part)
	}
	return sum
}

// Add gives f one more member, unless its weight is zero.
func (f *Formula) Add(weight float64, member *Formula) {
	if weight != 0 {
		f.Members = append(f.Members, Member{weight, member})
	}
}

// Viewed returns the formula that hands inner those columns.
func Viewed(columns []Column, inner *Formula) *Formula {
	f := Sum(inner)
	f.Columns = columns
	return f
}

// Through returns inner followed by the steps.
func Through(inner *Formula, steps ...Step) *Formula {
	f := Sum(inner)
	f.Then = steps
	return f
}

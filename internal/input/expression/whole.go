package expression

import (
	"math"
	"math/big"
	"slices"
)

// isRounded reports whether x is too large for a float64 to tell it from the next whole number.
func isRounded(x float64) bool { return math.Abs(x) >= 1<<53 }

// A wholeOperation works on integers of any length. It returns nil where it is undefined.
type wholeOperation func(x, y *big.Int) *big.Int

// wholeArithmetic holds the operators whose result turns on the last digits of long integers.
var wholeArithmetic = map[string]wholeOperation{
	"-": func(x, y *big.Int) *big.Int { return x.Sub(x, y) },
	"%": func(x, y *big.Int) *big.Int {
		if y.Sign() == 0 {
			return nil
		}
		if x.Mod(x, y).Sign() != 0 && y.Sign() < 0 {
			x.Add(x, y)
		}
		return x
	},
}

// apply works on the operands' exact digits, and reports whether both have such.
func (operation wholeOperation) apply(left, right operand, row int) (float64, bool) {
	x, leftWhole := new(big.Int).SetString(left.spelled().text(row), 10)
	y, rightWhole := new(big.Int).SetString(right.spelled().text(row), 10)
	if !leftWhole || !rightWhole {
		return 0, false
	}
	result := operation(x, y)
	if result == nil {
		return math.NaN(), true
	}
	value, _ := result.Float64()
	return value, true
}

// noteRounding says if arithmetic is about to lose the last digits of a column.
func (c *compiler) noteRounding(operands ...operand) {
	for _, o := range operands {
		if slices.ContainsFunc(o.column.Values(), isRounded) {
			c.note("%q has numbers beyond 2^53, whose last digits this arithmetic rounds", o.name())
		}
	}
}

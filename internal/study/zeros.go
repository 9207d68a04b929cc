package study

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/causal/causal/io/table"
)

// GapsLookLikeZeros reports whether a column's gaps likelier mean none than unknown, as in the revenue of those who
// bought nothing. Such a column has many gaps and no zero, and holds one value or amounts that reach down towards zero.
func GapsLookLikeZeros(c *table.Column) bool {
	present := slices.DeleteFunc(slices.Clone(c.Values()), math.IsNaN)
	if len(present) == 0 || 5*c.Missing() < c.Len() {
		return false
	}
	least, most := slices.Min(present), slices.Max(present)
	if least < 0 { // Refunds are few.
		negative := slices.DeleteFunc(slices.Clone(present), func(v float64) bool { return v > 0 })
		return 20*len(negative) < len(present) && !slices.Contains(negative, 0)
	}
	return least > 0 && (least == most || 4*least < most || 2*c.Missing() > c.Len())
}

// FillWithZeros is the advice for a column whose gaps mean zero.
func FillWithZeros(column string) string {
	if !plainName.MatchString(column) {
		return "fill them with 0, by coalesce in `derive`"
	}
	return fmt.Sprintf("fill them with `derive: {%s: \"coalesce(%[1]s, 0)\"}`", column)
}

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

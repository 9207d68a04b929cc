package study

import (
	"fmt"
	"slices"
	"strings"
)

// Narrowings names the keys that the study accepts for keeping to the rows that overlap. It completes "with ...".
// Where the assignments show that next to no rows do, no key would leave enough to fit.
func (s Study) Narrowings(assignments ...Assignment) string {
	trim, ato := true, true
	if s.Design.Narrowings != nil {
		trim, ato = s.Design.Narrowings(s)
	}
	if slices.ContainsFunc(assignments, Assignment.separated) {
		trim, ato = false, false
	}
	keys := []string{"`where`"}
	if trim {
		keys = []string{fmt.Sprintf("`propensity: {trim: %v}`", advisedTrim)}
	}
	if ato {
		keys = append(keys, "`estimand: ato`")
	}
	return strings.Join(keys, " or ")
}

const advisedTrim = 0.02

// separated reports whether the advised trim would leave an arm only a handful of units.
func (a Assignment) separated() bool {
	const handful = 5
	var left [2]int
	for i, g := range a.Raw {
		if a.A[i] >= 0 && advisedTrim <= g && g <= 1-advisedTrim {
			left[int(a.A[i])]++
		}
	}
	return min(left[0], left[1]) < handful
}

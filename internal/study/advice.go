package study

import "strings"

// Narrowings names the keys that the study accepts for keeping to the rows that overlap. It completes "with ...".
func (s Study) Narrowings() string {
	trim, ato := true, true
	if s.Design.Narrowings != nil {
		trim, ato = s.Design.Narrowings(s)
	}
	keys := []string{"`where`"}
	if trim {
		keys = []string{"`propensity: {trim: 0.02}`"}
	}
	if ato {
		keys = append(keys, "`estimand: ato`")
	}
	return strings.Join(keys, " or ")
}

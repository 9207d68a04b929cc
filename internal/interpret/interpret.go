// Package interpret answers what a reader of a result must know about an estimate, in terms that name no design.
//
// It goes by the result alone, so that a stored run reads as it did when it was new. What it knows of particular
// designs is in format1.go, because results of that format do not say it themselves.
package interpret

import (
	"cmp"

	"github.com/causal/causal/pipeline/result"
)

// ArmKey is the key of By under which a treatment of many levels names the one compared.
const ArmKey = "arm"

// Arm returns what e compares with the control, such as an arm or a regime, if the study compares several.
func Arm(e result.Estimate) (arm result.Value, several bool) {
	arm, several = e.By[cmp.Or(e.Compares, ArmKey)]
	return arm, several
}

// IsForAll reports whether e is of no group of units: its By is empty, or names only what it compares.
func IsForAll(e result.Estimate) bool {
	_, several := Arm(e)
	keys := len(Keys(e))
	return keys == 0 || keys == 1 && several
}

// IsHeadline reports whether e answers the study's question: it is the estimand
// asked for, overall, and by the primary estimator.
func IsHeadline(e result.Estimate) bool { return e.Primary && !e.Aside && IsForAll(e) }

package study

import (
	"context"
)

// WeakInstrument is the effective F below which the usual interval is in doubt:
// the 5% test that the bias may pass a tenth of its worst case (Montiel Olea and Pflueger, 2013).
const WeakInstrument = 23.1

// LargestF stands for the F of a first stage without noise, as under perfect compliance.
const LargestF = 1e12

// StrengthCheck is the check of any design that divides by a first stage. It warns
// where the usual interval is in doubt, and fails below the rule of Staiger and Stock (1997).
func StrengthCheck(run func(context.Context, Case, Limits) (Verdict, error)) Check {
	return Check{
		Name: "instrument_strength", Limits: Limits{Warn: WeakInstrument, Fail: 10, Below: true},
		Run: run, AllRows: true, Absent: "The study has no instrument.",
		Applies: func(c Case) bool { return len(c.Result.Instrument) > 0 },
	}
}

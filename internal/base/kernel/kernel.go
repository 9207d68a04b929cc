// Package kernel holds the inner loops of boosting. Each is written in plain
// Go, which defines it. Most hand the bulk of their work to a twin that gives the
// same bits: in AVX2, made by learn/gen, or in NEON.
//
// A row's gradient and hessian travel as one int64, the gradient above the
// hessian, so that one addition sums both, exactly and in any order.
package kernel

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

// SIMD says whether the assembly is in use. Tests turn it off to compare the two paths.
var SIMD = assembled && (!amd64 || cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT)

// Some loops have a twin on amd64 alone: they scatter, carry a sum or multiply words, where NEON is of little help.
const amd64 = runtime.GOARCH == "amd64"

// Slack is the spare capacity, in elements, that a matrix and a list of rows
// must have: the assembly reads ahead and writes in whole vectors.
const Slack = 64

// vectors returns how many of n elements the assembly takes, given the lanes of its vectors.
func vectors(n, lanes int) int {
	if SIMD {
		return n - n%lanes
	}
	return 0
}

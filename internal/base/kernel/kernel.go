// Package kernel holds the inner loops of boosting. Each is written in plain
// Go, which defines it. Most hand the bulk of their work to an AVX2 twin, made
// by learn/gen, which gives the same bits.
//
// A row's gradient and hessian travel as one int64, the gradient above the
// hessian, so that one addition sums both, exactly and in any order.
package kernel

import "golang.org/x/sys/cpu"

// AVX2 says whether the assembly is in use. Tests turn it off to compare the two paths.
var AVX2 = assembled && cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

// Slack is the spare capacity, in elements, that a matrix and a list of rows
// must have: the assembly reads ahead and writes in whole vectors.
const Slack = 16

// vectors returns how many of n elements the assembly takes, given the lanes of its vectors.
func vectors(n, lanes int) int {
	if AVX2 {
		return n - n%lanes
	}
	return 0
}

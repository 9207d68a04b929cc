//go:build !(amd64 || arm64) || purego

package fma

const assembled = false

// These stand in for the assembly, and are never called.

func combineFMA(_, _, _ []float64)        {}
func dots8x1FMA(_, _, _ []float64, _ int) {}
func dots4x3FMA(_, _, _ []float64, _ int) {}

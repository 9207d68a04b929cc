//go:build !amd64 || purego

package fma

const assembled = false

// These stand in for the assembly, and are never called.

func standardiseFMA(_, _ []float64, _ []int32, _, _ float64)              {}
func standardiseBytesFMA(_ []float64, _ []uint8, _ []int32, _, _ float64) {}
func combineFMA(_, _, _ []float64)                                        {}
func dots8x1FMA(_, _, _ []float64, _ int)                                 {}
func dots4x3FMA(_, _, _ []float64, _ int)                                 {}
func scaleFMA(_, _ []float64)                                             {}
func decayFMA(_, _ []float64)                                             {}

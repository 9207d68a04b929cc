//go:build !amd64 || purego

package fma

// These stand in for the assembly that only amd64 has, and are never called.

func standardiseFMA(_, _ []float64, _ []int32, _, _ float64)              {}
func standardiseBytesFMA(_ []float64, _ []uint8, _ []int32, _, _ float64) {}
func scaleFMA(_, _ []float64)                                             {}
func decayFMA(_, _ []float64)                                             {}
func narrowFMA(_ []float32, _ []float64, _, _ float32)                    {}
func extremesFMA(_, _ []float32)                                          {}

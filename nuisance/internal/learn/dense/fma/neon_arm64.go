//go:build !purego

package fma

//go:noescape
func combineFMA(out, x, coefficients []float64)

//go:noescape
func dots8x1FMA(out, a, b []float64, n int)

//go:noescape
func dots4x3FMA(out, a, b []float64, n int)

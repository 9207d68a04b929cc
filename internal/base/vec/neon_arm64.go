//go:build !purego

package vec

// Every arm64 processor has NEON, and it has too few registers for a tile of eight rows.
const fast, wide = true, false

func tile8(_, _, _ *float32, _, _, _, _, _ int) {}

//go:noescape
func tile4(c, a, b *float32, cDown, aDown, aAcross, bDown, inner int)

//go:noescape
func tile1(c, a, b *float32, cDown, aDown, aAcross, bDown, inner int)

//go:noescape
func dotsSIMD(out, a, b *float32, aDown, bDown, n int)

//go:noescape
func gateSIMD(out, in, x []float32, cut, side, base, slope float32)

//go:noescape
func squareplusSIMD(z, slope []float32)

//go:noescape
func timesSIMD(out, x, y []float32)

//go:noescape
func blendSIMD(x, y []float32, keep, add float32)

//go:noescape
func adamSIMD(w, gradient, first, second []float32, rate float32)

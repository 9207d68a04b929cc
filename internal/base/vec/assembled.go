//go:build (amd64 || arm64) && !purego

package vec

func mul(c, a, b Matrix) {
	if !fast || c.Rows == 0 || c.Cols == 0 || a.Cols == 0 {
		mulPlain(c, a, b)
		return
	}
	// The kernels check no bounds, so the far corners are touched here.
	_, _, _ = c.Row(c.Rows-1), b.Row(b.Rows-1), a.Data[(a.Rows-1)*a.Down+(a.Cols-1)*a.Across]
	for j := 0; j < c.Cols; j += Lanes {
		i := 0
		for ; wide && i+8 <= c.Rows; i += 8 {
			tile8(&c.Data[i*c.Down+j], &a.Data[i*a.Down], &b.Data[j], c.Down, a.Down, a.Across, b.Down, a.Cols)
		}
		for ; i+4 <= c.Rows; i += 4 {
			tile4(&c.Data[i*c.Down+j], &a.Data[i*a.Down], &b.Data[j], c.Down, a.Down, a.Across, b.Down, a.Cols)
		}
		for ; i < c.Rows; i++ {
			tile1(&c.Data[i*c.Down+j], &a.Data[i*a.Down], &b.Data[j], c.Down, a.Down, a.Across, b.Down, a.Cols)
		}
	}
}

func dots(a, b Matrix) (out [8]float32) {
	if !fast || a.Cols == 0 || a.Cols%Lanes != 0 {
		return dotsPlain(a, b)
	}
	_, _ = a.Data[3*a.Down+a.Cols-1], b.Data[b.Down+a.Cols-1]
	dotsSIMD(&out[0], &a.Data[0], &b.Data[0], a.Down, b.Down, a.Cols)
	return out
}

func gate(out, in, x []float32, cut, side, base, slope float32) {
	if fast {
		gateSIMD(out, in, x, cut, side, base, slope)
	} else {
		gatePlain(out, in, x, cut, side, base, slope)
	}
}

func squareplus(z, slope []float32) {
	if fast {
		squareplusSIMD(z, slope)
	} else {
		squareplusPlain(z, slope)
	}
}

func times(out, x, y []float32) {
	if fast {
		timesSIMD(out, x, y)
	} else {
		timesPlain(out, x, y)
	}
}

func blend(x, y []float32, keep, add float32) {
	if fast {
		blendSIMD(x, y, keep, add)
	} else {
		blendPlain(x, y, keep, add)
	}
}

func adam(w, gradient, first, second []float32, rate float32) {
	if fast {
		adamSIMD(w, gradient, first, second, rate)
	} else {
		adamPlain(w, gradient, first, second, rate)
	}
}

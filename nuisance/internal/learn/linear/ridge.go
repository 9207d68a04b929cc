package linear

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/causal/causal/internal/base/num"
)

// tune gives a ridge without a penalty the one of greatest marginal likelihood,
// in the quadratic model s of the deviance. It reports whether it chose one.
func (f *fit) tune(s slope) bool {
	if !f.ridge || f.penalty > 0 || f.free() == f.width {
		return false
	}
	n := float64(f.size)
	curvature, signal, rest, ok := f.spectrum(s)
	if !ok {
		f.lambda = 1
		return true
	}
	best := math.Inf(1)
	for lambda := 1e4 * n; lambda > 1e-3; lambda /= 1.25 {
		size, explained := 0.0, 0.0
		for k, c := range curvature {
			size += math.Log1p(c / lambda)
			explained += signal[k] * signal[k] / (c + lambda)
		}
		cost := size - explained
		if !f.Binary {
			cost = size + (n-float64(f.free()))*math.Log(max(rest-explained, 1e-300))
		}
		if cost < best || math.IsInf(best, 1) {
			best, f.lambda = cost, lambda
		}
	}
	return true
}

// spectrum takes the free coefficients out of the quadratic model and turns it
// to its principal axes. It returns the curvature and the target along each, and
// the deviance that the free coefficients leave.
func (f *fit) spectrum(s slope) (curvature, signal []float64, rest float64, ok bool) {
	width, free, score, hessian := f.width, f.free(), f.score(s), f.hessian(s)
	h := make([]float64, width*width)
	for i := range width {
		for j := range i + 1 {
			h[i*width+j], h[j*width+i] = hessian[i*width+j], hessian[i*width+j]
		}
	}
	target := num.Map(width, func(i int) float64 { return score[i] + num.Dot(f.beta[free:], h[i*width+free:]) })
	rest = s[0]
	for k := range free {
		pivot := h[k*width+k]
		if pivot <= 1e-10*hessian[k*width+k] {
			continue
		}
		rest -= target[k] * target[k] / pivot
		for i := k + 1; i < width; i++ {
			share := h[i*width+k] / pivot
			target[i] -= share * target[k]
			for j := k + 1; j < width; j++ {
				h[i*width+j] -= share * h[k*width+j]
			}
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(width, h).SliceSym(free, width), true) {
		return nil, nil, 0, false
	}
	var axes mat.Dense
	eigen.VectorsTo(&axes)
	curvature = eigen.Values(nil)
	signal = make([]float64, len(curvature))
	for k := range curvature {
		curvature[k] = max(curvature[k], 0)
		for i, t := range target[free:] {
			signal[k] += axes.At(i, k) * t
		}
	}
	return curvature, signal, rest, true
}

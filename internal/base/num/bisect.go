package num

// Bisect halves a range so many times, and returns the ends between which enough starts to hold.
func Bisect(low, high float64, steps int, enough func(x float64) bool) (below, above float64) {
	for range steps {
		if middle := (low + high) / 2; enough(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return low, high
}

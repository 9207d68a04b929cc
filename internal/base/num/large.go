package num

// Large returns an empty slice with room for n numbers. It asks the system to
// hold a long one in huge pages, which are quicker both to fill and to read.
func Large(n int) []float64 {
	const long = 1 << 19
	x := make([]float64, n)
	if n >= long {
		adviseHugePages(x)
	}
	return x[:0]
}

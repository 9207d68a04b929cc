//go:build !amd64 || purego

package kernel

// These stand in for the assembly that only amd64 has, and are never called.

func histogramAVX2([]Bins, []uint8, int, []int32, []int64)                              {}
func histogramKeepAVX2([]Bins, []uint8, int, []int32, []int64, []uint8)                 {}
func histogramKeptAVX2([]Bins, []uint8, int, []int32, []uint8)                          {}
func accumulateAVX2(_, _ []int64)                                                       {}
func addShiftedAVX2(_, _ []int64, _, _ int64)                                           {}
func rowsAVX2(_ []int32, _, _ []uint64, _ int, _ *[256][8]uint8) int                    { return 0 }
func squaredAVX2([]int64, []float64, []float32, []uint8, *[256]float64, *[2][4]float64) {}

//go:build !amd64 || purego

package kernel

const assembled = false

// These stand in for the assembly, and are never called.

func histogramAVX2([]Bins, []uint8, int, []int32, []int64)                               {}
func accumulateAVX2(_, _ []int64)                                                        {}
func subtractAVX2(_, _ []int64)                                                          {}
func addShiftedAVX2(_, _ []int64, _, _ int64)                                            {}
func bestCutAVX2([]int64, *[5]uint32, *[8]float32, *[8]int32)                            {}
func routeRangeAVX2(_ []uint64, _, _ []uint8, _, _, _, _ uint64)                         {}
func routeTableAVX2(_ []uint64, _, _ []uint8, _, _ uint64, _ *[32]uint8)                 {}
func rowsAVX2(_ []int32, _, _ []uint64, _ int, _ *[256][8]uint8) int                     { return 0 }
func packAVX2([]int64, int64, *[10]uint32)                                               {}
func logisticAVX2([]int64, []float32, []float32, []uint8, *[256]float32, *[2][8]float32) {}

//go:build !(amd64 || arm64) || purego

package kernel

const assembled = false

// These stand in for the assembly, and are never called.

func subtractSIMD(_, _ []int64)                                                          {}
func bestCutSIMD([]int64, *[5]uint32, *[8]float32, *[8]int32)                            {}
func routeRangeSIMD(_ []uint64, _, _ []uint8, _, _, _, _ uint64)                         {}
func routeTableSIMD(_ []uint64, _, _ []uint8, _, _ uint64, _ *[32]uint8)                 {}
func packSIMD([]int64, int64, *[10]uint32)                                               {}
func logisticSIMD([]int64, []float32, []float32, []uint8, *[256]float32, *[2][8]float32) {}

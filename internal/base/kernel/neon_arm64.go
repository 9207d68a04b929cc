//go:build !purego

package kernel

//go:noescape
func subtractSIMD(whole, part []int64)

//go:noescape
func bestCutSIMD(left []int64, node *[5]uint32, scores *[8]float32, blocks *[8]int32)

//go:noescape
func routeRangeSIMD(moved []uint64, leaves, codes []uint8, from, change, shift, end uint64)

//go:noescape
func routeTableSIMD(moved []uint64, leaves, codes []uint8, from, change uint64, table *[32]uint8)

//go:noescape
func packSIMD(pairs []int64, scales int64, phases *[10]uint32)

//go:noescape
func logisticSIMD(pairs []int64, odds, weights []float32, leaves []uint8, factors *[256]float32, sums *[2][8]float32)

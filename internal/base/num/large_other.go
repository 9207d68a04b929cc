//go:build !linux

package num

func adviseHugePages([]float64) {}

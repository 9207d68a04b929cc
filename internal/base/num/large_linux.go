package num

import (
	"syscall"
	"unsafe"
)

func adviseHugePages(x []float64) {
	// The runtime starts so long a slice on a page. If the advice fails, small pages serve.
	_ = syscall.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&x[0])), 8*len(x)), syscall.MADV_HUGEPAGE)
}

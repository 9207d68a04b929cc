package arena

import "syscall"

func reserve(size int) []byte {
	block, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		return nil
	}
	_ = syscall.Madvise(block, syscall.MADV_HUGEPAGE) // Small pages serve too.
	return block
}

func release(block []byte) {
	_ = syscall.Munmap(block) // It fails only for a block that reserve did not return.
}

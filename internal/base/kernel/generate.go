package kernel

//go:generate -command g go run -C ../../../nuisance/internal/learn/gen . -pkg kernel
//go:generate g -out ../../../../internal/base/kernel/avx2_amd64.s -stubs ../../../../internal/base/kernel/avx2_amd64.go

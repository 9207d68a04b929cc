package vec

//go:generate -command g go run -C ../../../nuisance/internal/learn/gen . -pkg vec
//go:generate g -out ../../../../internal/base/vec/kernels_amd64.s -stubs ../../../../internal/base/vec/kernels_amd64.go

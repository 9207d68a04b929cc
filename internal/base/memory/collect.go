package memory

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The garbage allowed between collections: a share of the live data, but at
// least enough that small studies seldom collect.
const (
	garbagePercent = 4
	leastGarbage   = 16 << 20
)

// KeepClose makes the garbage collector hold the process near its live data,
// where by default it would let it double. That costs little, because columns
// hold no pointers and so are never scanned. GOGC, if set, is obeyed instead.
// It is for a program's main function, since it affects the whole process.
func KeepClose() {
	if os.Getenv("GOGC") == "" {
		retune(0)
	}
}

// retune sets the collector's pace from its last cycle, and asks to be called after the next.
func retune(int) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(samples)
	live, scanned := max(samples[0].Value.Uint64(), 4<<20), samples[1].Value.Uint64()
	debug.SetGCPercent(int(max(garbagePercent, 100*max(leastGarbage, scanned)/live)))
	runtime.AddCleanup(new([32]byte), retune, 0)
}

// Hold makes the runtime return freed memory at once, rather than pass limit. GOMEMLIMIT, if set, is obeyed instead.
func Hold(limit Size) {
	if limit > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(limit - limit/20))
	}
}

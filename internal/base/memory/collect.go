package memory

import (
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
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
		go keepPace()
	}
}

// keepPace sets the collector's pace from its last cycle. It goes by the clock, since a cleanup
// can miss a cycle, and the pace for a small heap would let one that has just grown grow fivefold.
func keepPace() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	last := uint64(math.MaxUint64)
	for ; ; time.Sleep(20 * time.Millisecond) {
		metrics.Read(samples)
		if live, scanned := samples[0].Value.Uint64(), samples[1].Value.Uint64(); live != last {
			debug.SetGCPercent(int(max(garbagePercent, 100*max(leastGarbage, scanned)/max(live, 4<<20))))
			last = live
		}
	}
}

// Hold makes the runtime return freed memory at once, rather than pass limit. GOMEMLIMIT, if set, is obeyed instead.
func Hold(limit Size) {
	if limit > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(limit - limit/20))
	}
}

package memory

import (
	"errors"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/causal/causal/internal/base/fault"
)

func TestAvailableIsTheLeastLimit(t *testing.T) {
	machine := fstest.MapFS{"proc/meminfo": {Data: []byte("MemTotal:        8388608 kB\nMemFree: 1 kB\n")}}
	unlimited := func() (uint64, error) { return 0, memlimit.ErrNoLimit }
	for name, c := range map[string]struct {
		root  fstest.MapFS
		group memlimit.Provider
		want  Size
	}{
		"no limit":                  {machine, unlimited, 8 << 30},
		"a container":               {machine, memlimit.Limit(1 << 30), 1 << 30},
		"a limit above the machine": {machine, memlimit.Limit(16 << 30), 8 << 30},
		"only a limit":              {nil, memlimit.Limit(1 << 30), 1 << 30},
		"nothing to read":           {nil, unlimited, 0},
	} {
		if got := available(c.root, c.group); got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestFitsTakeTurnsBeforeAStudyIsRefused(t *testing.T) {
	s := Study{Rows: 10_000_000, Kept: 10_000_000, Columns: 32, Outcomes: 1, Estimators: 1, Fits: 16, Scratch: 1 << 30}
	fewer, err := s.Within(8 << 30)
	if err != nil || fewer.Fits < 2 || fewer.Fits >= 16 || fewer.Peak() > 8<<30 {
		t.Errorf("within 8 GiB: %d fits at once, %v", fewer.Fits, err)
	}
	// A filter that keeps few rows needs little more than the table, and one that keeps most needs it twice.
	const table = 10_000_000 * 32 * 8
	for kept, tables := range map[int]Size{1000: 1, 9_999_000: 2} {
		filtered := Study{Rows: s.Rows, Kept: kept, Columns: s.Columns, Outcomes: 1, Estimators: 1}
		if peak := filtered.Peak(); peak < tables*table || peak > tables*table*12/10 {
			t.Errorf("keeping %d rows takes %v", kept, peak)
		}
	}
	// The table alone is 2.4 GiB.
	_, err = s.Within(2 << 30)
	if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), "the limit is 2.0 GiB") {
		t.Errorf("within 2 GiB: %v", err)
	}
}

func TestGarbageIsAShareOfLargeLiveData(t *testing.T) {
	t.Setenv("GOGC", "")
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	KeepClose()
	live := make([]float64, 1<<26) // 512 MiB, never touched
	pace := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	for range 1000 {
		runtime.GC()
		metrics.Read(pace)
		if pace[0].Value.Uint64() == garbagePercent {
			runtime.KeepAlive(live)
			return
		}
		time.Sleep(time.Millisecond)
	}
	t.Errorf("GOGC is %d", pace[0].Value.Uint64())
}

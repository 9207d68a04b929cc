package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/internal/output/sink"
	"github.com/causal/causal/internal/stream"
	"github.com/causal/causal/io/store"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
)

const smallCap = "crossfit: {train_rows: 800}"

var small = trial{fewestHeld: 1000}

func bytesOf(t *testing.T, out *Output) []byte {
	t.Helper()
	results, err := json.Marshal(out.Result)
	var rows bytes.Buffer
	if err := cmp.Or(err, sink.Parquet(&rows, out.Rows)); err != nil {
		t.Fatal(err)
	}
	return append(results, rows.Bytes()...)
}

// forgetful loses every blob that a task leaves, as a full cache might.
type forgetful struct{ store.Store }

func (f forgetful) Put(ctx context.Context, key string, value []byte) error {
	if strings.Contains(key, "/rows/") || strings.Contains(key, "/cells/") {
		return nil
	}
	return f.Store.Put(ctx, key, value)
}

// onWorkers returns options whose tasks pass through ask on their way to a worker.
func onWorkers(cache store.Store, ask func(key string) error) Options {
	fitter := nuisance.NewWorker(cache, 0)
	streamer := &stream.Worker{Cache: cache, Files: func(string) (fs.FS, error) { return nil, nil }}
	return Options{trial: small, Cache: cache, Remote: func(ctx context.Context, key string) error {
		if !strings.HasPrefix(key, stream.Prefix) {
			return fitter.Do(ctx, key)
		}
		if err := ask(key); err != nil {
			return err
		}
		return streamer.Do(ctx, key)
	}}
}

func TestThreadsMemoryCacheAndWorkersChangeNoByteOfAStreamedRun(t *testing.T) {
	slow.Test(t)
	s := streamedStudy(t, inParts(t, wideWorld(t, 12_600), 3), "by: [region]; cluster: household; id: n; "+smallCap)
	out := mustRun(t, s, Options{trial: small, Threads: 1})
	want, cache := bytesOf(t, out), store.NewMemory(0)
	if !isStreamed(out) {
		t.Fatal("it was not streamed")
	}
	for name, o := range map[string]Options{
		"threads, and a cache": {trial: small, Threads: 5, Memory: 1 << 30, Cache: cache},
		"workers":              onWorkers(cache, func(string) error { return nil }),
		"a cache that forgets": onWorkers(forgetful{store.NewMemory(0)}, func(string) error { return nil }),
	} {
		o.Warn = func(err error) { t.Errorf("%s: %v", name, err) }
		if !bytes.Equal(bytesOf(t, mustRun(t, s, o)), want) {
			t.Errorf("%s changed the bytes", name)
		}
	}
	if !bytes.Equal(bytesOf(t, mustRun(t, out.Study, Options{trial: small})), want) {
		t.Error("the filled-in study gave other bytes")
	}
}

func TestAStoppedRunResumesAtThePartsThatItLacksUnlessTheDataChanged(t *testing.T) {
	data := inParts(t, wideWorld(t, 12_600), 3)
	s, cache := streamedStudy(t, data, "design: experiment; treatment: arm; "+smallCap), store.NewMemory(0)
	var mu sync.Mutex
	asked := func(stopAt string) (parts []string, err error) {
		stage := ""
		o := onWorkers(cache, func(key string) error {
			mu.Lock()
			defer mu.Unlock()
			if stage != "streaming" {
				return nil
			}
			parts = append(parts, path.Base(key))
			if path.Base(key) == stopAt {
				return errors.New("stopped")
			}
			return nil
		})
		o.Stage = func(name string) { stage = name }
		_, err = Run(t.Context(), s, o)
		return slices.Sorted(slices.Values(parts)), err
	}
	if _, err := asked("2"); err == nil {
		t.Fatal("the run did not stop")
	}
	if parts, err := asked(""); err != nil || !slices.Equal(parts, []string{"2"}) {
		t.Errorf("it resumed at %v: %v", parts, err)
	}
	// The same size and time, and one other digit.
	name := data + "/1.csv"
	before, _ := os.Stat(name)
	text, _ := os.ReadFile(name)
	text[bytes.LastIndex(text, []byte("."))+1] ^= 1
	if err := cmp.Or(os.WriteFile(name, text, 0o600), os.Chtimes(name, time.Time{}, before.ModTime())); err != nil {
		t.Fatal(err)
	}
	if parts, err := asked(""); err != nil || len(parts) != 3 {
		t.Errorf("after a change it summed only %v: %v", parts, err)
	}
}

// A tree grown to its leaves repeats the outcome of any row that it saw, or of its cluster.
func TestNoRowIsScoredByAModelThatSawItOrItsCluster(t *testing.T) {
	const n = 6000
	for _, cluster := range []string{"", "cluster: x; "} {
		size := 1 + 2*min(1, len(cluster))
		column := func(name string, of func(unit int) float64) *table.Column {
			return table.Numbers(name, num.Map(n, func(i int) float64 { return of(i % (n / size)) }))
		}
		data, _ := table.New(column("x", func(u int) float64 { return float64(u) }),
			column("a", func(u int) float64 { return float64(u % 2) }),
			column("y", func(u int) float64 { return num.Seed(u).Rand().NormFloat64() }))
		s := streamedStudy(t, "none", cluster+"design: experiment; covariates: [x]; crossfit: {train_rows: 200}; "+
			"learners: {kind: tree, min_leaf: 1, leaves: 255}")
		for _, o := range []Options{{Table: data}, {Table: data, trial: small}} {
			rows, values := mustRun(t, s, o).Rows, map[float64]bool{}
			for i, y := range data.Column("y").Values() {
				q := rows.Column([]string{"q_control", "q_treated"}[i%2]).Values()[i]
				values[math.Round(q*1e9)] = true
				if !near.Apart(q, y, 1e-9) {
					t.Fatalf("%srow %d was learned from", cluster, i)
				}
			}
			if len(values) < 100 || len(values) > 2*200 { // A leaf holds one row, or a few that share a bin.
				t.Errorf("%sthe models of 200 rows gave %d predictions", cluster, len(values))
			}
		}
	}
}

func checkNamed(out *Output, name string) result.Check {
	return out.Result.Checks[slices.IndexFunc(out.Result.Checks, func(c result.Check) bool { return c.Name == name })]
}

func TestTheIntervalIsWidenedByTheMoveUnderASmallerCap(t *testing.T) {
	o := Options{Table: wideWorld(t, 5000), trial: small}
	out := mustRun(t, streamedStudy(t, "none", smallCap), o)
	smaller := mustRun(t, streamedStudy(t, "none", "crossfit: {train_rows: 200}"), o)
	e := out.Result.Estimates[0]
	move, scores := float64(e.Estimate-smaller.Result.Estimates[0].Estimate), out.Rows.Column("score").Values()
	chance := num.Variance(scores, nil) / float64(len(scores))
	sameJSON(t, "variance over its parts", float64(e.Variance)/(chance+move*move), 1)
	sameJSON(t, "check", float64(checkNamed(out, "training").Value), math.Abs(move)/math.Sqrt(chance))
}

func TestTheCapAndTheFitsDoubtAreEachMeasuredAgainstChanceAlone(t *testing.T) {
	s := streamedStudy(t, "none", "learners: auto; covariates: [x]; crossfit: {train_rows: 400}")
	out := mustRun(t, s, Options{Table: wideWorld(t, 2000), trial: small})
	scores := out.Rows.Column("score").Values()
	move, doubt := float64(checkNamed(out, "training").Value), float64(checkNamed(out, "fit_bias").Value)
	chance := num.Variance(scores, nil) / float64(len(scores))
	near.Check(t, "variance", float64(out.Result.Estimates[0].Variance)/chance, 1+move*move+doubt*doubt, 1e-9)
}

func TestChecksSeeAllRowsOrSayThatTheyUsedASample(t *testing.T) {
	data := wideWorld(t, 6000)
	s := streamedStudy(t, "none", "design: experiment; treatment: z; allocation: [0.45, 0.55]; by: [rare]; "+
		"derive: {v: 'ifelse(n == 5001, 1e5, y - 1e6)', rare: n < 30}; outcome: v; placebo: true; "+smallCap)
	out := mustRun(t, s, Options{Table: data, trial: small})
	for name, want := range map[string]string{
		"influence": "Of all 6,000 rows, without row 5002", "sample_ratio": "of the 6,000 rows, where",
		"placebo":  "a random sample of 1,000 of the 6,000 rows",
		"clusters": "no interval for the effect on v (rare = 1)",
	} {
		if c := checkNamed(out, name); !strings.Contains(c.Message, want) {
			t.Errorf("%s: %s", name, c.Message)
		}
	}
	if c := checkNamed(out, "influence"); c.Status != result.Fail {
		t.Errorf("a wild outcome gave %s", c.Status)
	}
}

func TestWhatCannotBeStreamedIsCappedInMemoryOrRefused(t *testing.T) {
	data := wideWorld(t, 3000)
	for keys, reason := range map[string]string{
		"heterogeneity: true": "`heterogeneity`", "estimators: [tmle]": "tmle",
		"winsorize: {y: [0.1, 0.9]}": "`winsorize`",
		"propensity: {trim: 0.01}":   "`propensity.trim`", "missing: adjust": "`missing: adjust`",
		"derive: {q: 'quantiles(x, 2)'}": "`derive.q`", "treatment: visits": "values", "treatment: fold": "a dose",
		"outcome: {name: y, quantile: 0.5}":   "not compared by its mean",
		"design: mediation; mediator: visits": "the mediation design",
	} {
		s := streamedStudy(t, "none", keys+"; "+smallCap)
		parts, err := open(t.Context(), s, Options{Table: data}, new(error))
		if err != nil {
			t.Fatal(err)
		}
		b, whyNot, err := bindStreamed(t.Context(), s, parts, Options{trial: small})
		if b != nil || err != nil || whyNot == nil || !strings.Contains(whyNot.Error(), reason) {
			t.Errorf("%s: %v, %v", keys, whyNot, err)
		}
	}
	out := mustRun(t, streamedStudy(t, "none", "estimators: [tmle]; "+smallCap), Options{Table: data, trial: small})
	if isStreamed(out) || !strings.Contains(out.Result.Question.Methods, "learned from a random 800 rows") {
		t.Error(out.Result.Question.Methods)
	}
	for _, keys := range []string{
		"crossfit: {train_rows: 800, folds: 1}", "crossfit: {train_rows: many}",
		"estimators: [regression]; " + smallCap,
		"covariates: [x, household]; categorical: [household]; " + smallCap,
	} {
		_, err := Run(t.Context(), streamedStudy(t, "none", keys), Options{Table: data, trial: small})
		if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), "train_rows") {
			t.Errorf("%s: %v", keys, err)
		}
	}
}

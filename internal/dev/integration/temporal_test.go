//go:build unix

package integration

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/causal/causal/internal/dev/slow"
)

// longRounds makes a fit last long enough to be interrupted.
const longRounds = 1500

func worker(t *testing.T, program string, flags ...string) *process {
	t.Helper()
	return start(t, program, append([]string{"worker", "--threads", "1", "--log-format", "json"}, flags...)...).
		says(t, "worker_ready")
}

func TestWorkersGiveTheSameBytesThroughAKillAndARestart(t *testing.T) {
	prefix, server := needS3(t), needTemporal(t)
	t.Parallel()
	s := newStudy(t, 8000, longRounds)
	s.run(t, "local", "--no-cache").exits(t, 0)
	shared := []string{
		"--temporal", server.address(), "--temporal-namespace", "studies", "--temporal-queue", "nightly",
		"--cache", prefix,
	}
	victim, survivor := worker(t, binary(t), shared...), worker(t, binary(t), shared...)

	run := s.run(t, "killed", shared...)
	victim.says(t, "fit_started").kill()
	run.exits(t, 0)
	s.expectSameResults(t, "local", "killed")
	got := s.fits(t, "killed")
	if got != (fitCounts{Run: 15}) || !strings.Contains(survivor.stderr.String(), `"attempt":2`) {
		t.Errorf("fits: %+v; the second worker should have taken over a fit:\n%s", got, &survivor.stderr)
	}

	s.run(t, "cached", "--cache", prefix).exits(t, 0)
	s.expectSameResults(t, "local", "cached")
	if got := s.fits(t, "cached"); got != (fitCounts{Cached: 15}) {
		t.Errorf("fits of a local run on the workers' cache: %+v", got)
	}

	causal(t, "cache", "clear", "--cache", prefix).exits(t, 0)
	second := worker(t, binary(t), shared...)
	run = s.run(t, "restarted", append(shared, "--temporal-wait", "2m")...)
	second.says(t, "fit_finished")
	server.kill()
	if run.ended() {
		t.Fatal("the run ended before the server did")
	}
	server.start(t)
	run.exits(t, 0)
	s.expectSameResults(t, "local", "restarted")
}

func TestARunSaysWhatIsWrongWithItsWorkers(t *testing.T) {
	server := needTemporal(t)
	t.Parallel()
	s := newStudy(t, 500, 5)
	on := func(queue string, more ...string) []string {
		return append([]string{
			"--temporal", server.address(), "--temporal-queue", queue, "--cache", s.path("cache-" + queue),
		}, more...)
	}

	t.Run("no server", func(t *testing.T) {
		server := &temporalServer{port: freePort()}
		s.run(t, "out", "--temporal", server.address()).exits(t, 1, "cannot reach the Temporal server")
		causal(t, "worker", "--temporal", server.address()).exits(t, 1, "cannot reach the Temporal server")
	})
	t.Run("no namespace", func(t *testing.T) {
		s.run(t, "out", on("a", "--temporal-namespace", "absent")...).
			exits(t, 2, `no namespace "absent"`)
		causal(t, append([]string{"worker"}, on("a", "--temporal-namespace", "absent")...)...).exits(t, 2,
			`no namespace "absent"`)
	})
	t.Run("only a dead worker", func(t *testing.T) {
		worker(t, binary(t), on("b")...).kill()
		s.run(t, "out", on("b", "--temporal-wait", "8s")...).exits(t, 1, `no worker answers on the queue "b"`)
	})
	t.Run("another cache", func(t *testing.T) {
		worker(t, binary(t), on("c", "--cache", t.TempDir())...)
		s.run(t, "out", on("c")...).exits(t, 1, "same --cache")
	})
	t.Run("another build", func(t *testing.T) {
		other := worker(t, anotherBuild(t), on("d")...)
		s.run(t, "out", on("d")...).exits(t, 1, "another build")
		other.says(t, "another build")
	})
	t.Run("stopped", func(t *testing.T) {
		busy := worker(t, binary(t), on("e")...)
		endless := newStudy(t, 50_000, 100_000)
		run := endless.run(t, "out", on("e")...)
		busy.says(t, "fit_started")
		must(t, run.cmd.Process.Signal(syscall.SIGTERM))
		run.exits(t, 143)
		busy.says(t, "fit_stopped")
		s.run(t, "out", on("e")...).exits(t, 0) // None of the endless fits is still in the queue.
		must(t, busy.cmd.Process.Signal(syscall.SIGINT))
		busy.exits(t, 130)
	})
	t.Run("TLS and an API key", func(t *testing.T) {
		secured := on("f", gateway(t, server.address(), "dummy-api-key")...)
		s.run(t, "out", secured...).exits(t, 1, "Temporal server")
		withKey := func(args ...string) *process {
			return start(t, "env",
				append([]string{"TEMPORAL_API_KEY=dummy-api-key", binary(t)}, append(args, secured...)...)...)
		}
		w := withKey("worker").says(t, "taking fits")
		run := withKey("run", s.path("study.yaml"), "--out", s.path("out")).exits(t, 0)
		written := w.stderr.String() + run.stderr.String() + string(readFile(t, s.path("out"), "run.json"))
		if strings.Contains(written, "dummy-api-key") {
			t.Error("the API key was written out")
		}
	})
}

// anotherBuild returns a copy of the executable with another build ID, as any change to its source would give.
func anotherBuild(t *testing.T) string {
	id := regexp.MustCompile(`[\w-]{20}(/[\w-]{20}){3}`).Find(readFile(t, binary(t)))
	changed := append(bytes.Clone(id[:len(id)-4]), "----"...)
	path := filepath.Join(t.TempDir(), "other")
	must(t, os.WriteFile(path+".draft", bytes.ReplaceAll(readFile(t, binary(t)), id, changed), 0o777))
	// A file that this process wrote may still be open in a child, and so "busy".
	start(t, "cp", path+".draft", path).exits(t, 0)
	return path
}

func TestDecisionsGiveTheSameBytesOnWorkers(t *testing.T) {
	slow.Test(t)
	server, dir := needTemporal(t), t.TempDir()
	t.Parallel()
	shared := []string{"--temporal", server.address(), "--cache", filepath.Join(dir, "cache")}
	taker := worker(t, binary(t), shared...)
	for name, flags := range map[string]string{
		"evaluate": "--action offer --reward spend --logged-prob prob --target-action new_offer --covariates visits",
		"fitted-q": "--state wear --action action --reward profit --episode machine --step week --iterations 2",
	} {
		demo, local, remote := filepath.Join(dir, name), t.TempDir(), t.TempDir()
		causal(t, "demo", name, "--out", demo, "--no-cache").exits(t, 0)
		decide := slices.Concat([]string{"decide", name, filepath.Join(demo, "demo-data.csv")}, strings.Fields(flags))
		before := strings.Count(taker.stderr.String(), "fit_finished")
		causal(t, slices.Concat(decide, []string{"--out", local, "--no-cache"})...).exits(t, 0)
		causal(t, slices.Concat(decide, []string{"--out", remote}, shared)...).exits(t, 0)
		if !bytes.Equal(readFile(t, local, "results.json"), readFile(t, remote, "results.json")) {
			t.Errorf("%s gives other results on a worker", name)
		}
		if strings.Count(taker.stderr.String(), "fit_finished") == before {
			t.Errorf("%s gave the worker no fit", name)
		}
	}
}

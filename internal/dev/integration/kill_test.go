//go:build unix

package integration

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// visible returns a folder's files but for hidden ones.
// Of run.json, which holds times, it keeps only whether it is whole.
func visible(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(name, ".") {
			files[name] = string(readFile(t, dir, name))
		}
		return err
	}))
	files["run.json"] = fmt.Sprint(json.Valid([]byte(files["run.json"])))
	return files
}

func TestARunKilledAtTwentyMomentsLeavesAWholeFolderAndResumes(t *testing.T) {
	t.Parallel()
	s := newStudy(t, 2000, 60)
	earlier := []string{"--no-cache", "--set", "learners=linear", "--set", "title=The night before"}
	s.run(t, "before", earlier...).exits(t, 0)
	begun := time.Now()
	s.run(t, "after", "--no-cache").exits(t, 0)
	length := time.Since(begun)
	before, after := visible(t, s.path("before")), visible(t, s.path("after"))

	random := rand.New(rand.NewPCG(7, 7))
	killed, resumed := 0, 0
	for k := range 20 {
		cache := []string{"--cache", s.path(fmt.Sprint("cache", k))}
		s.run(t, "out", earlier...).exits(t, 0)
		run := s.run(t, "out", cache...)
		// Half of the moments are anywhere, and half while the folder is written, which is too short to hit by chance.
		delay := time.Duration(random.Float64() * float64(length))
		if k%2 == 1 {
			for !run.ended() && !exists(s.path("out/.causal/new")) {
				time.Sleep(50 * time.Microsecond)
			}
			delay = time.Duration(random.ExpFloat64() * float64(10*time.Millisecond))
		}
		time.Sleep(delay)
		run.kill()
		if !run.cmd.ProcessState.Exited() {
			killed++
		}
		if got := visible(t, s.path("out")); !maps.Equal(got, before) && !maps.Equal(got, after) {
			t.Errorf("kill %d left neither run, but %v", k, slices.Sorted(maps.Keys(got)))
		}
		s.run(t, "out", cache...).exits(t, 0)
		if !maps.Equal(visible(t, s.path("out")), after) || exists(s.path("out/.causal/new")) ||
			exists(s.path(".out.causal-twin")) {
			t.Errorf("after kill %d, running again gave other files", k)
		}
		if s.fits(t, "out").Cached > 0 {
			resumed++
		}
	}
	t.Logf("%d runs were killed before their end, and %d reruns reused fits", killed, resumed)
	if killed == 0 || resumed == 0 {
		t.Error("the test showed nothing")
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestSignalsStopARunWithTheirCodesAndLeaveTheFolder(t *testing.T) {
	t.Parallel()
	s := newStudy(t, 20_000, 100_000)
	s.run(t, "out", "--no-cache", "--set", "learners=linear").exits(t, 0)
	before := visible(t, s.path("out"))
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		run := s.run(t, "out", "--no-cache", "--log-format", "json").says(t, `"event":"progress"`)
		must(t, run.cmd.Process.Signal(signal))
		run.exits(t, code, fmt.Sprintf(`"exit_code":%d`, code))
		if !maps.Equal(visible(t, s.path("out")), before) {
			t.Errorf("%v changed the folder", signal)
		}
	}
}

// A limit on the size of files stands in for a full disk, which only root could make.
func TestAFullDiskSpoilsNeitherTheFolderNorAFit(t *testing.T) {
	t.Parallel()
	s := newStudy(t, 20_000, 5)
	s.run(t, "out", "--no-cache", "--set", "learners=linear").exits(t, 0)
	before := visible(t, s.path("out"))
	start(t, "sh", "-c", `ulimit -f 16 && exec "$@"`, "sh", binary(t), "run", s.path("study.yaml"), "--out",
		s.path("out"), "--cache", s.path("cache")).
		exits(t, 1, "warning: the cache cannot be written", "cannot write to")
	if !maps.Equal(visible(t, s.path("out")), before) {
		t.Error("the folder changed")
	}
}

func TestRunsMayShareACacheAndAFolderAtOnce(t *testing.T) {
	t.Parallel()
	s := newStudy(t, 2000, 20)
	var runs []*process
	for k := range 4 {
		runs = append(runs, s.run(t, "out", "--cache", s.path("cache"), "--set", fmt.Sprint("level=0.9", k)))
	}
	var candidates []map[string]string
	for k, run := range runs {
		run.exits(t, 0)
		s.run(t, "alone", "--no-cache", "--set", fmt.Sprint("level=0.9", k)).exits(t, 0)
		candidates = append(candidates, visible(t, s.path("alone")))
	}
	got := visible(t, s.path("out"))
	if !slices.ContainsFunc(candidates, func(one map[string]string) bool { return maps.Equal(one, got) }) {
		t.Error("the folder is none of the runs")
	}
}

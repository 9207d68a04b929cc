//go:build unix

package integration

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/causal/causal/internal/dev/slow"
)

// patience bounds each wait. It is only ever reached by a failing test.
const patience = 3 * time.Minute

var (
	scratch string   // for what the tests share
	atExit  []func() // stops the servers that they share
)

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "causal-integration-"); err != nil {
		panic(err)
	}
	for _, setting := range os.Environ() {
		name, _, _ := strings.Cut(setting, "=")
		if strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "TEMPORAL_") || strings.HasPrefix(name, "PG") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_ACCESS_KEY_ID": accessKey, "AWS_SECRET_ACCESS_KEY": secretKey, "AWS_REGION": "us-east-1",
		"AWS_ENDPOINT_URL": "http://" + s3Address(), "CAUSAL_CACHE": filepath.Join(scratch, "cache"),
		"AWS_ENDPOINT_URL_STS": "http://" + s3Address(), "AWS_ENDPOINT_URL_SSO": "http://" + s3Address(),
	} {
		_ = os.Setenv(name, value)
	}
	code := m.Run()
	for _, stop := range atExit {
		stop()
	}
	_ = os.RemoveAll(scratch)
	os.Exit(code)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var buildOnce = sync.OnceValues(func() (string, error) {
	// Looking at the sources tells the go command that a cached result depends on them.
	_ = filepath.WalkDir("../../..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" {
			return fs.SkipDir
		}
		_, _ = os.Stat(path)
		return nil
	})
	binary := filepath.Join(scratch, "causal")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "../../../cmd/causal")
	build.Stderr = os.Stderr
	return binary, build.Run()
})

func binary(t *testing.T) string {
	slow.Test(t)
	path, err := buildOnce()
	must(t, err)
	return path
}

// A transcript is what a process has written so far.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

type process struct {
	cmd            *exec.Cmd
	stdout, stderr transcript
	done           chan struct{}
}

func launch(program string, args ...string) (*process, error) {
	p := &process{cmd: exec.Command(program, args...), done: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait()
		close(p.done)
	}()
	return p, nil
}

// start runs a program until the end of the test at most.
func start(t *testing.T, program string, args ...string) *process {
	t.Helper()
	p, err := launch(program, args...)
	must(t, err)
	t.Cleanup(p.kill)
	return p
}

func (p *process) kill() {
	_ = p.cmd.Process.Signal(syscall.SIGKILL)
	<-p.done
}

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// exits waits for the process to end with that code, having said all of those things.
func (p *process) exits(t *testing.T, code int, saying ...string) *process {
	t.Helper()
	if !eventually(p.ended) || p.cmd.ProcessState.ExitCode() != code {
		p.kill()
		t.Fatalf("%v: %v, want exit %d\n%s", p.cmd.Args[1:], p.cmd.ProcessState, code, &p.stderr)
	}
	for _, text := range saying {
		if !strings.Contains(p.stderr.String(), text) {
			t.Errorf("%v did not say %q:\n%s", p.cmd.Args[1:], text, &p.stderr)
		}
	}
	return p
}

// says waits until the process has written text to standard error.
func (p *process) says(t *testing.T, text string) *process {
	t.Helper()
	said := func() bool { return strings.Contains(p.stderr.String(), text) }
	eventually(func() bool { return p.ended() || said() })
	if !said() {
		t.Fatalf("%v did not say %q:\n%s", p.cmd.Args[1:], text, &p.stderr)
	}
	return p
}

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func causal(t *testing.T, args ...string) *process {
	t.Helper()
	return start(t, binary(t), args...)
}

func readFile(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return data
}

type fitCounts struct {
	Run    int `json:"fits_run"`
	Cached int `json:"fits_cached"`
}

func parseFits(t *testing.T, runJSON []byte) (counts fitCounts) {
	t.Helper()
	must(t, json.Unmarshal(runJSON, &counts))
	return counts
}

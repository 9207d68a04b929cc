// Package chromium lets tests open a page in headless Chromium. It speaks the
// DevTools protocol over a pipe, so the browser listens on no port.
package chromium

import (
	"bufio"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/causal/causal/internal/dev/slow"
)

//go:embed layout.js
var layoutScript string

// A Browser is one tab. Its methods fail the test if Chromium does not answer.
type Browser struct {
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	id      int
	session string

	page     string
	loaded   bool
	problems []string
}

type object = map[string]any

// Start runs Chromium until the test ends. It skips the test as [slow.Tool] does.
func Start(t *testing.T) *Browser {
	t.Helper()
	program, b := slow.Tool(t, "chromium"), &Browser{t: t}
	profile, err := os.MkdirTemp("", "chromium")
	b.must(err)
	t.Cleanup(func() { os.RemoveAll(profile) }) // Not t.TempDir, which fails if a dying child process still writes.
	cmd := exec.Command(program, "--headless", "--disable-gpu", "--no-first-run", "--hide-scrollbars",
		"--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--remote-debugging-pipe", "--user-data-dir="+profile)
	if os.Geteuid() == 0 { // Chromium's sandbox refuses root.
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	commands, to, err := os.Pipe()
	b.must(err)
	from, replies, err := os.Pipe()
	b.must(err)
	cmd.ExtraFiles = []*os.File{commands, replies}
	b.must(cmd.Start())
	commands.Close()
	replies.Close()
	t.Cleanup(func() {
		to.Close() // which tells Chromium to quit
		from.Close()
		defer time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
	})
	b.must(from.SetReadDeadline(time.Now().Add(5 * time.Minute)))
	b.to, b.from = to, bufio.NewReader(from)

	target := b.call("Target.createTarget", object{"url": "about:blank"}).TargetID
	b.session = b.call("Target.attachToTarget", object{"targetId": target, "flatten": true}).SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.call(domain+".enable", object{})
	}
	return b
}

// Problems opens the file at an absolute path, in a window so many pixels wide.
// It returns each console message, each request for anything else, and each
// fault of layout that layout.js looks for.
func (b *Browser) Problems(path string, width int) []string {
	b.t.Helper()
	screen := object{"width": width, "height": 844, "deviceScaleFactor": 1, "mobile": false}
	b.call("Emulation.setDeviceMetricsOverride", screen)
	b.page, b.loaded, b.problems = (&url.URL{Scheme: "file", Path: path}).String(), false, nil
	if failure := b.call("Page.navigate", object{"url": b.page}).ErrorText; failure != "" {
		b.t.Fatalf("opening %s: %s", path, failure)
	}
	for !b.loaded {
		b.read()
	}
	layout := b.call("Runtime.evaluate", object{"expression": layoutScript, "returnByValue": true})
	if layout.ExceptionDetails != nil {
		b.t.Fatalf("layout.js: %s", layout.ExceptionDetails)
	}
	return append(b.problems, layout.Result.Value...)
}

// A reply has the fields of every answer that this package reads.
type reply struct {
	TargetID, SessionID, ErrorText string
	Result                         struct{ Value []string }
	ExceptionDetails               json.RawMessage
}

type message struct {
	ID            int
	Method        string
	Params, Error json.RawMessage
	Result        reply
}

func (b *Browser) call(method string, params object) reply {
	b.t.Helper()
	b.id++
	request := object{"id": b.id, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	data, err := json.Marshal(request)
	b.must(err)
	_, err = b.to.Write(append(data, 0))
	b.must(err)
	for {
		if m := b.read(); m.ID == b.id {
			if m.Error != nil {
				b.t.Fatalf("%s: %s", method, m.Error)
			}
			return m.Result
		}
	}
}

// read returns the next message, having noted it if it is an event.
func (b *Browser) read() (m message) {
	b.t.Helper()
	data, err := b.from.ReadBytes(0)
	b.must(err)
	b.must(json.Unmarshal(data[:len(data)-1], &m))
	switch m.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled":
		b.problems = append(b.problems, fmt.Sprintf("console: %s", m.Params))
	case "Network.requestWillBeSent":
		var event struct{ Request struct{ URL string } }
		b.must(json.Unmarshal(m.Params, &event))
		if address := event.Request.URL; address != b.page && address != "data:," {
			b.problems = append(b.problems, "request: "+address)
		}
	}
	return m
}

func (b *Browser) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatalf("chromium: %v", err)
	}
}

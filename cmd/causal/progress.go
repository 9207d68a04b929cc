package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/causal/causal/internal/base/num"
)

// A progress shows how far a run is: as one line that redraws itself on a
// terminal, and elsewhere as a plain line for each stage and now and then within one.
type progress struct {
	c        *console
	w        io.Writer
	terminal bool

	mu          sync.Mutex
	name        string
	done, asked int
	rows, total int // of a streamed table, in this stage
	left        time.Duration
	started     time.Time
	shown       time.Time
	drawn       int // the length of the terminal's line
}

func newProgress(c *console, quiet bool) *progress {
	if quiet {
		c = &console{err: io.Discard}
	}
	w := c.err
	file, isFile := w.(*os.File)
	terminal := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &progress{c: c, w: w, terminal: terminal, started: time.Now()}
}

func (p *progress) stage(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if name == p.name && p.total == 0 {
		return
	}
	p.name, p.rows, p.total = name, 0, 0
	p.show()
}

func (p *progress) fits(done, asked int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done, p.asked = done, asked
	p.refresh()
}

func (p *progress) streamed(rows, total int, left time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	first := p.total == 0
	p.rows, p.total, p.left = rows, total, left.Round(time.Second)
	if first {
		p.show()
	} else {
		p.refresh()
	}
}

func (p *progress) refresh() {
	redraws := p.terminal || p.c.caller != nil
	if since := time.Since(p.shown); since > 10*time.Second || redraws && since > 50*time.Millisecond {
		p.show()
	}
}

func (p *progress) show() {
	p.shown = time.Now()
	if p.c.jsonLog {
		fields := []slog.Attr{
			slog.String("stage", p.name), slog.Int("fits_done", p.done), slog.Int("fits_asked", p.asked),
		}
		if p.total > 0 {
			fields = append(fields, slog.Int("rows_done", p.rows), slog.Int("rows_total", p.total),
				slog.Float64("seconds_left", p.left.Seconds()))
		}
		p.c.event("progress", p.name, fields...)
		return
	}
	fits := ""
	if p.done < p.asked || p.terminal && p.asked > 0 {
		fits = fmt.Sprintf(": %d of %d fits so far", p.done, p.asked)
	}
	done, of := p.done, p.asked
	if p.total > 0 {
		done, of, fits = p.rows, p.total, fmt.Sprintf(": %s of %s", num.Count(p.rows), num.Counted(p.total, "row"))
	}
	if p.total > 0 && p.left > 0 {
		fits += fmt.Sprintf(", about %v left", p.left)
	}
	if !p.terminal {
		fmt.Fprintf(p.w, "%s%s\n", p.name, fits)
		return
	}
	const width = 20
	filled := min(width, width*done/max(of, 1))
	elapsed := time.Since(p.started).Round(time.Second)
	p.draw(fmt.Sprintf("[%-*s] %s%s, %s", width, strings.Repeat("=", filled), p.name, fits, elapsed))
}

// draw covers the terminal's line with spaces, since a Windows console may print an escape code as text.
func (p *progress) draw(line string) {
	fmt.Fprintf(p.w, "\r%*s\r%s", p.drawn, "", line)
	p.drawn = len(line)
}

// end clears the terminal's line.
func (p *progress) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.terminal {
		p.draw("")
	}
}

package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/secret"
	"github.com/causal/causal/pipeline/result"
)

// A logFormat is the value of --log-format.
type logFormat struct{ json bool }

func (logFormat) Type() string { return "FORMAT" }

func (f logFormat) String() string {
	if f.json {
		return "json"
	}
	return "text"
}

func (f *logFormat) Set(name string) error {
	if name != "text" && name != "json" {
		return errors.New("it must be text or json")
	}
	f.json = name == "json"
	return nil
}

// wantsJSONLog looks ahead in the arguments, so that even an error in them comes as an event.
func wantsJSONLog(args []string) bool {
	return strings.Contains(" "+strings.Join(args, " ")+" ", " --log-format json ") ||
		strings.Contains(" "+strings.Join(args, " ")+" ", " --log-format=json ")
}

// startLog sets up c.log. With JSON, every line of standard error becomes an event.
func (c *console) startLog(json bool) {
	c.jsonLog = json
	if !json {
		c.log = slog.New(textHandler{c: c})
		return
	}
	c.log = slog.New(slog.NewJSONHandler(c.err, nil))
	c.err = &eventWriter{log: c.log}
}

// event records something for machines that the text log shows in its own way, or not at all.
func (c *console) event(name, message string, fields ...slog.Attr) {
	if c.jsonLog {
		attributes := append([]slog.Attr{slog.String("event", name)}, fields...)
		c.log.LogAttrs(context.Background(), slog.LevelInfo, message, attributes...)
	}
}

// warn reports a problem that the command goes on despite.
func (c *console) warn(err error) { c.log.Warn(err.Error(), "event", "warning") }

// warnOfChecks reports the checks that warned or failed.
func (c *console) warnOfChecks(checks []result.Check) {
	for _, check := range checks {
		check.Status = cmp.Or(check.CountsAs, check.Status)
		switch {
		case check.Status != result.Warn && check.Status != result.Fail:
		case c.jsonLog:
			c.log.Warn(check.Message, "event", "check", "check", check.Name, "status", check.Status)
		default:
			fmt.Fprintf(c.err, "warning: %s (%s): %s\n", check.Name, check.Status, printable(check.Message))
		}
	}
}

// logError gives one problem of a failed command as an event.
func (c *console) logError(err error, code int) {
	message, hint, _ := strings.Cut(secret.Hide(err.Error()), "\nhint: ")
	fields := []slog.Attr{slog.String("event", "error"), slog.Int("exit_code", code)}
	add := func(key, value string) {
		if value != "" {
			fields = append(fields, slog.String(key, value))
		}
	}
	if problem, ok := errors.AsType[*fault.Error](err); ok {
		add("where", secret.Hide(problem.Where))
		add("key", problem.Key)
	}
	add("hint", hint)
	c.log.LogAttrs(context.Background(), slog.LevelError, message, fields...)
}

// A textHandler writes a record as one plain line.
type textHandler struct {
	c      *console
	fields []slog.Attr
}

func (textHandler) Enabled(context.Context, slog.Level) bool { return true }

func (h textHandler) WithGroup(string) slog.Handler { return h }

func (h textHandler) WithAttrs(fields []slog.Attr) slog.Handler {
	return textHandler{h.c, append(h.fields[:len(h.fields):len(h.fields)], fields...)}
}

func (h textHandler) Handle(_ context.Context, record slog.Record) error {
	line := record.Message
	if record.Level >= slog.LevelWarn {
		line = "warning: " + line
	}
	record = record.Clone()
	record.AddAttrs(h.fields...)
	record.Attrs(func(field slog.Attr) bool {
		if field.Key != "event" {
			line += " " + field.String()
		}
		return true
	})
	_, err := fmt.Fprintln(h.c.err, printableLines(line))
	return err
}

// An eventWriter turns each line of text into an event.
type eventWriter struct {
	log *slog.Logger

	mu      sync.Mutex
	pending []byte
}

func (w *eventWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pending = append(w.pending, p...)
	for {
		line, rest, whole := bytes.Cut(w.pending, []byte("\n"))
		if !whole {
			return len(p), nil
		}
		w.pending = rest
		if text, warns := strings.CutPrefix(strings.TrimSpace(string(line)), "warning: "); warns {
			w.log.Warn(text, "event", "warning")
		} else if text != "" {
			w.log.Info(text, "event", "message")
		}
	}
}

//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide/learn"
	"github.com/causal/causal/internal/decide/learn/agent"
	"github.com/causal/causal/internal/dev/worlds"
	"github.com/causal/causal/pipeline/result"
)

func summarise(files []string) error {
	var runs []run
	for _, name := range files {
		data, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		for line := range bytes.Lines(data) {
			var r run
			if err := json.Unmarshal(line, &r); err != nil {
				return err
			}
			runs = append(runs, r)
		}
	}
	judged := only(runs, func(r run) bool { return r.Valuations != nil })
	byWorld(judged)
	byMethod(runs)
	byEstimator(judged)
	return nil
}

func only(runs []run, keep func(run) bool) []run {
	return slices.DeleteFunc(slices.Clone(runs), func(r run) bool { return !keep(r) })
}

// closed returns the share of the way from the logging policy's value to the best.
func (r run) closed(value float64) float64 { return (value - r.Logging) / (r.Best - r.Logging) }

func covers(i result.Interval, truth float64) bool {
	return float64(i.CILow) <= truth && truth <= float64(i.CIHigh)
}

func percent(runs []run, f func(run) float64) string {
	if len(runs) == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f%%", 100*num.MeanOf(len(runs), nil, func(k int) float64 { return f(runs[k]) }))
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func header(cells ...string) {
	fmt.Println()
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

func byWorld(runs []run) {
	header("world", "runs", "gap closed, poor log", "middling log", "changes recommended", "of those, harmful",
		"intervals that cover", "CPU seconds")
	line := func(name string, runs []run) {
		closed := func(log string) string {
			return percent(only(runs, func(r run) bool { return r.Log == log }),
				func(r run) float64 { return r.closed(r.Value) })
		}
		changes := only(runs, func(r run) bool { return r.Verdict == agent.Change })
		harmful := only(changes, func(r run) bool { return r.Value < r.Logging })
		covered := only(runs, func(r run) bool { return covers(r.Valuations[0].Value, r.Value) })
		seconds := num.MeanOf(len(runs), nil, func(k int) float64 { return runs[k].Seconds })
		row(name, num.Count(len(runs)), closed("poor"), closed("middling"), num.Count(len(changes)),
			num.Count(len(harmful)), num.Count(len(covered)), fmt.Sprintf("%.0f", seconds))
	}
	for _, w := range worlds.All() {
		line(w.Name, only(runs, func(r run) bool { return r.World == w.Name }))
	}
	line("all", runs)
}

// byMethod gives the gap closed from poor and middling logs. An expert leaves
// almost no gap, so there it gives the loss, as a share of the gap from a poor log.
func byMethod(runs []run) {
	columns, gaps := []string{"method"}, map[string]float64{}
	for _, w := range worlds.All() {
		columns = append(columns, w.Name)
	}
	for _, r := range only(runs, func(r run) bool { return r.Log == "poor" }) {
		gaps[r.World] = r.Best - r.Logging
	}
	header(append(columns, "all", "short of the best, expert logs", "times chosen")...)
	for _, method := range learn.Methods()[1:] { // The first is auto.
		tried := only(runs, func(r run) bool {
			_, found := r.Methods[method]
			return found
		})
		closed, cells := func(r run) float64 { return r.closed(r.Methods[method]) }, []string{"`" + method + "`"}
		weak := only(tried, func(r run) bool { return r.Log != "expert" })
		for _, w := range worlds.All() {
			cells = append(cells, percent(only(weak, func(r run) bool { return r.World == w.Name }), closed))
		}
		short := percent(only(tried, func(r run) bool { return r.Log == "expert" }),
			func(r run) float64 { return (r.Best - r.Methods[method]) / gaps[r.World] })
		chosen := only(tried, func(r run) bool { return r.Chosen == method && len(r.Methods) > 1 })
		row(append(cells, percent(weak, closed), short, num.Count(len(chosen)))...)
	}
}

func byEstimator(runs []run) {
	header("estimator", "runs", "covers the value", "the logging value", "the gain")
	for k, name := range []string{"visitation", "fqe", "dr"} {
		valued := only(runs, func(r run) bool { return len(r.Valuations) > max(1, k) })
		share := func(holds func(r run, v learn.Valuation) bool) string {
			return percent(valued, func(r run) float64 { return num.Indicator(holds(r, r.Valuations[k])) })
		}
		row("`"+name+"`", num.Count(len(valued)),
			share(func(r run, v learn.Valuation) bool { return covers(v.Value, r.Value) }),
			share(func(r run, v learn.Valuation) bool { return covers(v.Logging, r.Logging) }),
			share(func(r run, v learn.Valuation) bool { return covers(v.Gain, r.Value-r.Logging) }))
	}
}

// Package logtest builds logs and checks results, for the tests of the decision methods.
package logtest

import (
	"errors"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A Builder gathers rows of numbers.
type Builder struct {
	names  []string
	values [][]float64
}

// New starts a log whose columns are named in header, with commas between them.
func New(header string) *Builder {
	names := strings.Split(header, ",")
	return &Builder{names, make([][]float64, len(names))}
}

// Add appends a row.
func (b *Builder) Add(row ...float64) {
	for j, v := range row {
		b.values[j] = append(b.values[j], v)
	}
}

// Log returns the rows so far.
func (b *Builder) Log(t testing.TB) decide.Log {
	return logOf(t, num.Map(len(b.names), func(j int) *table.Column { return table.Numbers(b.names[j], b.values[j]) }))
}

// Parse returns the log written in text: a header and rows, with spaces between them and commas within.
func Parse(t testing.TB, text string) decide.Log {
	lines := strings.Fields(text)
	names := strings.Split(lines[0], ",")
	return logOf(t, num.Map(len(names), func(j int) *table.Column {
		cells := num.Map(len(lines)-1, func(i int) string { return strings.Split(lines[i+1], ",")[j] })
		values := num.Filled(len(cells), math.NaN())
		for i, cell := range cells {
			if v, err := strconv.ParseFloat(cell, 64); err == nil {
				values[i] = v
			} else if cell != "" {
				return table.Texts(names[j], cells)
			}
		}
		return table.Numbers(names[j], values)
	}))
}

func logOf(t testing.TB, columns []*table.Column) decide.Log {
	t.Helper()
	data, err := table.New(columns...)
	if err != nil {
		t.Fatal(err)
	}
	return decide.Log{Table: data, Name: "log.csv"}
}

// Refused fails the test unless err is the user's to fix, and says want.
func Refused(t testing.TB, err error, want string) {
	t.Helper()
	if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
		t.Errorf("error = %v, want a refusal that says %s", err, want)
	}
}

// Runs returns how many times to repeat a simulation: quick, or five times that where CAUSAL_LONG is set.
func Runs(quick num.Seed) num.Seed {
	if os.Getenv("CAUSAL_LONG") != "" {
		return 5 * quick
	}
	return quick
}

// A Tally gathers the intervals of repeated simulations.
type Tally struct{ errors, covered []float64 }

// Add compares one interval with the truth.
func (y *Tally) Add(i result.Interval, truth float64) {
	y.errors = append(y.errors, float64(i.Estimate)-truth)
	y.covered = append(y.covered, num.Indicator(near.Between(truth, i.CILow, i.CIHigh)))
}

// Honest fails the test if the mean error is over three of its standard errors
// from zero, or if the 95% intervals cover over three of theirs too seldom.
func (y *Tally) Honest(t testing.TB, what string) {
	t.Helper()
	n := float64(len(y.errors))
	bias, noise, coverage := num.Mean(y.errors, nil), math.Sqrt(num.Variance(y.errors, nil)/n), num.Mean(y.covered, nil)
	t.Logf("%s: %v runs, coverage %.3f, bias %.4f ± %.4f", what, n, coverage, bias, noise)
	if !near.Equal(bias, 0, 3*noise) || !near.AtLeast(coverage, 0.95-3*math.Sqrt(0.95*0.05/n)) {
		t.Errorf("%s is biased, or its intervals are too narrow", what)
	}
}

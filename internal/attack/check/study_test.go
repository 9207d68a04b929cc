package check_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

type columns map[string][]float64

// confounded draws a strong effect of a on y, where x drives both, and z only y.
// The columns g, q0 and q1 are the true predictions.
func confounded() columns {
	random, c := rand.New(rand.NewPCG(4, 4)), columns{}
	for range 1000 {
		x, z := random.NormFloat64(), random.NormFloat64()
		g := num.Sigmoid(0.8 * x)
		a := math.Floor(random.Float64() + g)
		for name, v := range map[string]float64{
			"x": x, "z": z, "a": a, "g": g, "q0": x + z, "q1": x + z + 3, "y": x + z + 3*a + random.NormFloat64(),
			"before": x + random.NormFloat64(),
			"vague":  50 * random.NormFloat64(),
			"coin":   math.Round(random.Float64()),
		} {
			c[name] = append(c[name], v)
		}
	}
	return c
}

// run studies the effect of a on y, given x and z by linear models, but for what the assignments set.
func (c columns) run(t *testing.T, options pipeline.Options, assignments ...string) *pipeline.Output {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var all []*table.Column
	for name, values := range c {
		all = append(all, table.Numbers(name, values))
	}
	const text = "data: given\ntreatment: a\noutcome: y\ncovariates: [x, z]\nlearners: linear\n"
	file, err := studyfile.Parse("study", []byte(text))
	must(err)
	for _, assignment := range assignments {
		must(file.Set(assignment))
	}
	options.Table, err = table.New(all...)
	must(err)
	out, err := pipeline.Run(t.Context(), file.Spec, options)
	must(err)
	return out
}

func (c columns) study(t *testing.T, assignments ...string) *result.Result {
	t.Helper()
	return c.run(t, pipeline.Options{}, assignments...).Result
}

// expect requires a check's status, and phrases in its message, its advice or its section.
func expect(t *testing.T, r *result.Result, name string, status result.Status, phrases ...string) result.Check {
	t.Helper()
	c := r.Checks[slices.IndexFunc(r.Checks, func(c result.Check) bool { return c.Name == name })]
	if c.Status != status || (c.Advice != "") != (status == result.Warn || status == result.Fail || c.CountsAs != "") {
		t.Errorf("want %s, with advice only for a problem, and got %+v", status, c)
	}
	words := c.Message + " " + c.Advice
	for _, s := range r.Sections {
		for _, b := range s.Blocks {
			if s.ID == c.Section {
				words += fmt.Sprintln(b.Text, b.Table)
			}
		}
	}
	for _, phrase := range phrases {
		if !strings.Contains(words, phrase) {
			t.Errorf("%s does not say %q:\n%s", name, phrase, words)
		}
	}
	return c
}

func expectValue(t *testing.T, c result.Check, want float64) {
	t.Helper()
	near.Check(t, "the value of "+c.Name, c.Value, want, 1e-9)
}

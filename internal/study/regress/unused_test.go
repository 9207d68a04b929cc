package regress_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

func TestUnusedKeysAreNotedAndTheFilledStudyAddsNoNote(t *testing.T) {
	data, _ := table.New(
		table.Numbers("a", num.Map(80, func(i int) float64 { return float64(i % 2) })),
		table.Numbers("y", num.Map(80, func(i int) float64 { return math.Sin(float64(i)) })))
	analyse := func(text string) *result.Result {
		file, err := studyfile.Parse("study", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		out, err := pipeline.Run(t.Context(), file.Spec, pipeline.Options{Table: data})
		if err != nil {
			t.Fatal(err)
		}
		return out.Result
	}
	for key, want := range map[string]int{"": 0, "crossfit: {repeats: 2}": 1, "propensity: {clip: 0.2}": 1} {
		r := analyse("treatment: a\noutcome: y\ncovariates: []\nestimators: [regression]\n" + key)
		if got := strings.Count(strings.Join(r.Notes, " "), "no part in it"); got != want {
			t.Errorf("%q: the notes are %q", key, r.Notes)
		}
		again := analyse(r.Study)
		if !slices.Equal(again.Notes, r.Notes) || again.Estimates[0].Estimate != r.Estimates[0].Estimate {
			t.Errorf("%q: the filled study differs, with the notes %q", key, again.Notes)
		}
	}
}

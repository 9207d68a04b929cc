package studygraph

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/pipeline/spec"
)

// The keys of a study of each design, beside its treatment a and its outcome y.
const (
	adjustment = "design: adjustment"
	experiment = "design: experiment"
	iv         = "design: iv, instrument: z"
	frontdoor  = "design: frontdoor, mediator: m"
	did        = "design: did, time: period, unit: id"
)

// columns are those of the data. It has none for u.
var columns = strings.Fields("a y y2 x w z m c income period id")

// A subject is what this package makes of one study.
type subject struct {
	bound      *Bound
	covariates []string
	reads      []string
	err        error
}

// subjectOf holds a study to a graph with those edges.
func subjectOf(t *testing.T, keys, edges string) (s subject) {
	t.Helper()
	if !strings.Contains(keys, "outcome:") {
		keys += ", outcome: y"
	}
	file, err := studyfile.Parse("study.yaml", []byte("{treatment: a, "+keys+", graph: 'dag { "+edges+" }'}"))
	if err != nil {
		t.Fatal(err)
	}
	if s.bound, s.err = Bind(file.Spec, columns); s.err != nil {
		return s
	}
	resolved, reads, err := Resolve(file.Spec, columns)
	return subject{s.bound, resolved.Covariates, reads, err}
}

func sorted(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), " ") }

func TestTheGraphChoosesCovariatesForTheDesign(t *testing.T) {
	for name, c := range map[string]struct{ keys, edges, want string }{
		"a confounder":            {adjustment, "x -> a -> y; x -> y", "x"},
		"a cause of y, not of a":  {adjustment, "z -> a -> y; w -> y", "w"},
		"no mediator or collider": {adjustment, "a -> m -> y; a -> c; y -> c; x -> a; x -> y", "x"},
		"no M-bias":               {adjustment, "a -> y; a <-> c; c <-> y", ""},
		"around a hidden cause":   {adjustment, "u -> x -> a -> y; u -> y", "x"},
		"the nearest cause of y":  {adjustment, "x -> a -> y; x -> w -> y", "w"},
		"not an excluded one":     {adjustment + ", exclude: ['w*']", "x -> a -> y; x -> w -> y", "x"},
		"for both outcomes": {
			adjustment + ", outcome: [y, y2]", "x -> a -> y; x -> y; w -> a -> y2; w -> y2", "w x",
		},
		"for both parts of a ratio": {
			adjustment + ", outcome: {name: r, numerator: y, denominator: y2}",
			"a -> y; a -> y2; x -> y; w -> y2",
			"w x",
		},
		"the study's own":          {adjustment + ", covariates: [m]", "a -> m -> y; x -> a; x -> y", "m"},
		"the study's own none":     {adjustment + ", covariates: []", "x -> a -> y; x -> y", ""},
		"in an experiment":         {experiment, "a -> m -> y; w -> y", "w"},
		"what an instrument needs": {iv, "z -> a -> y; a <-> y; x -> z; x -> y", "x"},
		"what a mediator needs":    {frontdoor, "a -> m -> y; a <-> y; x -> m; x -> y", "x"},
		"not a panel's own keys":   {did, "a -> y; a <-> y; x -> y; period -> y; id -> y", "x"},
	} {
		if s := subjectOf(t, c.keys, c.edges); s.err != nil || sorted(s.covariates) != c.want {
			t.Errorf("%s: chose %v (%v), want [%s]", name, s.covariates, s.err, c.want)
		}
	}
}

func TestEachDesignIsReviewedByItsOwnClaim(t *testing.T) {
	const confounded = "z -> a -> m -> y; a <-> y"
	for _, c := range []struct{ keys, edges, covariates, claim, biases string }{
		{adjustment, confounded, "", "backdoor", "backdoor"},
		{adjustment, "x -> a -> y; x -> y", "x", "backdoor", ""},
		{adjustment, "a -> m -> y", "m", "backdoor", "mediator"},
		{adjustment, "a -> y; a <-> c; c <-> y", "c", "backdoor", "collider"},
		{experiment, "a -> m -> y", "m", "backdoor", "mediator"},
		{iv, confounded, "", "z can serve as an instrument", ""},
		{iv, confounded + "; z -> y", "", "instrument", "exclusion"},
		{iv, "z; a -> y", "", "instrument", "relevance"},
		{frontdoor, confounded, "", "m meets the frontdoor criterion", ""},
		{frontdoor, confounded + "; a -> y", "", "frontdoor", "bypass"},
		{did, confounded, "", "parallel trends", ""},
		{did, confounded, "m", "parallel trends", "mediator"},
	} {
		b := subjectOf(t, c.keys, c.edges).bound
		findings, err := b.Review(strings.Fields(c.covariates))
		var biases []string
		for _, f := range findings {
			if f.Biased {
				biases = append(biases, f.Kind)
			}
		}
		if err != nil || sorted(biases) != c.biases || !strings.Contains(b.Claim.Words, c.claim) {
			t.Errorf("%+v: claims that %s, and finds %v (%v)", c, b.Claim.Words, findings, err)
		}
	}
}

func TestANodeThatTheDataLacksIsUnmeasured(t *testing.T) {
	s := subjectOf(t, adjustment, "u -> x -> a -> y; u -> y")
	if sorted(s.bound.Unmeasured) != "u" || sorted(s.reads) != "a x y" {
		t.Errorf("%v are unmeasured and %v are read, want u and the rest", s.bound.Unmeasured, s.reads)
	}
}

func TestARefusalSaysWhatTheGraphWouldAllow(t *testing.T) {
	for _, c := range []struct{ keys, edges, want string }{
		{adjustment, "u -> a -> y; u -> y", "no column for"},
		{adjustment, "z -> a -> y; a <-> y", "`design: iv` with `instrument: z`"},
		{adjustment, "a -> m -> y; a <-> y", "`design: frontdoor` with `mediator: m`"},
		{adjustment, "incme -> a -> y; incme -> y", `is the node "incme" the column "income"?`},
		{adjustment + ", exclude: [x]", "x -> a -> y; x -> y", "no choice of covariates"},
		{adjustment, "a -> w", `"y"`},
		{iv, "z -> a -> y; z -> y", "no choice of covariates"},
		{iv, "a -> y", `"z"`},
		{frontdoor, "a -> m -> y; m <-> y", "no choice of covariates"},
	} {
		err := subjectOf(t, c.keys, c.edges).err
		problem, ok := errors.AsType[*fault.Error](err)
		if !ok || problem.Key != "graph" || !strings.Contains(problem.What+problem.Hint, c.want) {
			t.Errorf("%+v: error = %v", c, err)
		}
	}
}

func TestInliningPutsAFilesTextInTheStudy(t *testing.T) {
	const text = "dag { a -> y }"
	path := filepath.Join(t.TempDir(), "graph.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for given, want := range map[string]string{"": "", text: text, path: text} {
		if s, _, err := Inline(spec.Spec{Graph: given}); err != nil || s.Graph != want {
			t.Errorf("%q becomes %q (%v), want %q", given, s.Graph, err, want)
		}
	}
	for given, want := range map[string]string{
		path + ".absent": "no such graph file",
		"dag {\na -> }":  "line 2, column",
	} {
		_, _, err := Inline(spec.Spec{Graph: given})
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error = %v, want one that says %q", given, err, want)
		}
	}
}

package main

import (
	"testing"

	"github.com/causal/causal/internal/dev/near"
)

// These are a slice of what the command measures, with bounds that allow for its size.

func TestSoundStudiesRarelyDrawAnObjection(t *testing.T) {
	var all tally
	for _, w := range worlds {
		if w.flaw != "" || w.curved || w.covariates > 0 {
			continue
		}
		got, err := w.simulate(t.Context(), "linear", 10, 1)
		if err != nil {
			t.Fatal(err)
		}
		t.Log(w.describe(got))
		all.runs, all.failed, all.warned = all.runs+got.runs, all.failed+got.failed, all.warned+got.warned
	}
	if !near.AtMost(all.share(all.failed), 2*mostFailures) || !near.AtMost(all.share(all.warned), 1.5*mostWarnings) {
		t.Errorf("of %d sound studies, %d failed and %d warned", all.runs, all.failed, all.warned)
	}
}

func TestEachCheckCatchesItsFlaw(t *testing.T) {
	for _, w := range worlds {
		if w.flaw == "" {
			continue
		}
		got, err := w.simulate(t.Context(), "linear", 10, 1)
		if err != nil {
			t.Error(err)
		} else if !near.AtLeast(got.share(got.flagged[w.flaw]), leastCaught) {
			t.Error(w.describe(got))
		}
	}
}

package main

import (
	"io"
	"testing"

	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
)

// These are a slice of what the command measures, with bounds that allow for its size.

func TestSoundStudiesRarelyDrawAnObjection(t *testing.T) {
	slow.Test(t)
	var all tally
	for _, w := range worlds {
		if w.flaw != "" || w.curved || w.slow {
			continue
		}
		got, err := w.simulate(t.Context(), plan{"linear", 5, 1, io.Discard})
		if err != nil {
			t.Fatal(err)
		}
		t.Log(w.row(got))
		all.add(got)
	}
	if !near.AtMost(all.share(all.failed), 0.06) || !near.AtMost(all.share(all.warned), 0.25) {
		t.Errorf("of %d sound studies, %d failed and %d warned", all.runs, all.failed, all.warned)
	}
	near.Check(t, "the share of intervals that cover", all.share(all.covered), 0.95, 0.1)
}

func TestEachCheckCatchesItsFlaw(t *testing.T) {
	slow.Test(t)
	for _, w := range worlds {
		if w.flaw == "" {
			continue
		}
		got, err := w.simulate(t.Context(), plan{"linear", 3, 1, io.Discard})
		if err != nil {
			t.Error(err)
		} else if !near.AtLeast(got.share(got.flagged[w.flaw]), leastCaught) {
			t.Error(w.row(got))
		}
	}
}

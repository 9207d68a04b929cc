package diagram

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
)

// coins is a diagram whose decision knows n tosses, and which has that many utilities of them all.
func coins(n, utilities int) string {
	text, names := "chance:\n", ""
	for i := range n {
		text += fmt.Sprintf("  c%d: {states: [a, b], table: [0.5, 0.5]}\n", i)
		names += fmt.Sprintf("c%d, ", i)
	}
	text += "decisions: {d: {options: [n, y], knows: [" + strings.TrimSuffix(names, ", ") + "]}}\nutilities:\n"
	for i := range utilities {
		text += fmt.Sprintf("  u%d: {given: [%sd], table: 1}\n", i, names)
	}
	return text
}

func TestADiagramThatWouldBlowUpIsRefused(t *testing.T) {
	if rules := len(solve(t, coins(10, 1)).Policy); rules != 1024 {
		t.Errorf("ten coins give %d rules", rules)
	}
	for cause, text := range map[string]string{
		"situations": coins(17, 1), "written out": coins(21, 5), "combinations": coins(22, 1), "nodes": coins(1, 200),
	} {
		_, err := Run(t.Context(), "d.yaml", text)
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want a refusal that speaks of %s", err, cause)
		}
	}
}

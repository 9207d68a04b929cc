package studyfile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/input/studyfile"
)

func TestTextThatYAMLWouldDropIsRefused(t *testing.T) {
	for _, line := range []string{
		"where: ! is_bot", "where: !is_bot", "where: !(a > 1)", "where: !!is_bot", "where: !a && b",
		"derive: {kept: ! gone}", "derive:\n  kept: ! gone", "covariates: [a, !b]",
		"treated: &more", "where: && a", "treated: Store #12", "treated: #1", "na_values: #N/A",
		`where: tag == "a #b"`, "na_values:\n  - x\n  - #DIV/0!", `where: "a" == b`, `where: 'a' in [b]`,
	} {
		for _, after := range []string{"", "\n", "\noutcome: y\n"} {
			f, err := studyfile.Parse("s.yaml", []byte("data: d.csv\n"+line+after))
			if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), "quotes") {
				t.Errorf("%q gives %v, and %+v; want the advice to quote it", line+after, err, f)
			}
		}
	}
}

func TestSignsWithinAValueAreText(t *testing.T) {
	for written, want := range map[string]string{
		"a && !b": "a && !b", "a & b": "a & b", "a * b > 1": "a * b > 1", "a != b # why": "a != b",
		"a #TODO!": "a", "2024-03-01 #2024-04-01": "2024-03-01",
		"a #the reason": "a", "a#1": "a#1", `"!a" #1`: "!a", "!!str a": "a", "&unused a": "a", "-a > 1": "-a > 1",
		"a\n  && !b": "a && !b", "a &&\n  !b": "a && !b", "a\n  * b > 1": "a * b > 1", ">-\n  !a #1": "!a #1",
		"a || b": "a || b", "a % 2 == 0": "a % 2 == 0", "a in [1, 2]": "a in [1, 2]", "a > 1 && ! b": "a > 1 && ! b",
		"a -\n  b > 1": "a - b > 1", "a\n  - b > 1": "a - b > 1", "!!str null": "null", "\n  a && !b": "a && !b",
	} {
		f, err := studyfile.Parse("s.yaml", []byte("where: "+written+"\noutcome: y\n"))
		if err != nil {
			t.Errorf("%q: %v", written, err)
		} else if f.Spec.Where != want {
			t.Errorf("%q is read as %q, want %q", written, f.Spec.Where, want)
		}
	}
}

func TestAFlagsTextIsTakenAsTyped(t *testing.T) {
	for _, text := range []string{
		"!is_bot", "! is_bot", "tag == 'a #1'", "&a b", "#1", "a ? b : c", `"a" == b`, `'a' == 'b'`, "- a > 1", "*",
	} {
		var f studyfile.File
		err := errors.Join(f.Set("where="+text), f.Set("derive.d="+text))
		if err != nil || f.Spec.Where != text || f.Spec.Derive[0].Expression != text {
			t.Errorf("%q is read as %q and %v, with %v", text, f.Spec.Where, f.Spec.Derive, err)
		}
	}
	var f studyfile.File
	if err := errors.Join(f.Set(`where="!a"`), f.Set("crossfit=folds: 3")); err != nil ||
		f.Spec.Where != "!a" || f.Spec.Crossfit.Folds != 3 {
		t.Errorf("YAML in a flag gives %+v, %v", f.Spec, err)
	}
}

func TestOfSeveralMergedMapsTheFirstWins(t *testing.T) {
	const text = "learners:\n  treatment: &a {kind: boost, rounds: 7}\n" +
		"  outcome: {<<: [*a, {rounds: 9, leaves: 4, bins: 8}], bins: 16}\n"
	f, err := studyfile.Parse("s.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	if l := f.Spec.Learners.Outcome; l.Kind != "boost" || l.Rounds != 7 || l.Leaves != 4 || l.Bins != 16 {
		t.Errorf("got %+v", l)
	}
}

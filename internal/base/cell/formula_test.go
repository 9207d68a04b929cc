package cell

import "testing"

func TestOnlyTheStartOfAFormulaIsEscaped(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "@SUM(A1)": "'@SUM(A1)", "\t-x": "'\t-x", "＋1": "'＋1", "a=b": "a=b", "": "",
	} {
		if got := EscapeFormula(text); got != want {
			t.Errorf("%q becomes %q, want %q", text, got, want)
		}
	}
}

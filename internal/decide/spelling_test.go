package decide

import (
	"strings"
	"testing"
)

func TestSpellAs(t *testing.T) {
	for _, c := range []struct{ known, names, want string }{
		{"0,1", "yes,N,end", "1,0,end"},
		{"no,yes,maybe", "0,1", "no,yes"},
		{"0,1,2", "no,F,2.0", "no,F,2"},
		{"N,S", "F", "F"},
		{"no,wait", "No,wait", "no,wait"},
		{"basic,premium", "basic,PREMIUM,gold", "basic,premium,gold"},
		{"A,B", "a,b", "A,B"},
		{"AA,BB", "Aa,BB", "Aa,BB"},
		{"Low,low", "LOW", "LOW"},
		{"1.1,x", "1.1,1.10", "1.1,1.10"},
	} {
		if got := strings.Join(spellAs(strings.Split(c.known, ","), strings.Split(c.names, ",")), ","); got != c.want {
			t.Errorf("%s beside %s is spelled %s, want %s", c.names, c.known, got, c.want)
		}
	}
}

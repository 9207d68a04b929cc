package check

import "testing"

func TestAnEffectIsNotSetAgainstOneThatReadsTheSame(t *testing.T) {
	u := unit{factor: 1}
	alike, apart := u.andNot(1.001, 0.9999), u.andNot(1.2, 1)
	if alike != ", much as it is now" || apart != ", and not 1" {
		t.Errorf("got %q and %q", alike, apart)
	}
}

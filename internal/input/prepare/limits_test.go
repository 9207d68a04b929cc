package prepare

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

func TestAnExpressionOfTheGreatestLengthWorks(t *testing.T) {
	sum := "after" + strings.Repeat("+1", 9997)
	p, err := apply(t, spec.Spec{Derive: derive("sum", sum)})
	if err != nil || p.Table.Column("sum").Values()[0] != 10_997 {
		t.Errorf("an expression of %d characters gives %v", len(sum), err)
	}
	if _, err = apply(t, spec.Spec{Derive: derive("sum", sum+"+1")}); !errors.Is(err, fault.ErrInput) {
		t.Errorf("a longer one gives %v", err)
	}
}

func TestDerivedTextCannotDoubleWithoutEnd(t *testing.T) {
	var s spec.Spec
	for k := range 30 {
		s.Derive = append(s.Derive, derive(fmt.Sprint("t", k+1), fmt.Sprintf("t%d + t%[1]d", k))...)
	}
	// One letter passes 1 MiB at the 21st doubling. On 1,000 rows, the 15th passes 16 MiB in all.
	for rows, column := range map[int]string{1: "derive.t21", 1000: "derive.t15"} {
		data, err := table.New(table.Texts("t0", strings.Split(strings.Repeat("a", rows), "")))
		if err == nil {
			_, err = Apply(t.Context(), data, s)
		}
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), column) {
			t.Errorf("%d rows give %v, want a refusal of %s", rows, err, column)
		}
	}
}

func TestTheDerivedColumnsHaveALimit(t *testing.T) {
	var s spec.Spec
	for k := range 2001 {
		s.Derive = append(s.Derive, derive(fmt.Sprint("d", k), "after")...)
	}
	if _, err := apply(t, s); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), "2,000") {
		t.Errorf("got %v, want a refusal that states the limit", err)
	}
}

package agent

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/neural"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide/internal/logtest"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
)

func TestExpIsTheExponential(t *testing.T) {
	for x := -39.0; x < 79; x += 0.37 {
		if got := float64(Exp(float32(x))); !near.Equal(got/math.Exp(x), 1, 2e-5) {
			t.Fatalf("Exp(%v) = %v", x, got)
		}
	}
}

func TestAContinuousActionComesBackFromItsPlace(t *testing.T) {
	r := num.Seed(1).Rand()
	values := num.Map(500, func(int) float64 { return 1e6 * math.Exp(2*r.NormFloat64()) })
	a, places := NewActions(table.Numbers("price", values))
	for i, place := range places {
		if !near.Equal(a.Value(place)/values[i], 1, 1e-4) {
			t.Fatalf("%v came back as %v", values[i], a.Value(place))
		}
	}
	if below, _ := slices.BinarySearch(a.Values, num.Median(values)); below < 7 {
		t.Errorf("a long tail left the lower half of the actions only %d points of the grid", below)
	}
}

// handMade has a log that takes "a" and "b" evenly and "c" hardly ever, and scores them 0, x's standard score, and 9.
func handMade(t *testing.T) *Policy {
	state, err := NewEncoder([]*table.Column{table.Numbers("x", []float64{10, 20})})
	if err != nil {
		t.Fatal(err)
	}
	logged := Network{neural.Shape{Inputs: 2, Units: 16, Outputs: 3}.Zero()}
	logged.Biases()[2] = -8
	return &Policy{
		Format: Format, Verdict: Change, Rule: Rule{Linear: [][]float32{{0, 0}, {1, 0}, {0, 9}}},
		Frame: Frame{State: state, Actions: Actions{Names: []string{"a", "b", "c"}}, Logged: logged, MinShare: 0.01},
	}
}

func TestAStoredPolicyTakesTheBestActionThatTheLogTried(t *testing.T) {
	stored, err := json.Marshal(handMade(t))
	if err != nil {
		t.Fatal(err)
	}
	p, err := Open(stored, File)
	if err != nil {
		t.Fatal(err)
	}
	states := p.See(p.State.Raw([]*table.Column{table.Numbers("x", []float64{14, 16, 1e99, -1e99})}))
	if got := p.Act(p.Rule, states); !slices.Equal(got, []float32{0, 1, 1, 0}) {
		t.Errorf("actions = %v", got)
	}
}

func TestADamagedOrNewerPolicyIsRefused(t *testing.T) {
	stored, _ := json.Marshal(handMade(t))
	for _, c := range [][3]string{
		{`"format":1`, `"format":2`, "a newer causal"},
		{`"format":1`, `"format":0`, "damaged"},
		{`"units":16`, `"units":32`, "do not fit its size"},
		{`"b","c"`, `"b"`, "do not fit together"},
		{`[0,9]`, `[9]`, "do not fit together"},
		{`"knots"`, `"nots"`, "do not fit together"},
		{`"linear"`, `"direct":true,"linear"`, "do not fit together"},
		{`"logged"`, `"lost"`, "do not fit together"},
		{`}}`, ``, "damaged"},
	} {
		_, err := Open(bytes.Replace(stored, []byte(c[0]), []byte(c[1]), 1), File)
		logtest.Refused(t, err, c[2])
	}
}

// The file stands for what users have stored, and the actions are what it first gave. Never change either.
func TestAPolicyInFormat1ActsAsItDid(t *testing.T) {
	stored, err := os.ReadFile("testdata/format1.json")
	if err != nil {
		t.Fatal(err)
	}
	p, err := Open(stored, File)
	if err != nil {
		t.Fatal(err)
	}
	states := p.See(p.State.Raw([]*table.Column{
		table.Numbers("room_temp", []float64{16, 19.5, 22, 20.5}),
		table.Numbers("outside", []float64{0, math.NaN(), 10, 5}),
		table.Texts("kind", []string{"Flat", "Old house", "Flat", "Old house"}),
	}))
	want := []float64{9, 6.7244, 0, 3.9536}
	for i, place := range p.Act(p.Rule, states) {
		if got := p.Actions.Value(place); !near.Equal(got, want[i], 0.001) {
			t.Errorf("row %d gets %v, want %v", i+1, got, want[i])
		}
	}
}

package nuisance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/caller"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/store"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// echoProgram stands in for Python. Its one estimator predicts each row's first feature, and records what it is asked.
func echoProgram(t *testing.T, estimator caller.Estimator) (context.Context, *[]caller.Fit) {
	t.Helper()
	in, answers := io.Pipe()
	t.Cleanup(func() { answers.Close() })
	call := caller.Call{Dir: t.TempDir(), Learners: map[string]caller.Learner{"Echo()": {Regressor: &estimator}}}
	go func() { _ = json.NewEncoder(answers).Encode(call) }()
	var asked []caller.Fit
	program, err := caller.Connect(in, func(f caller.Fit) {
		asked = append(asked, f)
		matrix, err := os.ReadFile(f.File)
		if err = errors.Join(err, os.WriteFile(f.File, matrix[8*f.Train:][:8*f.Query], 0o600)); err != nil {
			t.Error(err)
		}
		fmt.Fprintln(answers, "[]")
	}, func() {})
	if err != nil {
		t.Fatal(err)
	}
	return caller.With(t.Context(), program), &asked
}

func echoModel() (Folds, Model) {
	x := table.Numbers("x", []float64{0.1, 0.2, 0.3, 0.4, 0.5, 1.5})
	return Folds{Of: []int32{0, 1, 0, 1, 0, 1}, Count: 2}, Model{
		Label: "model", Y: table.Numbers("y", []float64{1, 2, 3, 4, 5, 6}),
		X:       []*table.Column{x, table.Texts("g", []string{"a", "a", "a", "a", "b", "b"})},
		Learner: spec.Learner{Kind: "python", Model: "Echo()"},
	}
}

func TestAProgramsFitsComeBackInOrderAndAreNeverCached(t *testing.T) {
	ctx, asked := echoProgram(t, caller.Estimator{})
	folds, m := echoModel()
	cache := store.NewDir(t.TempDir(), 1<<20)
	for range 2 {
		p, err := NewEngine(Options{Cache: cache}).Fit(ctx, folds, m)
		if err != nil {
			t.Fatal(err)
		}
		near.CheckAll(t, "predictions", p[0].Values[0], m.X[0].Values(), 0)
	}
	if want := []caller.Feature{{Name: "x"}, {Name: "g=b"}}; len(*asked) != 4 ||
		!reflect.DeepEqual((*asked)[0].Features, want) {
		t.Errorf("the program was asked for %+v", *asked)
	}
}

func TestARegressorsChancesAreClampedWithANote(t *testing.T) {
	ctx, _ := echoProgram(t, caller.Estimator{})
	folds, m := echoModel()
	m.Y = table.Numbers("y", []float64{0, 0, 1, 1, 1, 1})
	p, err := NewEngine(Options{}).Fit(ctx, folds, m)
	if err != nil || p[0].Values[0][5] != 1 || !strings.Contains(strings.Join(p[0].Notes, ""), "outside 0 to 1") {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestAProgramsLearnerIsRefusedWithoutTheProgramOrWithWeightsThatItCannotTake(t *testing.T) {
	ctx, asked := echoProgram(t, caller.Estimator{})
	folds, m := echoModel()
	m.W = m.Y
	for want, ctx := range map[string]context.Context{"never runs code": t.Context(), "takes no sample_weight": ctx} {
		_, err := NewEngine(Options{DryRun: true}).Fit(ctx, folds, m)
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) || len(*asked) > 0 {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

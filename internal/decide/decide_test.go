package decide_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/internal/logtest"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

func TestEpisodesAreOrderedByStep(t *testing.T) {
	got, err := logtest.Parse(t, "e,s b,1 a,2 b,0 a,0 a,1").Episodes("e", "s")
	if want := [][]int32{{3, 4, 1}, {2, 0}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("episodes = %v, %v, want %v", got, err, want)
	}
}

func TestBrokenEpisodesNameTheirRow(t *testing.T) {
	for rows, want := range map[string]string{
		"a,1,x,y,0 a,3,y,x,1":           `row 2: episode "a" jumps from step 1 to step 3`,
		"a,1,x,y,0 b,1,x,y,1 a,1,y,x,1": `row 3: episode "a" has step 1 twice, here and in row 1`,
		"a,1,x,y,1 b,2,x,y,1":           `row 2: episode "b" starts at step 2`,
		"a,1,x,y,0 a,1.5,y,x,1":         `row 2: step 1.5 of episode "a" is not a whole number`,
		"a,1,x,y,0 ,2,y,x,1":            `row 2: column "e", for --episode, has no value`,
		"a,1,x,y,0 a,two,y,x,1":         `row 2: column "s", for --step, holds "two"`,
		"a,1,x,y,1 a,2,y,x,1":           `row 1: the episode is done here, but goes on in row 2`,
		"a,1,x,y,0 a,2,z,x,1":           `row 1: "next" is "y", but the next step, in row 2, has "z"`,
		"a,1,x,y,0 a,2,y,x,2":           `row 2: column "done", for --done, holds 2`,
	} {
		steps := decide.Steps{
			State: []string{"state"}, NextState: []string{"next"},
			Reward: "done", Episode: "e", Step: "s", Done: "done",
		}
		_, _, err := logtest.Parse(t, "e,s,state,next,done "+rows).Transitions("", steps)
		logtest.Refused(t, err, "log.csv, "+want)
	}
}

func TestACutOffEpisodeLosesItsLastRowAndSaysSo(t *testing.T) {
	log := logtest.Parse(t, "e,s,x,r,done 1,1,5,1,0 1,2,6,1,1 2,1,5,1,0 2,2,7,1,0")
	steps := decide.Steps{State: []string{"*"}, Reward: "r", Episode: "e", Step: "s", Done: "done"}
	got, r, err := log.Transitions("", steps)
	if err != nil {
		t.Fatal(err)
	}
	linked := slices.Equal(got.Next[:3], []int32{1, decide.Ended, 3}) && got.Following(2) == -1
	if !reflect.DeepEqual(got.Episodes, [][]int32{{0, 1}, {2}}) || !linked {
		t.Errorf("transitions = %+v", got)
	}
	if r.Data.RowsUsed != 3 || r.Data.Dropped[0].Rows != 1 || !slices.Equal(r.Data.Covariates, []string{"x"}) {
		t.Errorf("data = %+v, want 3 rows used, 1 dropped and the state x alone", r.Data)
	}
}

func TestImpossibleProbabilitiesNameTheirRow(t *testing.T) {
	whole := decide.Policies{LoggedProb: "p", TargetProbs: []string{"l=ql", "r=qr"}}
	for rows, want := range map[string]string{
		"l,0.5,1,0 r,0,1,0":       `row 2: column "p", for --logged-prob, holds 0, but`,
		"l,0.5,1,0 r,1.2,1,0":     `row 2: column "p", for --logged-prob, holds 1.2`,
		"l,-0.7,1,0 r,-0.1,1,0":   `look like logarithms`,
		"l,40,1,0 r,60,1,0":       `look like percentages`,
		"l,0.5,1,0 r,,1,0":        `row 2: column "p", for --logged-prob, has no value`,
		"l,0.5,1,0 r,0.5,0.6,0.3": `row 2: the probabilities in --target-probs sum to 0.9`,
		"l,0.5,1.5,-0.5":          `row 1: column "ql", for --target-probs, holds 1.5`,
	} {
		_, err := logtest.Parse(t, "a,p,ql,qr "+rows).Weigh("a", whole)
		logtest.Refused(t, err, want)
	}
}

func TestRowsAreCountedInTheFileNotAfterTheFilter(t *testing.T) {
	log := logtest.Parse(t, "p 0.5 7")
	log.Origin = []int32{3, 9}
	_, err := log.Probabilities("--logged-prob", "p", true)
	logtest.Refused(t, err, "row 10:")
}

func TestSupportWarnsOfActionsTheLogNeverTookThere(t *testing.T) {
	// In half of the rows the log always goes left, and the target right.
	for rows, want := range map[string]result.Status{
		"l,0.5,l r,0.5,l ":             result.Pass,
		"l,0.5,l r,0.5,l l,1,r l,1,r ": result.Warn,
		"l,0.5,l r,0.5,up ":            result.Warn,
	} {
		log := logtest.Parse(t, "a,p,q "+strings.Repeat(rows, 100))
		w, err := log.Weigh("a", decide.Policies{LoggedProb: "p", TargetAction: "q"})
		if err != nil {
			t.Fatal(err)
		}
		var r decide.Report
		w.Check(&r, w.Ratio, "row")
		if r.Checks[0].Status != want {
			t.Errorf("%s: %+v, want %s", rows, r.Checks[0], want)
		}
	}
}

func TestSheetsKeepTextFromRunningAndNamesApart(t *testing.T) {
	columns := []*table.Column{table.Numbers("row", []float64{-1, 2}), table.Texts("row", []string{"=1+1", "-3"})}
	exact, guarded, err := decide.Sheet{Columns: columns}.Tables()
	if err != nil {
		t.Fatal(err)
	}
	c := guarded.Column("row_")
	if exact.Column("row_").Text(0) != "=1+1" || c.Text(0) != "'=1+1" || c.Text(1) != "-3" {
		t.Errorf("guarded cells are %q and %q", c.Text(0), c.Text(1))
	}
}

func TestSolvePivotsAndKnowsASingularMatrix(t *testing.T) {
	if x, ok := decide.Solve([]float64{0, 2, 4, 1}, []float64{6, 11}); !ok || !slices.Equal(x, []float64{2, 3}) {
		t.Errorf("x = %v, want 2 and 3", x)
	}
	if _, ok := decide.Solve([]float64{1, 2, 2, 4}, []float64{1, 1}); ok {
		t.Error("a singular system was solved")
	}
}

package pipeline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/output/sink"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// wideWorld has a column for every key that a streamed study takes. It is sorted by the treatment,
// so that most of its parts lack an arm, and its clusters lie in every part.
func wideWorld(t *testing.T, n int) *table.Table {
	random := num.Seed(7).Rand()
	columns := map[string][]float64{}
	var regions, arms []string
	for i := range n {
		a, x, u := num.Indicator(i >= 3*n/5), random.NormFloat64(), random.NormFloat64()
		x += 0.6 * a
		shop, household, z := random.IntN(20), random.IntN(n/2), num.Indicator(random.Float64() < num.Sigmoid(x/2))
		d := z * num.Indicator(u > -0.5)
		gappy := random.NormFloat64()
		if i%11 == 0 {
			gappy = math.NaN()
		}
		for name, v := range map[string]float64{
			"a": a, "x": x, "gappy": gappy, "z": z, "d": d, "w": 0.5 + float64(i%4), "n": float64(i),
			"shop": float64(shop), "household": float64(household),
			"fold": float64(i % 3), "shop_fold": float64(shop % 3), "household_fold": float64(household % 3),
			"y": 1e6 + a*(1+x) + x*x + d + u + float64(shop)/9, "before": 1e6 + x + u/2,
			"bought": num.Indicator(u+a/3 > 0), "visits": 1 + math.Abs(x),
		} {
			columns[name] = append(columns[name], v)
		}
		regions = append(regions, []string{"north", "south", "west", ""}[random.IntN(4)])
		arms = append(arms, []string{"control", "b", "c"}[random.IntN(3)])
	}
	all := []*table.Column{table.Texts("region", regions), table.Texts("arm", arms)}
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		all = append(all, table.Numbers(name, columns[name]))
	}
	whole, err := table.New(all...)
	if err != nil {
		t.Fatal(err)
	}
	return whole
}

// inParts saves a table as a folder of CSV files, each large enough to be a part.
func inParts(t *testing.T, whole *table.Table, parts int) string {
	dir := t.TempDir()
	for k, rows := range slices.Collect(slices.Chunk(num.Every(whole.Len()), whole.Len()/parts)) {
		var text bytes.Buffer
		err := sink.CSV(&text, whole.Take(rows))
		if err := cmp.Or(err, os.WriteFile(fmt.Sprintf("%s/%d.csv", dir, k), text.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func streamedStudy(t *testing.T, data, keys string) spec.Spec {
	t.Helper()
	name := t.TempDir() + "/study.yaml"
	text := "data: " + data + "\n" + strings.ReplaceAll(keys, "; ", "\n")
	for _, usual := range []string{
		"treatment: a", "outcome: y", "covariates: [x, gappy, region]", "learners: {kind: ridge, penalty: 0.001}",
		"placebo: false", "sensitivity: false",
	} {
		if key, _, _ := strings.Cut(usual, ":"); !strings.Contains(text, "\n"+key+":") {
			text += "\n" + usual
		}
	}
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func mustRun(t *testing.T, s spec.Spec, o Options) *Output {
	t.Helper()
	out, err := Run(t.Context(), s, o)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func isStreamed(out *Output) bool {
	return strings.Contains(strings.Join(out.Result.Notes, " "), "was streamed")
}

// sameJSON fails unless two values are alike, their numbers to 1e-9.
func sameJSON[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	number := regexp.MustCompile(`-?\d+(\.\d+)?(e[-+]?\d+)?`)
	a, _ := json.Marshal(got)
	b, _ := json.Marshal(want)
	if !bytes.Equal(number.ReplaceAll(a, nil), number.ReplaceAll(b, nil)) {
		t.Fatalf("%s:\n%s\nwant\n%s", what, a, b)
	}
	wanted := number.FindAll(b, -1)
	for k, at := range number.FindAllIndex(a, -1) {
		x, _ := strconv.ParseFloat(string(a[at[0]:at[1]]), 64)
		y, _ := strconv.ParseFloat(string(wanted[k]), 64)
		if !near.Equal(x, y, 1e-9*max(1, math.Abs(y))) {
			t.Errorf("%s: after %s: got %v, want %v", what, a[max(0, at[0]-60):at[0]], x, y)
		}
	}
}

func TestWithGivenFoldsAndNoCapStreamingChangesNoNumber(t *testing.T) {
	const floor = "propensity: {normalize: true, variance_floor: true, clip: 0.2}"
	data := inParts(t, wideWorld(t, 12_600), 3)
	for _, keys := range []string{
		"outcome: bought; id: n; by: [region]; weights: w; " + floor,
		"derive: {v: y - 1e6, lost: log(x + 2)}; outcome: [v, lost]; missing: drop; where: n >= 4200 && gappy < 1",
		"derive: {v: y - 1e6}; outcome: v; estimand: att; cluster: household; by: [region, z]; fold: household_fold",
		"outcome: bought; estimand: ato; " + floor,
		"derive: {v: y - 1e6}; outcome: v; cluster: shop; by: [z]; fold: shop_fold; propensity: {calibrate: true}",
		"design: experiment; treatment: arm; weights: w; estimators: [aiptw]; " +
			"outcome: [bought, {name: rate, numerator: bought, denominator: visits}]",
		"design: iv; treatment: d; instrument: z; estimators: [late]; outcome: bought; by: [region, a]; weights: w",
		"design: did; outcome_before: before; by: [z]; learners: {kind: boost, rounds: 3, early_stop: false}",
	} {
		t.Run(keys, func(t *testing.T) {
			keys = strings.Replace(keys, "; fold: ", "; #", 1)
			fold := cmp.Or(regexp.MustCompile(`\w+_fold`).FindString(keys), "fold")
			s := streamedStudy(t, data, keys+"; crossfit: {fold_column: "+fold+"}")
			want, got := mustRun(t, s, Options{}), mustRun(t, s, Options{trial: trial{always: true}})
			if !isStreamed(got) || isStreamed(want) {
				t.Fatal("the two took the same path")
			}
			sameJSON(t, "estimates", got.Result.Estimates, want.Result.Estimates)
			sameJSON(t, "instrument", got.Result.Instrument, want.Result.Instrument)
			sameJSON(t, "experiment", got.Result.Experiment, want.Result.Experiment)
			for _, out := range []*Output{got, want} {
				out.Result.Data.Hash, out.Result.Data.Columns = "", nil
				out.Result.Notes = slices.DeleteFunc(out.Result.Notes, func(note string) bool {
					return strings.Contains(note, "was streamed") || strings.Contains(note, "with gaps in")
				})
			}
			sameJSON(t, "data", got.Result.Data, want.Result.Data)
			sameJSON(t, "notes", got.Result.Notes, want.Result.Notes)
			sameJSON(t, "columns", got.Rows.Names(), want.Rows.Names())
			some := num.Where(want.Rows.Len(), func(i int) bool { return i%499 == 0 })
			for _, c := range want.Rows.Take(some).Columns() {
				sameJSON(t, c.Name(), got.Rows.Column(c.Name()).Take(some).Values(), c.Values())
			}
		})
	}
}

// bothWays runs a study in memory and streamed, with the same folds and no cap.
func bothWays(t *testing.T, rows int, keys string) (streamed, held *Output) {
	t.Helper()
	s, data := streamedStudy(t, "none", keys+"; covariates: [x]; crossfit: {fold_column: fold}"), wideWorld(t, rows)
	streamed = mustRun(t, s, Options{Table: data, trial: trial{always: true}})
	if !isStreamed(streamed) {
		t.Fatal("it was not streamed")
	}
	return streamed, mustRun(t, s, Options{Table: data})
}

func TestStreamingKeepsAutosHoldOnASparseArmAndItsAllowanceForBias(t *testing.T) {
	got, want := bothWays(t, 1500, "derive: {s: 'x + gappy / 3 > 0.3', v: 'sin(x) + s * x * x + y - 1e6'}; "+
		"treatment: s; outcome: v; where: gappy < 9; learners: auto")
	fits, _ := json.Marshal(got.Result.Nuisance)
	if !bytes.Contains(fits, []byte("sparse")) || !(checkNamed(got, "fit_bias").Value > 0) {
		t.Errorf("the effect was not held, or not widened: %s", fits)
	}
	sameJSON(t, "estimates", got.Result.Estimates, want.Result.Estimates)
	sameJSON(t, "check", checkNamed(got, "fit_bias"), checkNamed(want, "fit_bias"))
}

func TestAStreamedIntervalAllowsForALongTail(t *testing.T) {
	for _, outcome := range []string{"exp(3 * gappy)", "1e6 - exp(3 * gappy)"} {
		got, want := bothWays(t, 1500, "derive: {v: "+outcome+"}; outcome: v; where: gappy < 9")
		for k, e := range got.Result.Estimates {
			w := want.Result.Estimates[k]
			if e.Estimator != "aiptw" && e.Estimator != "difference" {
				continue
			} else if e.VarianceMethod != "small_sample" {
				t.Errorf("%s has the method %s", e.Estimator, e.VarianceMethod)
			}
			near.Check(t, "reach below", float64((e.Estimate-e.CILow)/(w.Estimate-w.CILow)), 1, 0.03)
			near.Check(t, "reach above", float64((e.Estimate-e.CIHigh)/(w.Estimate-w.CIHigh)), 1, 0.03)
		}
	}
}

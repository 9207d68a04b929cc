package main

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
)

// customers returns rows whose columns each need something remembered. A call
// adds 2 for users of the app, and a letter 1 for each unit of size.
func customers(rows int, seed uint64) []string {
	r := rand.New(rand.NewPCG(seed, 1))
	lines := []string{"id,size,app,plan,version,zip,joined,income,offer,y"}
	for i := range rows {
		size, app, version, arm := r.NormFloat64(), r.IntN(2), r.IntN(3), r.IntN(3)
		y := size + []float64{0, 2 * float64(app), size}[arm] + r.NormFloat64()/2
		income := strconv.Itoa(r.IntN(9000))
		if r.IntN(10) == 0 {
			income = "-99"
		}
		lines = append(lines, fmt.Sprintf("%05d,%.3f,%s,%s,%s,%d,%02d/%02d/2020,%s,%s,%.3f",
			i, size, []string{"n", "y"}[app], []string{"Basic", "Plus"}[r.IntN(2)], []string{"2.1", "2.10",
				"3"}[version],
			10+r.IntN(3), 1+r.IntN(28), 1+r.IntN(12), income, []string{"none", "call", "letter"}[arm], y))
	}
	return lines
}

const customerStudy = `data: train.csv
id: id
treatment: offer
control: none
outcome: y
covariates: [size, app, plan, latest, zip, joined, band]
categorical: [zip]
na_values: ["-99"]
derive: {band: "quantiles(sqrt(income), 3)", latest: 'version == "2.10"'}
winsorize: {size: [0.01, 0.99]}
learners: linear
heterogeneity: true
placebo: false
sensitivity: false
`

// A scoring is a folder in which commands run.
type scoring struct{ *testing.T }

func (s scoring) write(name string, lines ...string) {
	if err := os.WriteFile(name, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		s.Fatal(err)
	}
}

func (s scoring) causal(code int, line string) (stdout, stderr string) {
	s.Helper()
	var out, log strings.Builder
	c := &console{out: &out, err: &log, log: slog.New(slog.NewTextHandler(&log, nil))}
	if got := execute(s.Context(), c, strings.Fields(line)); got != code {
		s.Fatalf("causal %s exits %d, not %d:\n%s", line, got, code, &log)
	}
	return out.String(), log.String()
}

// predict returns the output's rows without their numbers, and what was said of them.
func (s scoring) predict(lines ...string) (rows [][]string, said string) {
	s.Helper()
	s.write("new.csv", lines...)
	out, said := s.causal(0, "predict run new.csv")
	rows, err := csv.NewReader(strings.NewReader(out)).ReadAll()
	if err != nil || len(rows) != len(lines) {
		s.Fatalf("%d lines gave %d: %v", len(lines), len(rows), err)
	}
	return num.Map(len(rows), func(i int) []string { return rows[i][1:] }), said
}

func (s scoring) says(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func numberIn(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

func TestPredictScoresNewRowsAsTheStudyWould(t *testing.T) {
	t.Chdir(t.TempDir())
	s, fresh := scoring{t}, customers(300, 2)
	s.write("train.csv", customers(900, 1)...)
	s.write("study.yaml", customerStudy)
	s.causal(0, "run study.yaml --out run --no-cache --quiet")
	whole, said := s.predict(fresh...)
	s.says(strings.Join(whole[0], ","), "id,effect_y_call,effect_y_letter,unfamiliar")
	s.says(said, "Scored 300 rows", "No covariate has drifted")
	miss := 0.0
	for i, row := range whole[1:] {
		cells := strings.Split(fresh[i+1], ",")
		call, letter := numberIn(row[1])-2*num.Indicator(cells[2] == "y"), numberIn(row[2])-numberIn(cells[1])
		miss += (call*call + letter*letter) / 600
		if row[0] != cells[0] {
			t.Errorf("the id %s became %s", cells[0], row[0])
		}
	}
	near.Check(t, "the error of the effects, whose spread is 1", math.Sqrt(miss), 0, 0.35)

	respell := strings.NewReplacer(",y,", ",TRUE,", ",n,", ",0,", "Plus", " PLUS", ",11,", ",11.0,", ",-99,", ",,")
	for i := 1; i <= 6; i++ {
		alone, _ := s.predict(fresh[0], fresh[i])
		respelled, _ := s.predict(strings.ToUpper(fresh[0]), respell.Replace(fresh[i]))
		if !slices.Equal(alone[1], whole[i]) || !slices.Equal(respelled[1], whole[i]) {
			t.Errorf("%s scores %v alone, %v respelled, and %v among others",
				fresh[i], alone[1], respelled[1], whole[i])
		}
	}

	odd, said := s.predict(fresh[0], "a,9,y,Gold,2.1,10,01/02/2020,5,,", "b,90,y,Gold,2.1,10,01/02/2020,5,,",
		"c,0,,Plus,2.1,abroad,01/02/2031,5,,")
	s.says(said, `2 with "plan" at a level not seen`, `1 with "app" missing`, `1 with "joined" outside`,
		`1 with "zip" at`)
	if !slices.Equal(odd[1][1:], odd[2][1:]) || odd[3][3] != "1" {
		t.Errorf("sizes beyond the cap differ, or a strange row is not marked: %v", odd)
	}
	_, said = s.predict(slices.DeleteFunc(slices.Clone(fresh), func(l string) bool {
		return strings.Contains(l, ",n,")
	})...)
	s.says(said, "warning: drift", `in 1 covariate`, `"app"`)
	_, said = s.predict(fresh[0], "a,0,y,Plus,2.1,10,01/02/2020,-5,,", "b,0,y,Plus,2.1,10,01/02/2020,-99,,")
	s.says(said, `Deriving "band" gave no value in 1 row`)
	s.predict(fresh[0])
	for cell, want := range map[string]string{"maybe": `holds "maybe"`, "inf": `"app"`} {
		s.write("new.csv", fresh[0], "a,0,"+cell+",Plus,2.1,10,01/02/2020,5,,")
		_, said = s.causal(2, "predict run new.csv")
		s.says(said, want)
	}
	s.write("new.csv", fresh[0], fresh[1], "a,big,y,Plus,2.1,10,01/02/2020,5,,")
	if _, said = s.causal(2, "predict run new.csv"); !strings.HasSuffix(said, "--na-values big`\n") {
		t.Errorf("the hint must not offer another type: %s", said)
	}
	s.write("new.csv", "size,app", "1,y")
	_, said = s.causal(2, "predict run new.csv")
	s.says(said, `"income"`, "lacks")
	s.causal(0, "predict run train.csv --out scores.parquet")
	out, _ := s.causal(0, "inspect scores.parquet")
	s.says(out, "900", "effect_y_letter")
	s.causal(2, "predict run train.csv --out train.csv --force")
}

func TestAPolicyGivesEachRowOneArmWithinOneBudget(t *testing.T) {
	t.Chdir(t.TempDir())
	s := scoring{t}
	s.write("train.csv", customers(1500, 1)...)
	s.write("new.csv", customers(400, 2)...)
	const learn = "decide policy train.csv --treatment offer --control none --outcome y --covariates size,app " +
		"--learners linear --no-cache "
	out, _ := s.causal(0, learn+"--cost call=1,letter=0.2 --spend 0.6 --out rule")
	s.says(strings.Join(strings.Fields(out), " "), `Give "call" where`, `Give "letter" where`, "Ranking the rows")
	for _, way := range []string{"", " --ranking"} {
		out, _ = s.causal(0, "decide apply rule new.csv"+way)
		s.says(out, "treat,arm", ",1,call,", ",1,letter,", ",0,none,")
	}
	if spent := float64(strings.Count(out, ",call,")) + 0.2*float64(strings.Count(out, ",letter,")); spent > 240.001 {
		t.Errorf("the ranking spends %v of 240", spent)
	}
	s.causal(0, "predict rule new.csv")
	for _, flags := range []string{"--cost call=1", "--cost cal=1,letter=1", "--spend 1",
		"--cost 1 --spend 1 --budget 0.5"} {
		s.causal(2, learn+flags)
	}
}

// sameCells holds a table of scores to a stored one, but for the last digits.
func sameCells(t *testing.T, got string, want []byte) {
	t.Helper()
	cells := func(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }
	same := func(a, b string) bool { return a == b || math.Abs(numberIn(a)-numberIn(b)) < 1e-6 }
	if !slices.EqualFunc(cells(got), cells(string(want)), same) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// testdata/policies1 has a rule and a ranking among three arms, a learned policy, and what each said of new.csv.
func TestStoredPoliciesStillOpenAndApply(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "policies1"))); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	s := scoring{t}
	s.causal(0, "report targeting")
	s.causal(0, "report learned")
	for stored, line := range map[string]string{
		"rule.csv": "targeting new.csv", "ranking.csv": "targeting new.csv --ranking", "learned.csv": "learned new.csv",
	} {
		out, _ := s.causal(0, "decide apply "+line)
		sameCells(t, out, contents(t, stored))
	}
}

func TestAStoredModelStillScoresAndADamagedOneIsRefused(t *testing.T) {
	stored, _ := filepath.Abs(filepath.Join("testdata", "model1"))
	t.Chdir(t.TempDir())
	s, packed := scoring{t}, contents(t, stored, "model.json.gz")
	score := func(code int, model []byte) (string, string) {
		t.Helper()
		for name, data := range map[string][]byte{"model.json.gz": model, "new.csv": contents(t, stored, "new.csv")} {
			if err := os.WriteFile(name, data, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		return s.causal(code, "predict model.json.gz new.csv")
	}
	out, _ := score(0, packed)
	sameCells(t, out, contents(t, stored, "scores.csv"))

	unpacker, _ := gzip.NewReader(bytes.NewReader(packed))
	text, _ := io.ReadAll(unpacker)
	altered := func(from, to string) []byte {
		var file bytes.Buffer
		w, _ := gzip.NewWriterLevel(&file, gzip.BestSpeed)
		_, _ = w.Write(bytes.Replace(text, []byte(from), []byte(to), 1))
		_ = w.Close()
		return file.Bytes()
	}
	flipped := slices.Clone(packed)
	flipped[len(flipped)/2]++
	for _, model := range [][]byte{
		nil, text, packed[:len(packed)/2], flipped, altered(`"from":`, `"from":-1,"x":`),
		altered(`"leaf":`, `"leaf":9,"x":`),
		altered(`"op":"`, `"op":"x`), altered(`"formula":`, `"x":`), altered(`"rows":[`, `"rows":[1,`),
	} {
		_, said := score(2, model)
		s.says(said, "damaged")
	}
	_, said := score(2, altered(`"members":[`, `"members":[`+strings.Repeat("{},", 1<<20)))
	s.says(said, "larger than the limit")
	_, said = score(2, altered(`"format":1`, `"format":2`))
	s.says(said, "newer")
}

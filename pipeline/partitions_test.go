package pipeline_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

var regions = []string{"eu", "us", "7"}

// lake returns a folder with 40 rows for each of four days and three regions, and the same rows as one file.
// With twice, the files hold the day too.
func lake(twice bool) fstest.MapFS {
	files, random := fstest.MapFS{}, rand.New(rand.NewPCG(1, 2))
	whole := "a,x,y,day,region\n"
	for day := 1; day <= 4; day++ {
		for _, region := range slices.Sorted(slices.Values(regions)) {
			text, own := "a,x,y\n", ""
			if twice {
				text, own = "a,x,y,day\n", fmt.Sprint(",2024-03-0", day)
			}
			for i := range 40 {
				x := random.NormFloat64()
				row := fmt.Sprintf("%d,%.3f,%.3f", i%2, x, x+float64(day*(i%2))+random.NormFloat64())
				text, whole = text+row+own+"\n", whole+fmt.Sprintf("%s,2024-03-0%d,%s\n", row, day, region)
			}
			name := fmt.Sprintf("lake/day=2024-03-0%d/region=%s/part.csv", day, region)
			files[name] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	files["whole.csv"] = &fstest.MapFile{Data: []byte(whole)}
	return files
}

// watched records the folders of the data files that are opened.
type watched struct {
	fstest.MapFS
	opened *sync.Map
}

func (w watched) Open(name string) (fs.File, error) {
	if path.Ext(name) == ".csv" {
		w.opened.Store(path.Dir(name), true)
	}
	return w.MapFS.Open(name)
}

// runLake returns a study's result, and how many partitions it opened.
func runLake(t *testing.T, files fstest.MapFS, data, keys string) (r *result.Result, opened int, err error) {
	t.Helper()
	text := "treatment: a; outcome: y; covariates: [x]; learners: linear; estimators: [aiptw]; crossfit: {folds: 2}; " +
		"placebo: false; sensitivity: false; " + keys
	file, err := studyfile.Parse("study", []byte(strings.ReplaceAll(text, "; ", "\n")))
	if err != nil {
		t.Fatal(err)
	}
	file.Spec.Data = data
	w := watched{files, &sync.Map{}}
	out, err := pipeline.Run(t.Context(), file.Spec, pipeline.Options{FS: w})
	for range w.opened.Range {
		opened++
	}
	if err != nil {
		return nil, opened, err
	}
	return out.Result, opened, nil
}

func TestAFilterSkipsPartitionsAndGivesTheEstimatesOfReadingAll(t *testing.T) {
	for keys, want := range map[string]int{
		`where: day >= "2024-03-03"`:                                         6,
		`where: day >= "2024-03-03" && x > -1`:                               6,
		`where: x > -1 and region in ["eu", "7"] and day < "2024-03-02"`:     2,
		`where: region != "us"`:                                              8,
		`where: region == "7"`:                                               4, // It stays text.
		`where: region == "EU" || region == "eu"`:                            4,
		`where: day == "2024-03-01" && x > 0 || day == "2024-03-04"`:         6,
		`where: day == "2024-03-01" || x > 0`:                                12,
		`where: not (day == "2024-03-01" && x > 0)`:                          12,
		`where: late; derive: {late: day > "2024-03-02"}`:                    6,
		`where: region == "eu"; derive: {region: 'x > 0 ? "eu" : "us"'}`:     12,
		`where: day > "2024-03-02"; by: [region]`:                            6,
		`where: day > "2024-03-02"; winsorize: {y: [0.1, 0.9]}`:              6,
		`where: day > "2024-03-02"; strata: region`:                          12,
		`where: day > "2024-03-02"; by: [q]; derive: {q: "quantiles(x, 2)"}`: 12,
	} {
		whole, _, wholeErr := runLake(t, lake(false), "whole.csv", keys)
		for _, twice := range []bool{false, true} {
			got, opened, err := runLake(t, lake(twice), "lake", keys)
			if err != nil || wholeErr != nil {
				t.Fatalf("%s: %v", keys, errors.Join(err, wholeErr))
			}
			if opened != want || got.Data.RowsRead != 40*want || !agree(got.Estimates, whole.Estimates, 1, 0) {
				t.Errorf("%s: opened %d, want %d; %v, want %v",
					keys, opened, want, got.Estimates[0], whole.Estimates[0])
			}
			notes := strings.Join(got.Notes, "\n")
			if told := strings.Contains(notes, fmt.Sprintf("rules out %d of the 12", 12-want)); told != (want < 12) ||
				strings.Contains(notes, `has the value "us"`) {
				t.Errorf("%s: the notes are\n%s", keys, notes)
			}
		}
	}
}

func TestASkippedPartitionMayBeDamaged(t *testing.T) {
	files := lake(false)
	files["lake/day=2024-03-05/region=eu/part.parquet"] = &fstest.MapFile{Data: []byte("PAR1 cut sho")}
	if _, _, err := runLake(t, files, "lake", `where: day < "2024-03-05"`); err != nil {
		t.Error(err)
	}
	if _, _, err := runLake(t, files, "lake", `where: day > "2024-03-01"`); !errors.Is(err, pipeline.ErrInvalid) {
		t.Errorf("with the damaged partition, err = %v", err)
	}
}

func TestFoldersThatDisagreeWithTheirFilesSkipNothing(t *testing.T) {
	files := fstest.MapFS{}
	for name, file := range lake(true) { // Each day's rows landed ten days later.
		files[strings.Replace(name, "2024-03-0", "2024-03-1", 1)] = file
	}
	for _, where := range []string{`day == "2024-03-02"`, `day in ["2024-03-02", "2024-03-14"]`} {
		r, _, err := runLake(t, files, "lake", "where: "+where)
		if err != nil || r.Data.RowsRead != 480 || r.Data.RowsUsed != 120 {
			t.Errorf("%s: %v, %+v", where, err, r)
		}
	}
}

func TestAFilterThatNoPartitionPassesSaysWhichThereAre(t *testing.T) {
	_, opened, err := runLake(t, lake(false), "lake", `where: day > "2025-01-01"`)
	if !errors.Is(err, pipeline.ErrInvalid) || opened > 1 ||
		!strings.Contains(err.Error(), "to day=2024-03-04/region=us") {
		t.Errorf("opened %d, err = %v", opened, err)
	}
}

func TestExpectedRowsAndPartitionsAreACheck(t *testing.T) {
	files := lake(false)
	delete(files, "lake/day=2024-03-02/region=us/part.csv")
	files["lake/day=2024-03-04/region=eu/again.csv"] = files["lake/day=2024-03-04/region=eu/part.csv"]
	for keys, want := range map[string]struct {
		misses result.Number
		says   string
	}{
		"expect: {rows: 480}":                                 {0, "at least 480"},
		"expect: {rows: 481}":                                 {1, "has 480 rows"},
		"expect: {rows: {max: 479}}":                          {1, "at most 479"},
		`expect: {rows: 161}; where: region == "7"`:           {1, "has 160 rows"},
		"expect: {partitions: {day: 2024-03-01..2024-03-04}}": {0, "4 expected partitions has from 80 to 160 rows"},
		"expect: {partitions: {day: 2024-02-28..2024-03-04}}": {2, "day=2024-02-28 and day=2024-02-29"},
		"expect: {partitions: {day: 2024-03-01.., region: [eu, us, eu]}}": {
			1, "1 of the 8 expected partitions: day=2024-03-02/region=us",
		},
		"expect: {partitions: {day: 2024-03-03.., region: eu}, partition_rows: {min: 40, max: 60}}": {
			1, "day=2024-03-04/region=eu has 80 rows",
		},
		`expect: {partitions: {d: 1..5}}; derive: {d: day(day)}`: {1, "d=5"},
	} {
		r, _, err := runLake(t, files, "lake", keys)
		if err != nil {
			t.Fatalf("%s: %v", keys, err)
		}
		c := r.Checks[slices.IndexFunc(r.Checks, func(c result.Check) bool { return c.Name == "expected" })]
		if c.Value != want.misses || (c.Status == result.Fail) != (want.misses > 0) ||
			!strings.Contains(c.Message, want.says) {
			t.Errorf("%s: %+v, want %v", keys, c, want)
		}
	}
	for keys, says := range map[string]string{
		"expect: {rows: {min: 5, max: 4}}":                    "below min",
		"expect: {partition_rows: 5}":                         "needs expect.partitions",
		"expect: {partitions: {dayy: 2024-03-01}}":            `did you mean "day"`,
		"expect: {partitions: {day: []}}":                     "no values",
		"expect: {partitions: {day: 2024-03-04..2024-03-01}}": "not a range",
		"expect: {partitions: {day: 1900-01-01..2100-01-01}}": "limit",
	} {
		_, _, err := runLake(t, files, "lake", keys)
		if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: err = %v, want %q", keys, err, says)
		}
	}
}

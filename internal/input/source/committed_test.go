package source

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/causal/causal/internal/base/fault"
)

func folderOf(files map[string]string) fstest.MapFS {
	folder := fstest.MapFS{}
	for name, data := range files {
		folder[name] = &fstest.MapFile{Data: []byte(data)}
	}
	return folder
}

// onBoth reads a location from a file system and from the disk.
func onBoth(t *testing.T, files map[string]string, location string, check func(got, notes string, err error)) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, folderOf(files)); err != nil {
		t.Fatal(err)
	}
	for location, o := range map[string]Options{location: {FS: folderOf(files)}, filepath.Join(dir, location): {}} {
		got, info, err := Read(t.Context(), location, o)
		if err != nil {
			check("", "", err)
		} else {
			check(show(got), strings.Join(info.Notes, "\n"), nil)
		}
	}
}

func TestNoPartOfATableFormatIsRead(t *testing.T) {
	for _, marker := range []string{
		"_delta_log/0.json", ".hoodie/hoodie.properties", "metadata/v2.metadata.json",
		"metadata/00001-9f3a-4b.gz.metadata.json",
	} {
		files := map[string]string{
			"lake/t/" + marker: "{}", "lake/t/data/day=1/a.parquet": fixture(t, "types.parquet"),
			"lake/t/export.csv": "x\n3\n",
		}
		for _, location := range []string{
			"lake", "lake/t", "lake/t/data", "lake/t/data/day=1", "lake/*/data/*/*.parquet", "lake/t/data/day=*",
			"lake/t/data/day=1/a.parquet",
		} {
			onBoth(t, files, location, func(_, _ string, err error) { wantRefusal(t, err, "Delta, Hudi or Iceberg") })
		}
		onBoth(t, files, "lake/t/export.csv", func(got, _ string, err error) {
			if got != "x:number=3" {
				t.Errorf("an export beside the table gives %q, %v", got, err)
			}
		})
	}
}

func TestATableIsNoticedFromInsideIt(t *testing.T) {
	dir := t.TempDir()
	files := map[string]string{"_delta_log/0.json": "{}", "day=1/a.parquet": fixture(t, "types.parquet")}
	if err := os.CopyFS(dir, folderOf(files)); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(dir, "day=1"))
	_, _, err := Read(t.Context(), "*.parquet", Options{})
	wantRefusal(t, err, "_delta_log")
}

func TestOnlyCommittedFilesAreRead(t *testing.T) {
	const live, dead = "x\n3\n", "x\n9\n"
	for name, files := range map[string]map[string]string{
		"a transaction that never ended": {
			"d/p/_started_1": "", "d/p/part-0-tid-1-a.csv": dead,
			"d/p/_started_2": "", "d/p/_committed_2": `{"added":["part-0-tid-2-a.csv"]}`,
			"d/p/part-0-tid-2-a.csv": live, "d/p/part-0-tid-2-retry.csv": dead,
		},
		"an overwrite": {
			"d/p/_committed_1": `{"added":["part-0-tid-1-a.csv"]}`, "d/p/part-0-tid-1-a.csv": dead,
			"d/p/_committed_2":       `{"added":["part-0-tid-2-a.csv"],"removed":["part-0-tid-1-a.csv"]}`,
			"d/p/part-0-tid-2-a.csv": live,
		},
		"a stream": {
			"d/_spark_metadata/8":         "v1\n" + `{"path":"s3a://b/d/p/part-old.csv","action":"add"}`,
			"d/_spark_metadata/9.compact": "v1\n",
			"d/_spark_metadata/10":        "v1\n" + `{"path":"s3a://b/d/p/part-a.csv","action":"add"}`,
			"d/p/part-a.csv":              live, "d/p/part-failed.csv": dead, "d/p/part-old.csv": dead,
		},
		"a job under way":  {"d/p/part-0.csv": live, "d/_temporary/part-1.csv": dead},
		"a copy under way": {"d/p/a.csv": live, "d/p/b.csv._COPYING_": dead, "d/p/c.csv.tmp": dead},
	} {
		for _, location := range []string{"d", "d/*", "d/*/*.csv*"} {
			onBoth(t, files, location, func(got, notes string, err error) {
				if got != "x:number=3" || !strings.Contains(notes, "unfinished") {
					t.Errorf("%s, as %s: got %q, %q, %v", name, location, got, notes, err)
				}
			})
		}
	}
}

func TestAFolderNamedNAIsALevelAmongWords(t *testing.T) {
	files := map[string]string{
		"d/region=EU/year=2020/a.csv": "x\n3\n", "d/region=NA/year=NA/a.csv": "x\n4\n",
		"d/region=__HIVE_DEFAULT_PARTITION__/year=2021/a.csv": "x\n5\n",
	}
	onBoth(t, files, "d", func(got, _ string, err error) {
		if got != "x:number=3|4|5 region:category=EU|NA| year:number=2020||2021" {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

// forbidding lets nothing be seen outside the folder "mine".
type forbidding struct{ fs.FS }

func (f forbidding) Open(name string) (fs.File, error) {
	if !strings.HasPrefix(name, "mine") {
		return nil, fs.ErrPermission
	}
	return f.FS.Open(name)
}

func TestFoldersAboveTheDataMayBeForbidden(t *testing.T) {
	system := forbidding{folderOf(map[string]string{"mine/part-0.parquet": fixture(t, "types.parquet")})}
	if _, _, err := Read(t.Context(), "mine", Options{FS: system}); err != nil {
		t.Error(err)
	}
}

func TestDataThatChangesDuringTheReadIsAFailure(t *testing.T) {
	write := func(name, data string) error { return os.WriteFile(name, []byte(data), 0o600) }
	for name, change := range map[string]func() error{
		"rewritten": func() error { return write("a.csv", "x\n7\n") },
		"cut short": func() error { return write("a.csv", "x\n\"") },
		"gained":    func() error { return write("c.csv", "x\n7\n") },
		"lost":      func() error { return os.Remove("b.csv") },
		"rewritten within one tick of the clock": func() error {
			before, err := os.Stat("a.csv")
			if err != nil {
				return err
			}
			return errors.Join(write("a.csv", "x\n7\n"), os.Chtimes("a.csv", time.Time{}, before.ModTime()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if err := errors.Join(write("a.csv", "x\n3\n"), write("b.csv", "x\n4\n")); err != nil {
				t.Fatal(err)
			}
			meanwhile := func(header []string) ([]string, error) { return header, change() }
			_, _, err := Read(t.Context(), ".", Options{Select: meanwhile})
			if err == nil || errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), "was being read") {
				t.Errorf("got %v, want a failure that a retry may mend", err)
			}
		})
	}
}

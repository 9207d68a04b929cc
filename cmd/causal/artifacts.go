package main

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/causal/causal/internal/attack/hetero"
	"github.com/causal/causal/internal/base/secret"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/output/runfolder"
	"github.com/causal/causal/internal/output/sink"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
	"github.com/causal/causal/reports"
)

// A runRecord is run.json: what differs between two runs that give the same results.
type runRecord struct {
	Version    string    `json:"version"`
	Data       string    `json:"data"`
	Started    time.Time `json:"started"`
	Finished   time.Time `json:"finished"`
	Seconds    float64   `json:"seconds"`
	Threads    int       `json:"threads"`
	FitsRun    int       `json:"fits_run"`
	FitsCached int       `json:"fits_cached"`
}

// writeRun replaces the run in a folder by out and the extra files.
func writeRun(
	ctx context.Context, destination folder, out *pipeline.Output, options pipeline.Options,
	started time.Time, extra []runfolder.File,
) error {
	files, err := reportFiles(out.Result)
	if err != nil {
		return err
	}
	if out.Model != nil {
		files = append(files, runfolder.Bytes(hetero.ModelFile, out.Model))
	}
	study := out.Study
	study.Data, _ = secret.Strip(study.Data)
	study.QueryFolder = queryFolderFrom(destination.String(), study)
	if studyfile.IsPath(study.Data) && options.Table == nil { // The copy lies elsewhere than the study file did.
		if study.Data, err = filepath.Abs(study.Data); err != nil {
			return err
		}
		if dir := destination.String(); studyfile.IsPath(dir) {
			way, inside := relative(dir, study.Data)
			if inside { // It may be a file of the run being replaced, as a demo's data is.
				extra = append(extra, runfolder.Keep(way))
			}
			// The two can then be moved or shared together.
			if _, near := relative(filepath.Join(dir, ".."), study.Data); near {
				study.Data = way
			}
		}
	}
	return destination.Write(ctx, append(slices.Concat(extra, files),
		runfolder.Bytes("study.yaml", studyfile.Marshal(study)),
		runfolder.File{Name: "rows.parquet", Write: func(w io.Writer) error {
			if out.Rows != nil {
				return sink.Parquet(w, out.Rows, wholeNumbers(out.Study)...)
			}
			each := func(yield func(*table.Table) error) error { return out.EachRows(ctx, yield) }
			return sink.ParquetBlocks(w, each, wholeNumbers(out.Study)...)
		}},
		runfolder.File{Name: "run.json", Write: func(w io.Writer) error {
			return writeJSON(w, runRecord{
				Version: version(), Data: study.Data,
				Started: started.UTC(), Finished: time.Now().UTC(), Seconds: time.Since(started).Seconds(),
				Threads: options.Threads, FitsRun: out.FitsRun, FitsCached: out.FitsCached,
			})
		}},
		resultsFile(out.Result),
	))
}

// wholeNumbers lists the columns of rows.parquet that count or name things.
func wholeNumbers(s spec.Spec) []string {
	return append([]string{"row", "fold", s.ID}, design.Of(s).ColumnsWith(s, study.NamesUnit)...)
}

func resultsFile[T any](results T) runfolder.File {
	return runfolder.File{Name: runfolder.Marker, Write: func(w io.Writer) error { return writeJSON(w, results) }}
}

func reportFiles(r *result.Result) ([]runfolder.File, error) { return folderFiles(reports.Render(r)) }

func folderFiles(drawn []reports.File, err error) ([]runfolder.File, error) {
	files := make([]runfolder.File, len(drawn))
	for i, f := range drawn {
		files[i] = runfolder.Bytes(f.Name, f.Data)
	}
	return files, err
}

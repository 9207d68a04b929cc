package main

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/causal/causal/internal/runfolder"
	"github.com/causal/causal/internal/sink"
	"github.com/causal/causal/internal/studyfile"
	"github.com/causal/causal/pipeline"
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
func writeRun(ctx context.Context, destination folder, out *pipeline.Output, options pipeline.Options, started time.Time, extra []runfolder.File) error {
	rendered, err := reports.Render(out.Result)
	if err != nil {
		return err
	}
	study := out.Study
	if studyfile.IsPath(study.Data) && options.Table == nil { // The copy lies elsewhere than the study file did.
		if study.Data, err = filepath.Abs(study.Data); err != nil {
			return err
		}
		extra = append(extra, keepInput(destination, study.Data)...)
		study.Data = portable(study.Data, destination.String())
	}
	files := extra
	for _, file := range rendered {
		files = append(files, runfolder.Bytes(file.Name, file.Data))
	}
	return destination.Write(ctx, append(files,
		runfolder.Bytes("study.yaml", studyfile.Marshal(study)),
		runfolder.File{Name: "rows.parquet", Write: func(w io.Writer) error { return sink.Parquet(w, out.Rows, "row", "fold", study.ID, study.Unit) }},
		runfolder.File{Name: "run.json", Write: func(w io.Writer) error {
			return writeJSON(w, runRecord{
				Version: version(), Data: study.Data, Started: started.UTC(), Finished: time.Now().UTC(), Seconds: time.Since(started).Seconds(),
				Threads: options.Threads, FitsRun: out.FitsRun, FitsCached: out.FitsCached,
			})
		}},
		runfolder.File{Name: "results.json", Write: func(w io.Writer) error { return writeJSON(w, out.Result) }},
	))
}

// inFolder returns the path or URL of a file in an output folder.
func inFolder(dir, name string) string {
	if strings.Contains(dir, "://") {
		return strings.TrimSuffix(dir, "/") + "/" + name
	}
	return filepath.Join(dir, name)
}

// portable returns how a run folder's study names its data, given its absolute
// path. Data in or under the folder's parent is named relative to the folder,
// so that the two can be moved or shared together.
func portable(data, dir string) string {
	if !studyfile.IsPath(dir) {
		return data
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return data
	}
	if below, err := filepath.Rel(filepath.Dir(dir), data); err != nil || !filepath.IsLocal(below) {
		return data
	}
	relative, err := filepath.Rel(dir, data)
	if err != nil {
		return data
	}
	return filepath.ToSlash(relative)
}

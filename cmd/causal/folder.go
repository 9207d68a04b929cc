package main

import (
	"context"
	"io/fs"

	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/input/source"
	"github.com/causal/causal/internal/output/runfolder"
	"github.com/causal/causal/internal/remote/s3"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// A folder holds a run, on disk or in S3. Package runfolder says what its methods promise.
type folder interface {
	Check(ctx context.Context, names ...string) error
	Write(ctx context.Context, files []runfolder.File) error
	Update(ctx context.Context, files []runfolder.File, moved func(from, to string)) error
	Read(ctx context.Context, name string) ([]byte, error)
	String() string
}

func openFolder(ctx context.Context, location string) (folder, error) {
	if s3.IsURL(location) {
		return s3.Open(ctx, location)
	}
	return localFolder(location), nil
}

type localFolder string

func (f localFolder) String() string { return string(f) }

func (f localFolder) Check(ctx context.Context, names ...string) error {
	return runfolder.Check(ctx, string(f), names...)
}

func (f localFolder) Write(ctx context.Context, files []runfolder.File) error {
	return runfolder.Write(ctx, string(f), files)
}

func (f localFolder) Update(ctx context.Context, files []runfolder.File, moved func(from, to string)) error {
	return runfolder.Update(ctx, string(f), files, moved)
}

func (f localFolder) Read(ctx context.Context, name string) ([]byte, error) {
	return runfolder.Read(ctx, string(f), name)
}

// dataFS returns where to look for a study's data: nil for this machine's files.
func dataFS(ctx context.Context, data string) (fs.FS, error) {
	if !s3.IsURL(data) {
		return nil, nil
	}
	location, err := s3.Open(ctx, data)
	if err != nil {
		return nil, err
	}
	return location.Files(ctx), nil
}

// readColumns is [load.Columns] for any location that a user may give.
func readColumns(ctx context.Context, c *console, s spec.Spec, o load.Options) (*table.Table, source.Info, error) {
	files, err := dataFS(ctx, s.Data)
	if err != nil {
		return nil, source.Info{}, err
	}
	o.FS, o.Stdin = files, c.in
	return load.Columns(ctx, s, o)
}

package main

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/causal/causal/internal/input/studyfile"
)

// inFolder returns the path or URL of a file in an output folder.
func inFolder(dir, name string) string {
	if strings.Contains(dir, "://") {
		return strings.TrimSuffix(dir, "/") + "/" + name
	}
	return filepath.Join(dir, name)
}

// relative returns the way from dir to path, with forward slashes, and whether it stays within dir.
// Where there is no way, as between two drives, it returns the absolute path.
func relative(dir, path string) (way string, within bool) {
	from, fromErr := filepath.Abs(dir)
	to, toErr := filepath.Abs(path)
	way, err := filepath.Rel(from, to)
	if errors.Join(fromErr, toErr, err) != nil {
		return to, false
	}
	return filepath.ToSlash(way), filepath.IsLocal(way)
}

// pathFrom returns how a study file should name a file that the user named from the working directory.
func pathFrom(study, path string) string {
	if studyfile.IsPath(path) && !filepath.IsAbs(path) {
		path, _ = relative(filepath.Dir(study), path)
	}
	return path
}

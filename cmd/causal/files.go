package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/causal/causal/internal/base/fault"
)

// createFile writes a file, or standard output for "-". It replaces a file only
// if forced to, and then only once the new one is whole.
func createFile(c *console, path string, force bool, write func(io.Writer) error) error {
	if path == "-" {
		return printData(c, write)
	}
	if _, err := os.Lstat(path); err == nil && !force {
		return fault.New("this file exists already").At("%s", path).
			Try("choose another name, or add --force to replace it")
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".causal-*")
	if fault.Absent(err) {
		return fault.New("the folder %q does not exist", filepath.Dir(path)).At("%s", path).Try("create it first")
	} else if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Close(), os.Chmod(file.Name(), 0o644)); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func writeText(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

// beside returns where to print about a file just written: standard error, if the file went to standard output.
func (c *console) beside(path string) io.Writer {
	if path == "-" {
		return c.err
	}
	return c.out
}

package main

import (
	"os"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/charmap"
)

// windows1252 saves a file again in that encoding: windows1252 study.yaml.
func windows1252(ts *testscript.TestScript, _ bool, args []string) {
	saved, err := charmap.Windows1252.NewEncoder().String(ts.ReadFile(args[0]))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(saved), 0o666))
}

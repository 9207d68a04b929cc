package graph

import (
	"strings"

	"github.com/causal/causal/internal/base/textfile"
)

// File is a graph's file, which is small enough to be written into a study file.
var File = textfile.Kind{Noun: "graph", MaxBytes: 1 << 19}

// IsText reports whether a value is a graph's text, and not the name of its file.
func IsText(value string) bool { return strings.ContainsAny(value, "{<>\n") }

// Quote writes a name so that Parse reads it back.
func Quote(name string) string {
	if tokens, err := (source{text: name}).scan(); err == nil && tokens[0].kind == word && tokens[0].text == name {
		return name
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`
}

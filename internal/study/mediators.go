package study

import (
	"github.com/causal/causal/pipeline/spec"
)

// MediatorKey is the key `mediator`, with a design's own prompt. Several says that the design takes a list.
func MediatorKey(prompt string, several bool) Key {
	return Key{Name: "mediator", Flag: "the mediator's `COLUMNS`", List: several, Prompt: prompt}
}

// Mediators lists the columns of the key `mediator`.
func Mediators(s spec.Spec) []string {
	if s.Mediator == "" {
		return s.Mediators
	}
	return append([]string{s.Mediator}, s.Mediators...)
}

// MediatorColumns is the [Design.Columns] of a design whose only columns are its mediators.
func MediatorColumns(s spec.Spec) []Use { return Uses("mediator", Exclusive, Mediators(s)...) }

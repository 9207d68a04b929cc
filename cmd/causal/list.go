package main

import (
	"encoding/csv"
	"slices"
	"strings"
)

// A nameList is a flag of names separated by commas, in which a name that holds a comma goes between
// quotation marks. It is nil until it is given, though perhaps as no names.
type nameList []string

func (*nameList) Type() string { return "NAMES" }

func (l *nameList) String() string { return strings.Join(*l, ",") }

func (l *nameList) Set(text string) error {
	// The Command Prompt of Windows passes these on.
	if len(text) >= 2 && text[0] == '\'' && strings.Index(text[1:], "'") == len(text)-2 {
		text = text[1 : len(text)-1]
	}
	// A list in brackets is as a study file has it. A glob such as [ab] has no comma within its brackets.
	inner, bracketed := strings.CutPrefix(text, "[")
	isList := bracketed && strings.Index(inner, "]") == len(inner)-1
	if isList && (inner == "]" || strings.Contains(inner, ",")) {
		text = strings.TrimSuffix(inner, "]")
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.TrimLeadingSpace, reader.LazyQuotes, reader.FieldsPerRecord = true, true, -1
	lines, err := reader.ReadAll()
	*l = append(nameList{}, *l...)
	for _, name := range slices.Concat(lines...) {
		if name = strings.TrimSpace(name); name != "" {
			*l = append(*l, name)
		}
	}
	return err
}

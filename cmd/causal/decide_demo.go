package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/decide/demo"
	"github.com/causal/causal/internal/output/runfolder"
)

func demoNames() []string {
	names := datasetNames()
	for _, d := range demo.All() {
		names = append(names, d.Name)
	}
	return names
}

func describeDecisionDemos() string {
	text := "\n\nThe built-in decisions, each named after its `causal decide` command:"
	for _, d := range demo.All() {
		text += fmt.Sprintf("\n  %-14s %s", d.Name, d.About)
	}
	return text
}

// runDecisionDemo runs a decision on its demo's input, which it also saves in the output folder.
func runDecisionDemo(ctx context.Context, c *console, flags runFlags, name string, assignments []string) error {
	k := slices.IndexFunc(demo.All(), func(d demo.Demo) bool { return d.Name == name })
	if k < 0 {
		return fault.New("there is no built-in study %q", name).Try("%s", fault.Suggest(name, demoNames()))
	}
	example, fed := demo.All()[k], *c
	input, d := example.Input(), &decider{c: &fed}
	fed.in = bytes.NewReader(input)
	line := strings.Fields("causal decide " + name + " " + example.Flags)
	arguments := slices.Clone(line[3:])
	for _, assignment := range assignments {
		arguments = append(arguments, "--set", assignment)
	}
	for _, decision := range decisions {
		if decision(&decider{}).Name() != name {
			continue
		}
		cmd := decision(d)
		d.runFlags = flags
		if example.File != "" {
			d.extra = []runfolder.File{runfolder.Bytes(example.File, input)}
			line = slices.Insert(line, 3, inFolder(flags.out, example.File))
		}
		cmd.SetContext(ctx)
		if err := cmd.ParseFlags(arguments); err != nil {
			return fault.New("the %s demo cannot take that: %v", name, err)
		}
		if err := cmd.RunE(cmd, []string{"-"}); err != nil || flags.json || flags.quiet {
			return err
		}
	}
	if example.Truth != "" && assignments == nil {
		fmt.Fprintf(c.out, "\nThe data is simulated. %s\n", example.Truth)
	}
	_, err := fmt.Fprintf(c.out, "\nTo run it yourself:\n  %s\n", strings.Join(line, " "))
	return err
}

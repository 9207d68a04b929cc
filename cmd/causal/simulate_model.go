package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/command/scm"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

const defaultModelRows = 2000

// modelFlags are the flags of simulate that need a file of equations.
type modelFlags struct {
	treatment, outcome, counterfactuals string
	do                                  []string
}

func (f *modelFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.do, "do", nil, "model: intervene, as `NAME=EXPRESSION`; repeatable")
	flags.StringVar(&f.treatment, "treatment", "",
		"model: the `VARIABLE` whose true effect is wanted (default: the one marked)")
	flags.StringVar(&f.outcome, "outcome", "", "model: the `VARIABLE` that it affects (default: the one marked)")
	flags.StringVar(&f.counterfactuals, "counterfactuals", "",
		"model: also write the data with each row's counterfactuals to this `FILE`")
}

func (f modelFlags) given() bool { return f.do != nil || f.treatment+f.outcome+f.counterfactuals != "" }

// isModel reports whether the argument of simulate names a file, and not a built-in study.
func isModel(argument string) bool {
	_, err := os.Stat(argument)
	return !slices.Contains(datasetNames(), argument) && (err == nil || strings.ContainsAny(argument, `./\`))
}

// A simulation is what simulate prints about a model.
type simulation struct {
	File string `json:"file"`
	Rows int    `json:"rows"`
	// the first contrast's, or else the change in the outcome or, without one, the last change
	Effect    *result.Number `json:"true_effect"`
	Contrasts []scm.Contrast `json:"contrasts,omitempty"`
	Changes   []scm.Change   `json:"changes,omitempty"`

	model           *scm.Model
	world           *scm.World
	counterfactuals []*table.Column
}

func (f simulateFlags) simulateModel(ctx context.Context, c *console, path string) error {
	text, notes, err := scm.File.ReadFile(path)
	if err != nil {
		return err
	}
	model, err := scm.Parse(path, text)
	if err != nil {
		return err
	}
	f.out = cmp.Or(f.out, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))+".csv")
	f.treatment, f.outcome = cmp.Or(f.treatment, model.Treatment), cmp.Or(f.outcome, model.Outcome)
	if err := f.checkModelFlags(path); err != nil {
		return err
	}
	s, err := f.runModel(ctx, model)
	if err != nil {
		return err
	}
	s.world.Notes = append(s.world.Notes, notes...)
	if err := f.writeSimulation(c, s); err != nil {
		return err
	}
	for _, note := range s.world.Notes {
		fmt.Fprintln(c.err, "note:", printable(note))
	}
	if f.json {
		return printJSON(c, s)
	}
	lines := []string{fmt.Sprintf("Wrote %s to %s.", num.Counted(s.Rows, "row"), f.out)}
	for _, change := range s.Changes {
		lines = append(lines, change.String())
	}
	for _, contrast := range s.Contrasts {
		lines = append(lines, contrast.String())
	}
	if len(lines) == 1 && f.do != nil {
		lines = append(lines, "The intervention changes no other number.")
	} else if s.Effect == nil {
		lines = append(lines, "For a true effect, give --treatment and --outcome, or --do.")
	}
	_, err = fmt.Fprintln(c.beside(f.out), printableLines(strings.Join(lines, "\n")))
	return err
}

// checkModelFlags refuses, before anything is written, flags that can't all be obeyed.
func (f simulateFlags) checkModelFlags(model string) error {
	roles := f.treatment != "" && f.outcome != ""
	if !roles && (f.study != "" || f.do == nil && f.counterfactuals+f.treatment+f.outcome != "") {
		return fault.New("this needs both a treatment and an outcome").At("%s", model).
			Try("give --treatment and --outcome, or put those words before their equations")
	}
	paths := []string{filepath.Clean(model)}
	for _, path := range []string{f.out, f.counterfactuals, f.study} {
		if path == "" {
			continue
		}
		if slices.Contains(paths, filepath.Clean(path)) || path == "-" && f.out != "-" {
			return fault.New("two things would be written here").At("%s", path).
				Try("give the model, --out, --counterfactuals and --study a file each")
		}
		if _, err := os.Lstat(path); err == nil && !f.force {
			return fault.New("this file exists already").At("%s", path).
				Try("choose another name, or add --force to replace it")
		}
		paths = append(paths, filepath.Clean(path))
	}
	extension := strings.ToLower(filepath.Ext(f.counterfactuals))
	if f.counterfactuals != "" && !slices.Contains([]string{".csv", ".parquet"}, extension) {
		return fault.New("cannot write the format of %q", f.counterfactuals).At("--counterfactuals").
			Try("end the name with .csv or .parquet")
	}
	return nil
}

func (f simulateFlags) runModel(ctx context.Context, model *scm.Model) (s simulation, err error) {
	s = simulation{File: f.out, Rows: cmp.Or(f.rows, defaultModelRows), model: model}
	for _, intervention := range f.do {
		if s.model, err = s.model.Do(intervention); err != nil {
			return s, err
		}
	}
	natural, err := model.Simulate(ctx, s.Rows, f.seed)
	s.world = natural
	if err == nil && f.do != nil {
		s.world, err = s.model.Simulate(ctx, s.Rows, f.seed)
	}
	if err != nil {
		return s, err
	}
	if s.Changes, s.counterfactuals = s.world.Changes(natural); len(s.Changes) > 0 {
		s.Effect = &s.Changes[len(s.Changes)-1].Effect
	}
	if f.do != nil && f.outcome != "" {
		s.Effect = new(result.Number(0))
		isOutcome := func(change scm.Change) bool { return change.Variable == f.outcome }
		if k := slices.IndexFunc(s.Changes, isOutcome); k >= 0 {
			s.Effect = &s.Changes[k].Effect
		}
	}
	if f.treatment == "" || f.outcome == "" {
		return s, nil
	}
	var columns []*table.Column
	if s.Contrasts, columns, err = s.world.Contrasts(ctx, natural, f.treatment, f.outcome); err == nil {
		s.Effect, s.counterfactuals = &s.Contrasts[0].ATE, append(s.counterfactuals, columns...)
	}
	return s, err
}

func (f simulateFlags) writeSimulation(c *console, s simulation) error {
	data, err := s.world.Data()
	if err == nil {
		err = f.writeData(c, data)
	}
	if err == nil && f.study != "" {
		data := studyfile.Quote(pathFrom(f.study, f.out))
		text := fmt.Sprintf("data: %s\ntreatment: %s\n", data, studyfile.Quote(f.treatment))
		if control := s.Contrasts[0].Control; control != "" && control != "0" {
			text += "control: " + studyfile.Quote(control) + "\n"
		}
		indented := strings.ReplaceAll(strings.TrimSpace(s.model.Graph()), "\n", "\n  ")
		text += fmt.Sprintf("outcome: %s\ngraph: |\n  %s\n", studyfile.Quote(f.outcome), indented)
		err = createFile(c, f.study, f.force, writeText(text))
	}
	if err != nil || f.counterfactuals == "" {
		return err
	}
	if data, err = s.world.Data(s.counterfactuals...); err != nil {
		return err
	}
	f.out = f.counterfactuals
	return f.writeData(c, data)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/stat/graph"
	"github.com/causal/causal/io/table"
)

type identifyFlags struct {
	treatment, outcome, data, cluster string
	adjust                            []string
	reading                           studyfile.File // the keys that say how to read the data
	limit                             int
	json                              bool
}

func identifyCommand(c *console) *cobra.Command {
	var f identifyFlags
	cmd := &cobra.Command{
		Use:   "identify GRAPH",
		Short: "Say what a causal graph allows: adjustment sets, instruments, frontdoor sets",
		Long: "Say whether a causal graph identifies an effect, and how. " +
			"GRAPH is a file in dagitty's syntax or DOT,\n" +
			"the text itself, or - for standard input.",
		Example: "  causal identify 'A <- X -> Y; A -> Y' --treatment A --outcome Y\n" +
			"  causal identify graph.dagitty --adjust age,income --data people.csv",
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			g, notes, err := readGraph(c, args[0])
			if err = errors.Join(err, applyKeyFlags(cmd.Flags(), nil, &f.reading)); err != nil {
				return err
			}
			if f.adjust == nil {
				f.adjust = g.Adjusted
			}
			answer, err := f.answer(cmd.Context(), c, g)
			if err != nil {
				return err
			}
			answer.Notes = append(answer.Notes, notes...)
			if f.json {
				return printJSON(c, answer)
			}
			_, err = fmt.Fprint(c.out, printableLines(answer.String()))
			return err
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.treatment, "treatment", "", "the treatment's `NODE` (default: the one marked exposure)")
	flags.StringVar(&f.outcome, "outcome", "", "the outcome's `NODE` (default: the one marked outcome)")
	flags.Var((*nameList)(&f.adjust), "adjust",
		"judge these `NODES` as an adjustment set; '' for none (default: those marked adjusted)")
	flags.StringVar(&f.data, "data", "",
		"test the implied independences on this `SOURCE`; nodes without a column are latent")
	flags.StringVar(&f.cluster, "cluster", "", clusterKey.usage)
	flags.IntVar(&f.limit, "limit", graph.DefaultLimit, "list at most `N` sets of each kind, and N independences")
	flags.BoolVar(&f.json, "json", false, "print the answer as JSON")
	addKeyFlags(flags, nil, readSetUsage)
	addReadFlags(flags)
	return cmd
}

func readGraph(c *console, argument string) (g *graph.Graph, notes []string, err error) {
	name, text := "graph", argument
	if argument == "-" {
		text, notes, err = graph.File.Read(c.in, name)
	} else if !graph.IsText(argument) {
		name = argument
		text, notes, err = graph.File.ReadFile(argument)
	}
	if err != nil {
		return nil, nil, err
	}
	g, err = graph.Parse(name, text)
	return g, notes, err
}

func (f identifyFlags) answer(ctx context.Context, c *console, g *graph.Graph) (*graph.Answer, error) {
	const mostListed = 10_000
	if f.limit < 1 || f.limit > mostListed {
		return nil, fault.New("cannot list %d sets", f.limit).At("--limit").Try("give 1 to %s", num.Count(mostListed))
	}
	data, unmeasured, err := f.readData(ctx, c, g)
	if err != nil {
		return nil, err
	}
	e, err := f.effect(g, unmeasured)
	if err != nil {
		return nil, err
	}
	answer := e.Answer(f.limit)
	if f.adjust != nil {
		if answer.Review, err = e.ReviewSet(f.adjust); err != nil {
			return nil, err
		}
	}
	if data == nil {
		return answer, nil
	}
	if len(unmeasured) > 0 {
		answer.Note("The data has no column for %s, taken as latent.", strings.Join(unmeasured, ", "))
	}
	err = graph.TestAll(ctx, answer.Independences, data.Column, data.Len(), data.Column(f.cluster))
	if err == nil {
		verdict, _ := graph.Verdict(answer.Independences)
		answer.Note("%s", verdict)
	}
	return answer, err
}

// effect takes the treatment and the outcome from the flags, or else from the graph's marks.
func (f identifyFlags) effect(g *graph.Graph, unmeasured []string) (*graph.Effect, error) {
	var names []string
	for _, role := range []struct {
		flag, mark, name string
		marked           []string
	}{{"treatment", "exposure", f.treatment, g.Exposures}, {"outcome", "outcome", f.outcome, g.Outcomes}} {
		if role.name == "" && len(role.marked) != 1 {
			marked := fault.List(role.marked)
			return nil, fault.New("no %s is given, and the graph marks %s as %s", role.flag, marked, role.mark).
				Try("add --%s NODE", role.flag)
		} else if role.name == "" {
			role.name = role.marked[0]
		}
		if slices.Contains(unmeasured, role.name) {
			return nil, fault.New("the data has no column for the %s %q", role.flag, role.name).At("%s", f.data).
				Try("name the graph's nodes as the data names its columns")
		}
		names = append(names, role.name)
	}
	return g.Hide(unmeasured).Effect(names[0], names[1])
}

// readData returns the columns of the graph's observed nodes, if data is given, and the nodes that have none.
func (f identifyFlags) readData(ctx context.Context, c *console, g *graph.Graph) (*table.Table, []string, error) {
	if err := onlyKeys("causal identify", f.reading.Spec, nil); err != nil {
		return nil, nil, err
	}
	if f.data == "" {
		if f.cluster != "" || studyfile.Keys(f.reading.Spec) != nil {
			return nil, nil, fault.New("--cluster and the flags for reading describe data, and there is none").
				Try("add --data")
		}
		return nil, nil, nil
	}
	var unmeasured []string
	choose := func(header []string) ([]string, error) {
		if f.cluster != "" && !slices.Contains(header, f.cluster) {
			return nil, fault.New("the data has no column %q", f.cluster).At("--cluster").
				Try("%s", fault.Suggest(f.cluster, header))
		}
		observed := g.Observed()
		unmeasured = slices.DeleteFunc(slices.Clone(observed), func(node string) bool {
			return slices.Contains(header, node)
		})
		return slices.DeleteFunc(header, func(name string) bool {
			return name != f.cluster && !slices.Contains(observed, name)
		}), nil
	}
	s := f.reading.Spec
	s.Data = f.data
	// As in a study, the names matched are those that have a role.
	names := slices.Concat(f.adjust, g.Exposures, g.Outcomes, []string{f.treatment, f.outcome, f.cluster})
	data, info, err := readColumns(ctx, c, s, load.Options{Names: names, Choose: choose})
	if err == nil {
		data, err = load.AsLevels(data, s.Categorical)
	}
	for _, note := range info.Notes {
		fmt.Fprintln(c.err, "note:", printable(note))
	}
	return data, unmeasured, err
}

package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/input/studyfile"
)

var idKey = keyFlag{"id", "a `COLUMN` to copy to assignments.csv", false}

// addKeys adds the flags for reading a table, and those for the given keys.
func (d *decider) addKeys(cmd *cobra.Command, keys ...keyFlag) {
	d.readsTable, d.keys = true, slices.Concat(keys, []keyFlag{whereKey})
	addKeyFlags(cmd.Flags(), d.keys,
		"set a study key, such as derive.NAME, as `KEY=VALUE` with the value in YAML; repeatable")
	addReadFlags(cmd.Flags())
	cmd.Args = orQuery(cmd.Args)
}

func (d *decider) addApply(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVar(&d.apply, "apply", "", usage+", in assignments.csv under --out")
}

// loadKeys reads the flags that stand for study keys, unless the command has read a whole study.
func (d *decider) loadKeys(cmd *cobra.Command, args []string) error {
	d.study = &studyfile.File{}
	if d.apply != "" && d.out == "" {
		return fault.New("--apply writes assignments.csv, which needs a folder").Try("add --out DIR")
	}
	if d.keys == nil {
		return nil
	}
	if err := applyKeyFlags(cmd.Flags(), d.keys, d.study); err != nil {
		return err
	}
	err := onlyKeys(cmd.CommandPath(), d.study.Spec, append([]keyFlag{{key: "derive"}}, d.keys...))
	if cmd.Args(cmd, append(args[:len(args):len(args)], "")) != nil { // With a query, the last may be left out.
		d.study.Spec.Data = args[len(args)-1]
	}
	return err
}

func (d *decider) level() float64 { return cmp.Or(d.study.Spec.Level, 0.95) }

func (d *decider) seed() num.Seed { return num.Seed(*cmp.Or(d.study.Spec.Crossfit.Seed, new(1))) }

func addActionFlags(cmd *cobra.Command, action, reward *string) {
	cmd.Flags().StringVar(action, "action", "", "the `COLUMN` of the action taken")
	cmd.Flags().StringVar(reward, "reward", "", "the `COLUMN` of the reward that followed")
}

func addEpisodeFlags(cmd *cobra.Command, episode, step *string, discount *float64, usual float64) {
	cmd.Flags().StringVar(episode, "episode", "", "the `COLUMN` that names each row's episode")
	cmd.Flags().StringVar(step, "step", "", "the `COLUMN` that numbers or dates the steps of an episode")
	cmd.Flags().Float64Var(discount, "discount", usual,
		"the `FACTOR` by which a reward counts less for each step that it comes later")
	cmd.MarkFlagsRequiredTogether("episode", "step")
}

func addPolicyFlags(cmd *cobra.Command, p *decide.Policies) {
	flags := cmd.Flags()
	flags.StringVar(&p.LoggedProb, "logged-prob", "", "the `COLUMN` of the probability that the logged action had")
	flags.StringVar(&p.TargetProb, "target-prob", "", "the `COLUMN` of the target's probability of the logged action")
	flags.StringVar(&p.TargetAction, "target-action", "", "the `COLUMN` of the action that the target takes")
	flags.Var((*nameList)(&p.TargetProbs), "target-probs",
		"the target's probability of every action, as `ACTION=COLUMN,...`")
}

func addStepFlags(cmd *cobra.Command, s *decide.Steps) {
	cmd.Flags().Var((*nameList)(&s.State), "state", "the `COLUMNS` or globs that make up the state")
	addActionFlags(cmd, &s.Action, &s.Reward)
	cmd.Flags().Var((*nameList)(&s.NextState), "next-state",
		"the `COLUMNS` of the next state (default: the episode's next row)")
	cmd.Flags().StringVar(&s.Done, "done", "",
		"the `COLUMN` that is 1 where the process ends (default: at an episode's last row)")
	addEpisodeFlags(cmd, &s.Episode, &s.Step, &s.Discount, 0.95)
}

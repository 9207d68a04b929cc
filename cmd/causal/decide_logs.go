package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/bandit"
	"github.com/causal/causal/internal/decide/fittedq"
	"github.com/causal/causal/internal/decide/lstd"
	"github.com/causal/causal/internal/decide/mdp"
	"github.com/causal/causal/internal/decide/offpolicy"
	"github.com/causal/causal/internal/study"
)

func allocateCommand(d *decider) *cobra.Command {
	var o bandit.Options
	var floor float64
	cmd := &cobra.Command{
		Use:   "allocate LOG",
		Short: "Share the next batch among arms, by Thompson sampling or UCB",
		Long: "From a log of arms and rewards, find each arm's share of the next batch, and simulate the regret\n" +
			"against an even split. With --apply, draw an arm for each row of the next batch and record its\n" +
			"probability, so that `causal decide evaluate` can use the next log.",
		Example: "  causal decide allocate log.csv --action subject --reward opened\n" +
			"  causal decide allocate log.csv --action offer --reward spend --covariates 'age,visits' " +
			"--apply next.csv --id customer --out batch",
		Args: takes(1, 1),
	}
	flags := cmd.Flags()
	addActionFlags(cmd, &o.Action, &o.Reward)
	flags.Var((*nameList)(&o.Covariates), "covariates", "the `COLUMNS` or globs in which each arm's reward is linear")
	flags.StringVar(&o.Method, "method", bandit.Thompson, "the `METHOD`: thompson or ucb")
	flags.StringVar(&o.Rewards, "reward-model", "",
		"the rewards' `MODEL`: bernoulli or gaussian (default: bernoulli for 0 and 1 without covariates)")
	flags.Float64Var(&floor, "floor", 0, "the least `SHARE` for any arm (default: a tenth of an even share)")
	flags.Var((*nameList)(&o.NewActions), "new-actions", "the `NAMES` of arms that the log does not have yet")
	flags.BoolVar(&o.Minimize, "minimize", false, "a lower reward is better")
	flags.IntVar(&o.Batch, "batch-size", 0, "the `ROWS` in a batch (default: those of --apply, or else of the log)")
	flags.IntVar(&o.Batches, "batches", 10, "simulate the regret of `N` batches; 0 for none")
	d.addApply(cmd, "draw an arm for each row of this `DATA`")
	d.addKeys(cmd, idKey, levelKey, seedKey)
	return d.finish(cmd, func(ctx context.Context, _ []string) (decide.Decision, error) {
		log, err := d.read(ctx, o.Need())
		if err == nil {
			o.Apply, err = d.target(ctx, log, o.Covariates)
		}
		if err != nil {
			return nil, err
		}
		o.Level, o.Seed = d.level(), d.seed()
		if flags.Changed("floor") {
			o.Floor = &floor
		}
		return bandit.Run(ctx, log, o)
	}, "action", "reward")
}

func evaluateCommand(d *decider) *cobra.Command {
	var o offpolicy.Options
	cmd := &cobra.Command{
		Use:   "evaluate LOG",
		Short: "Estimate what a policy would earn, from the log of another",
		Long: "Estimate a target policy's value, and its gain over the policy that made the log.\n" +
			"--target-prob gives is and snis, and over episodes pdis. The whole target policy, from\n" +
			"--target-action or --target-probs, together with --covariates also gives direct and dr.",
		Example: "  causal decide evaluate log.csv --action offer --reward spend --logged-prob prob " +
			"--target-prob new_prob\n" +
			"  causal decide evaluate log.csv --action offer --reward spend --logged-prob prob " +
			"--target-action new_offer --covariates 'age,x*'",
		Args: takes(1, 1),
	}
	addActionFlags(cmd, &o.Action, &o.Reward)
	addPolicyFlags(cmd, &o.Policies)
	cmd.Flags().Var((*nameList)(&o.Covariates), "covariates",
		"the `COLUMNS` or globs, known before the action, that predict the reward; '' for none")
	addEpisodeFlags(cmd, &o.Episode, &o.Step, &o.Discount, 1)
	d.addKeys(cmd, clusterKey, keyFlag{"learners", "the `KIND` of learner (default auto)", false},
		keyFlag{"crossfit.folds", "cross-fit in `N` folds (default 5)", false}, levelKey, seedKey)
	d.fitsModels = true
	return d.finish(cmd, func(ctx context.Context, _ []string) (decide.Decision, error) {
		s := d.study.Spec
		o.Cluster, o.Learner, o.Folds = s.Cluster, s.Learners.Outcome, cmp.Or(s.Crossfit.Folds, 5)
		o.Level, o.Seed = d.level(), d.seed()
		log, err := d.read(ctx, o.Need())
		if err != nil {
			return nil, err
		}
		var fitter study.Fitter
		if o.Covariates != nil {
			fitter = d.fitter(ctx, log)
		}
		return offpolicy.Run(ctx, fitter, log, o)
	}, "action", "reward", "logged-prob")
}

func mdpCommand(d *decider) *cobra.Command {
	var o mdp.Options
	cmd := &cobra.Command{
		Use:   "mdp LOG",
		Short: "Find the best action in each of a few states, from logged transitions",
		Long: "Estimate a Markov decision process from logged transitions and solve it, or replay the log.\n" +
			"value-iteration, policy-iteration, linear-program and q-learning find the best policy;\n" +
			"sarsa, td and monte-carlo value the logging one.",
		Example: "  causal decide mdp log.csv --state condition --action action --reward profit " +
			"--next-state next_condition\n" +
			"  causal decide mdp log.csv --state condition --action action --reward profit " +
			"--episode machine --step week --method td --lambda 0.5",
		Args: takes(1, 1),
	}
	flags := cmd.Flags()
	addStepFlags(cmd, &o.Steps)
	flags.StringVar(&o.Method, "method", mdp.Methods()[0], "the `METHOD`: "+strings.Join(mdp.Methods(), ", "))
	flags.Float64Var(&o.Lambda, "lambda", 0, "td: the `DECAY` of the eligibility trace, from 0 to 1")
	flags.Float64Var(&o.StepSize, "step-size", 0,
		"replay row by row at this learning `RATE` (default: in batch, until it converges)")
	flags.IntVar(&o.Passes, "passes", 1, "with --step-size, replay the log `N` times")
	flags.IntVar(&o.MinTries, "min-tries", 10, "warn of a recommended action tried fewer than `N` times in its state")
	d.addKeys(cmd, levelKey, seedKey)
	return d.finish(cmd, func(ctx context.Context, _ []string) (decide.Decision, error) {
		log, err := d.read(ctx, o.Need())
		if err != nil {
			return nil, err
		}
		o.Level, o.Seed = d.level(), d.seed()
		return mdp.Run(ctx, log, o)
	}, "state", "action", "reward")
}

func lstdCommand(d *decider) *cobra.Command {
	var o lstd.Options
	cmd := &cobra.Command{
		Use:   "lstd LOG",
		Short: "Value a policy from logged transitions, with values linear in features",
		Long: "Value the logging policy by least-squares temporal differences. With --action, --logged-prob and\n" +
			"a target, value that policy instead.",
		Example: "  causal decide lstd log.csv --state 'wear,load' --reward profit " +
			"--episode machine --step week --discount 0.9",
		Args: takes(1, 1),
	}
	addStepFlags(cmd, &o.Steps)
	cmd.Flags().Float64Var(&o.Lambda, "lambda", 0, "the `DECAY` of the eligibility trace, from 0 to 1")
	addPolicyFlags(cmd, &o.Policies)
	d.addKeys(cmd, levelKey)
	return d.finish(cmd, func(ctx context.Context, _ []string) (decide.Decision, error) {
		log, err := d.read(ctx, o.Need())
		if err != nil {
			return nil, err
		}
		o.Level = d.level()
		return lstd.Run(ctx, log, o)
	}, "state", "reward")
}

func fittedQCommand(d *decider) *cobra.Command {
	var o fittedq.Options
	cmd := &cobra.Command{
		Use:   "fitted-q LOG",
		Short: "Learn a policy from logged transitions with features, by fitted Q iteration",
		Long: "Learn the value of each action as a function of the state, among the actions that the log took in\n" +
			"such states. With --out, assignments.csv holds the recommended action for each row.",
		Example: "  causal decide fitted-q log.csv --state 'wear,load' --action action --reward profit " +
			"--episode machine --step week --apply today.csv --out plan",
		Args: takes(1, 1),
	}
	read := d.addFittedQFlags(cmd, &o, "a tenth", "the `KIND` of learner (default boost)")
	return d.finish(cmd, func(ctx context.Context, _ []string) (decide.Decision, error) {
		log, err := read(ctx, func() decide.Need { return o.Need() }) //nolint:gocritic // read first changes o.
		if err != nil {
			return nil, err
		}
		return fittedq.Run(ctx, d.fitter(ctx, log), log, o)
	}, "state", "action", "reward")
}

// addFittedQFlags adds the flags that fitted-q and learn share. What it returns completes o, and reads the log.
func (d *decider) addFittedQFlags(
	cmd *cobra.Command, o *fittedq.Options, usualShare, learnerUsage string,
) func(context.Context, func() decide.Need) (decide.Log, error) {
	addStepFlags(cmd, &o.Steps)
	cmd.Flags().IntVar(&o.Iterations, "iterations", 0,
		"look at most `N` steps ahead (default: until the discount leaves 1%)")
	minShare := cmd.Flags().Float64("min-share", 0,
		"pass over an action that has less than this `SHARE` of the log in a state "+
			"(default: "+usualShare+" of an even share)")
	d.addApply(cmd, "recommend an action for each row of this `DATA`")
	d.addKeys(cmd, idKey, keyFlag{"learners", learnerUsage, false}, levelKey, seedKey)
	d.fitsModels = true
	return func(ctx context.Context, need func() decide.Need) (decide.Log, error) {
		o.ID, o.Learner, o.Level, o.Seed = d.study.Spec.ID, d.study.Spec.Learners.Outcome, d.level(), d.seed()
		if cmd.Flags().Changed("min-share") {
			o.MinShare = minShare
		}
		log, err := d.read(ctx, need())
		if err == nil {
			o.Apply, err = d.target(ctx, log, o.State)
		}
		return log, err
	}
}

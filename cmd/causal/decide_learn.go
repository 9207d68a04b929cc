package main

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/learn"
	"github.com/causal/causal/internal/decide/learn/agent"
	"github.com/causal/causal/internal/output/runfolder"
	"github.com/causal/causal/internal/study"
)

func learnCommand(d *decider) *cobra.Command {
	var o learn.Options
	cmd := &cobra.Command{
		Use:   "learn LOG",
		Short: "Learn a policy from logged episodes, and say whether it beats the logging one",
		Long: "Train several methods of offline reinforcement learning, choose among them on held-out episodes, and\n" +
			"value the winner on episodes that neither trained nor chose it. Actions may be discrete or continuous.\n" +
			"Without --reward, imitate the log. With --out, `causal decide apply` can apply the policy to a new file.",
		Example: "  causal decide learn log.csv --state 'stock,season' --action order --reward profit " +
			"--episode shop --step day --done closed --out policy\n" +
			"  causal decide apply policy today.csv --id shop > orders.csv",
		Args: takes(1, 1),
	}
	cmd.Flags().StringVar(&o.Method, "method", learn.Auto, "the `METHOD`: "+strings.Join(learn.Methods(), ", "))
	read := d.addFittedQFlags(cmd, &o.Options, "a twenty-fifth",
		"fitted-q: the `KIND` of learner (default: a network)")
	cmd.Flags().Lookup("iterations").Usage = "fitted-q: " + cmd.Flags().Lookup("iterations").Usage
	cmd.Flags().StringVar(&o.LoggedProb, "logged-prob", "",
		"the `COLUMN` of the probability that the logged action had (default: it is modelled)")
	return d.finish(cmd, func(ctx context.Context, _ []string) (decide.Decision, error) {
		log, err := read(ctx, func() decide.Need { return o.Need() }) //nolint:gocritic // read first changes o.
		if err != nil {
			return nil, err
		}
		o.Study, o.Stage = d.study.Spec, d.progress.stage
		o.Fitter = func() study.Fitter { return d.fitter(ctx, log) }
		learned, err := learn.Run(ctx, log, o)
		if err != nil {
			return nil, err
		}
		stored, err := json.Marshal(learned.Policy)
		d.extra = append(d.extra, runfolder.Bytes(agent.File, append(stored, '\n')))
		return learned, err
	}, "state", "action")
}

// holdsPolicy reports whether results.json is that of `causal decide learn`.
func holdsPolicy(results []byte) bool {
	var head struct {
		PolicyFile string `json:"policy_file"`
	}
	return json.Unmarshal(results, &head) == nil && head.PolicyFile != ""
}

// applyPolicy follows the policy that `causal decide learn` stored in a folder.
func (d *decider) applyPolicy(ctx context.Context, dir folder) (decide.Decision, error) {
	stored, err := dir.Read(ctx, agent.File)
	if err != nil {
		return nil, err
	}
	policy, err := agent.Open(stored, inFolder(dir.String(), agent.File))
	if err != nil {
		return nil, err
	}
	src, err := d.source(ctx, policy.Reading.Under(d.study.Spec))
	if err != nil {
		return nil, err
	}
	target, err := src.Target(ctx, policy.Reading.Spellings, policy.State.Names())
	if err != nil {
		return nil, err
	}
	return policy.Apply(ctx, target)
}

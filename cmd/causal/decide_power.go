package main

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/power"
	"github.com/spf13/cobra"
)

func powerCommand(d *decider) *cobra.Command {
	var o power.Options
	var n power.Numbers
	cmd := &cobra.Command{
		Use:   "power [STUDY.yaml | DATA]",
		Short: "Find an experiment's size, power or smallest detectable effect",
		Long: "Plan an experiment from numbers, or from a past table with its clusters, ratios and covariates.\n" +
			"--effect gives the rows needed, --rows the smallest detectable effect, and both the power.",
		Example: "  causal decide power --mean 0.05 --effect 10%\n" +
			"  causal decide power past.csv --outcome spend --cluster user --covariates spend_before --effect 2%",
		Args: takes(0, 1),
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Effect, "effect", "", "the `EFFECT` to detect, in the outcome's units or as 2% of its mean")
	flags.IntVar(&o.Rows, "rows", 0, "the `NUMBER` of rows in all arms together")
	flags.Float64Var(&o.Power, "power", 0.8, "the `CHANCE` of detecting the effect")
	flags.Float64SliceVar(&o.Allocation, "allocation", nil, "the arms' `SHARES`, the control first")
	flags.Lookup("allocation").DefValue = "0.5,0.5"
	flags.Float64Var(&o.PerDay, "per-day", 0, "the `ROWS` that a day brings, to give sizes in days too")
	flags.Float64Var(&n.Mean, "mean", 0, "with no table: the outcome's `RATE` or mean")
	flags.Float64Var(&n.SD, "sd", 0, "with no table: the standard deviation, `SD`, of an outcome that is no rate")
	flags.Float64Var(&n.ClusterSize, "cluster-size", 1, "with no table: the `ROWS` in each unit that is randomised")
	flags.Float64Var(&n.ICC, "icc", 0, "with no table: the `CORRELATION` of two rows of one cluster")
	flags.Float64Var(&n.VarianceReduction, "variance-reduction", 0,
		"with no table: the `SHARE` of the variance that covariates remove")
	cmd.MarkFlagsRequiredTogether("cluster-size", "icc")
	addStudyFlags(flags)
	useful := []string{"data", "outcome", "covariates", "exclude", "where", "missing", "cluster", "weights",
		"estimand", "quantiles", "learners", "level", "seed"}
	for _, k := range studyFlags {
		flags.Lookup(flagName(k.key)).Hidden = !slices.Contains(useful, flagName(k.key))
	}
	d.readsTable, d.fitsModels = true, true
	return d.finish(cmd, func(ctx context.Context, args []string) (decide.Decision, error) {
		byNumbers := slices.ContainsFunc([]string{"mean", "sd", "icc", "variance-reduction"}, flags.Changed)
		hasTable := len(args) > 0 && (args[0] != "-" || !byNumbers) || flags.Changed("data")
		if byNumbers == hasTable {
			return nil, fault.New("a plan needs either a past table or numbers, and not both").
				Try("give a study, or a file with --outcome; or give --mean for a rate, with --sd for an amount")
		}
		if hasTable {
			return d.planFromPast(ctx, cmd, args, o)
		}
		if err := applyKeyFlags(flags, studyFlags, d.study); err != nil {
			return nil, err
		}
		if err := onlyKeys(cmd.CommandPath()+" with no table", d.study.Spec, []keyFlag{levelKey}); err != nil {
			return nil, err
		}
		o.Level = d.level()
		return power.FromNumbers(n, o)
	})
}

func (d *decider) planFromPast(
	ctx context.Context, cmd *cobra.Command, args []string, o power.Options,
) (decide.Decision, error) {
	study, err := loadStudy(cmd, d.c, args)
	if err != nil {
		return nil, err
	}
	d.study = study
	src, err := d.source(ctx, study.Spec)
	if err != nil {
		return nil, err
	}
	log, err := power.Read(ctx, src)
	if err != nil {
		return nil, err
	}
	o.Level = d.level()
	return power.FromPast(ctx, d.fitter(ctx, log), log, study.Spec, o)
}

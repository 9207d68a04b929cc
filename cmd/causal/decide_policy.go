package main

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/policy"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/output/runfolder"
	"github.com/causal/causal/internal/study"
)

func policyCommand(d *decider) *cobra.Command {
	var o policy.Options
	cmd := &cobra.Command{
		Use:   "policy STUDY.yaml | DATA",
		Short: "Learn whom to treat, as a shallow tree and as a ranking",
		Long: "Learn a readable rule, and a ranking by predicted effect, on some of the rows. Value both on the\n" +
			"others, against treating everyone and no one. Each row gets one arm.\n" +
			"The study is given as to `causal run`.\n" +
			"With --out, `causal decide apply` can apply the rule to a new file.",
		Example: "  causal decide policy data.csv --treatment called --outcome revenue " +
			"--covariates 'tenure,usage,plan' --cost 20 --out rule\n" +
			"  causal decide policy study.yaml --budget 0.3 --split-on 'age,region'\n" +
			"  causal decide policy study.yaml --cost email=0.5,call=4 --spend 0.6",
		Args: takes(0, 1),
	}
	flags := cmd.Flags()
	flags.Var(&o.Costs, "cost", "the `COST` of one treatment, in the outcome's units, or each arm's as ARM=COST,...")
	flags.Float64Var(&o.Spend, "spend", 0, "the largest mean cost per row, as an `AMOUNT` in the units of --cost")
	flags.Float64Var(&o.Budget, "budget", 1, "the largest `SHARE` of rows to treat")
	flags.BoolVar(&o.Minimize, "minimize", false, "a lower outcome is better (default: as the study's minimize says)")
	flags.IntVar(&o.Depth, "depth", 2, "at most `N` questions for any row, from 1 to 4")
	flags.IntVar(&o.MinLeaf, "min-leaf", 0, "the fewest `ROWS` in a leaf (default: 20, or 1% if that is more)")
	flags.Float64Var(&o.Holdout, "holdout", 0.5, "the `SHARE` of rows that value the rule and do not choose it")
	flags.Var((*nameList)(&o.SplitOn), "split-on",
		"the `COLUMNS` or globs that the rule may use (default: all the covariates)")
	addStudyFlags(flags)
	unused := []string{"estimand", "estimators", "by"}
	for _, k := range designFlags() {
		if !slices.ContainsFunc(design.Taking(k.key), func(d *study.Design) bool { return d.ByRow }) {
			unused = append(unused, flagName(k.key))
		}
	}
	for _, name := range unused {
		flags.Lookup(name).Hidden = true // They come with the study's flags, and a rule has no use for them.
	}
	d.readsTable, d.fitsModels = true, true
	return d.finish(cmd, func(ctx context.Context, args []string) (decide.Decision, error) {
		if flags.Changed("spend") && o.Spend == 0 {
			return nil, fault.New("--spend is 0, and must be an amount above 0")
		}
		study, err := loadStudy(cmd, d.c, args)
		if err != nil {
			return nil, err
		}
		d.study = study
		src, err := d.source(ctx, study.Spec)
		if err != nil {
			return nil, err
		}
		log, s, err := policy.Read(ctx, src, o)
		if err != nil {
			return nil, err
		}
		if flags.Changed("minimize") {
			s.Minimize = nil
		}
		return policy.Run(ctx, d.fitter(ctx, log), log, s, o)
	})
}

func applyCommand(d *decider) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply DIR DATA",
		Short: "Apply a learned rule or policy to a new file",
		Long: "Say whether to treat each row of DATA, by the rule that `causal decide policy --out DIR` wrote,\n" +
			"or which action to take, by the policy of `causal decide learn`.\n" +
			"The rows go to standard output as CSV or, with --out, to assignments.csv.",
		Example: "  causal decide apply rule new.csv --id customer > calls.csv",
		Args:    takes(2, 2),
	}
	ranking := cmd.Flags().Bool("ranking", false, "follow the ranking by predicted effect, and not the tree")
	d.sheetOut = true
	d.addKeys(cmd, idKey)
	return d.finish(cmd, func(ctx context.Context, args []string) (decide.Decision, error) {
		dir := runDir(args[0])
		if sameFolder(dir, d.out) {
			return nil, fault.New("writing here would replace the rule").At("--out %s", d.out).
				Try("name another folder")
		}
		run, err := openFolder(ctx, dir)
		if err != nil {
			return nil, err
		}
		_, stored, err := readResult(ctx, run)
		if err != nil {
			return nil, err
		}
		if holdsPolicy(stored) {
			return d.applyPolicy(ctx, run)
		}
		var learned policy.Result
		if json.Unmarshal(stored, &learned) != nil {
			learned.Rule = nil
		}
		columns, err := learned.Columns(inFolder(dir, runfolder.Marker))
		if err != nil {
			return nil, err
		}
		if *ranking {
			return d.applyRanking(ctx, dir, &learned)
		}
		src, err := d.source(ctx, learned.Under(d.study.Spec))
		if err != nil {
			return nil, err
		}
		target, err := src.Target(ctx, learned.Spellings, columns)
		if err != nil {
			return nil, err
		}
		return learned.Apply(target, columns)
	})
}

func (d *decider) applyRanking(ctx context.Context, dir string, learned *policy.Result) (decide.Decision, error) {
	s := d.study.Spec
	if len(learned.Arms) == 0 {
		return nil, fault.New("this rule was stored without a ranking").At("%s", dir).Try("learn it again")
	}
	if s.Where != "" || s.Derive != nil {
		return nil, fault.New("--ranking ranks every row of the file, by the columns that the study derived").
			Try("leave out --where and derive")
	}
	model, err := readModel(ctx, dir)
	if err = cmp.Or(err, modelFixes(s)); err != nil {
		return nil, err
	}
	files, err := dataFS(ctx, s.Data)
	if err != nil {
		return nil, err
	}
	reader, err := model.Open(ctx, s, load.Options{FS: files, Stdin: d.c.in}, false)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return learned.ApplyRanking(ctx, model, reader, s.Data)
}

func sameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	sameName := strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/")
	return sameName || firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

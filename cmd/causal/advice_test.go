package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

// The tests here find advice by its form: a study key with a value between backticks, or a flag.
var (
	suggestedKey  = regexp.MustCompile("`([a-z_.]+): ([^`]+)`( with | and )?")
	suggestedFlag = regexp.MustCompile(`(?:^|[^\w-])--([a-z][a-z-]*[a-z])`)
	placeholder   = regexp.MustCompile(`\.\.\.|\b[A-Z]{3,}\b|%`)
)

// suggestions returns each way forward that a text offers, as the keys to set together.
func suggestions(text string) (ways [][]string) {
	joined := false
	for _, match := range suggestedKey.FindAllStringSubmatch(text, -1) {
		if placeholder.MatchString(match[2]) {
			continue
		}
		if !joined {
			ways = append(ways, nil)
		}
		ways[len(ways)-1] = append(ways[len(ways)-1], "`"+match[1]+": "+match[2]+"`")
		joined = match[3] != "" && strings.Contains(text, match[0]+"`")
	}
	return ways
}

// follow alters a study as one would who has only flags, and so gets the advice in those.
func follow(file *studyfile.File, advice string) error {
	flags := runCommand(&console{}).Flags()
	flag, value, _ := strings.Cut(strings.Trim(hintInFlags(advice, flags), "`"), " ")
	if err := flags.Parse([]string{flag, strings.Trim(value, "'")}); err != nil || !strings.HasPrefix(flag, "--") {
		return fmt.Errorf("%s is no flag (%w)", flag, err)
	}
	return applyKeyFlags(flags, studyFlags, file)
}

// troubled draws 120 units over 4 periods, with a column for each role in every design and for many a flaw.
func troubled(t *testing.T) *table.Table {
	t.Helper()
	random, values := num.Seed(1).Rand(), map[string][]float64{}
	coin := func(chance float64) float64 { return num.Indicator(random.Float64() < chance) }
	for unit := range 120 {
		x, lucky := random.NormFloat64(), coin(0.5)
		a := coin(num.Sigmoid(x / 2))
		for period := range 4 {
			uptake := coin(0.2 + 0.6*a)
			y := x + uptake + a*num.Indicator(period > 1) + random.NormFloat64()
			gappy := y + x
			if random.Float64() < 0.02+0.25*a {
				gappy = math.NaN()
			}
			for name, v := range map[string]float64{
				"unit": float64(unit), "period": float64(period + 1), "first": a * (3 + lucky), "all": 3 + a,
				"x": x, "a": a, "uptake": uptake, "y": y, "before": x + random.NormFloat64(), "gappy": gappy,
				"telling": a + x/2 + lucky/4, "copy": a, "echo": y + random.NormFloat64()/20, "coin": coin(0.5),
				"dose": x + random.NormFloat64(), "coded": a + 1, "three": a + lucky + 1,
				"few": float64(unit%3) + 3*a, "rare": a * num.Indicator(unit < 8),
			} {
				values[name] = append(values[name], v)
			}
		}
	}
	names := slices.Sorted(maps.Keys(values))
	data, err := table.New(num.Map(len(names), func(j int) *table.Column {
		return table.Numbers(names[j], values[names[j]])
	})...)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// soundStudies has a study or more of each design, and provocations what is then done to every one of them.
var (
	soundStudies = []string{
		"treatment=a",
		"treatment=a estimators=[matching]",
		"treatment=a fixed_effects=[period]",
		"design=experiment treatment=a",
		"design=iv instrument=a treatment=uptake",
		"design=iv instrument=a treatment=dose",
		"design=frontdoor treatment=a mediator=uptake",
		"design=mediation treatment=a mediator=uptake",
		"design=longitudinal treatment=a unit=unit time=period",
		"design=did treatment=a outcome_before=before",
		"design=did unit=unit time=period first_treated=first",
		"design=did time=period treatment=a start=3",
		"design=synthetic unit=unit time=period treatment=rare start=4 covariates=null learners=null crossfit=null",
		"design=interrupted time=unit start=100 learners=null crossfit=null",
		"design=discontinuity running=before cutoff=0 learners=null crossfit=null",
	}
	provocations = []string{
		"covariates=[telling,x]", "covariates=[copy]", "covariates=[copy] propensity.clip=0", "covariates=[echo]",
		"covariates=[gappy]", "covariates=[unit] categorical=[unit]", "outcome=gappy", "outcome=gappy missing=drop",
		"treatment=dose", "treatment=dose estimand=att", "treatment=coded", "treatment=three", "treatment=rare",
		"treatment=three control=1 estimators=[matching]", "cluster=few", "cluster=a", "cluster=few,unit", "id=unit",
		"instrument=coin", "mediator=uptake", "allocation=[0.1,0.9]", "first_treated=all", "matching.caliper=0.1",
		"estimand=ato", "estimators=[late]", "propensity.trim=0.4", "placebo.outcomes=[uptake]",
		"crossfit.folds=500", "graph=dag{u[latent];u->a;u->y;a->uptake;uptake->y} covariates=null",
	}
)

// An attempt is what came of a study.
type attempt struct {
	result   *result.Result
	refusals []*fault.Error
}

func try(t *testing.T, data *table.Table, keys string, advice ...string) attempt {
	t.Helper()
	const common = "{outcome: y, covariates: [x], learners: linear, crossfit: {folds: 2}, " +
		"placebo: {permutations: 0}, sensitivity: false}"
	file, err := studyfile.Parse("study", []byte(common))
	for assignment := range strings.FieldsSeq(keys) {
		err = errors.Join(err, file.Set(assignment))
	}
	if strings.Contains(keys, "covariates=null") {
		file.Spec.Covariates = nil
	}
	for _, key := range advice {
		err = errors.Join(err, follow(file, key))
	}
	if err != nil {
		t.Fatalf("%s, with %s: %v", keys, advice, err)
	}
	out, err := pipeline.Run(t.Context(), file.Spec, pipeline.Options{Table: data, Threads: 1})
	if err == nil {
		return attempt{result: out.Result}
	}
	if len(fault.All(err)) == 0 {
		t.Fatalf("%s, with %s: %v", keys, advice, err)
	}
	return attempt{refusals: fault.All(err)}
}

func TestEveryPieceOfAdviceCanBeFollowed(t *testing.T) {
	slow.Test(t)
	data := troubled(t)
	for _, d := range design.All[1:] {
		if !strings.Contains(strings.Join(soundStudies, " "), "design="+d.Name) {
			t.Errorf("no study of the %s design is provoked", d.Name)
		}
	}
	for _, sound := range soundStudies {
		t.Run(sound, func(t *testing.T) {
			t.Parallel()
			followed := 0
			for _, provocation := range provocations {
				keys := sound + " " + provocation
				first := try(t, data, keys)
				followed += followAdvice(t, data, keys, first.result) + followHints(t, data, keys, first.refusals)
			}
			if followed == 0 {
				t.Error("no advice was found")
			}
		})
	}
}

// followAdvice requires a study that ran to run still with each key that its checks and notes suggest.
func followAdvice(t *testing.T, data *table.Table, keys string, r *result.Result) int {
	t.Helper()
	if r == nil {
		return 0
	}
	texts := slices.Clone(r.Notes)
	for _, c := range r.Checks {
		texts = append(texts, c.Message, c.Advice)
	}
	ways := suggestions(strings.Join(texts, "\n"))
	slices.SortFunc(ways, slices.Compare)
	ways = slices.CompactFunc(ways, slices.Equal)
	for _, way := range ways {
		if refusals := try(t, data, keys, way...).refusals; refusals != nil {
			t.Errorf("%s is advised %s, and then refused: %v", keys, way, refusals[0])
		}
	}
	return len(ways)
}

// followHints requires each key that a refusal suggests to lift it, and not to be refused itself.
func followHints(t *testing.T, data *table.Table, keys string, refusals []*fault.Error) (followed int) {
	t.Helper()
	for _, refusal := range refusals {
		for _, way := range suggestions(refusal.Hint) {
			followed++
			for _, again := range try(t, data, keys, way...).refusals {
				top, _, _ := strings.Cut(again.Key, ".")
				known := slices.ContainsFunc(refusals, func(e *fault.Error) bool { return e.What == again.What })
				suggested := strings.Contains(strings.Join(way, ""), "`"+top+":")
				if again.What == refusal.What || !known && suggested {
					t.Errorf("%s is hinted %s, and then refused: %v", keys, way, again)
				}
			}
		}
	}
	return followed
}

// Advice that no provocation reaches must at least name keys and flags that exist.
func TestEveryKeyAndFlagThatAMessageNamesExists(t *testing.T) {
	flagsOf := map[string]map[string]bool{"": {}}
	var collect func(cmd *cobra.Command)
	collect = func(cmd *cobra.Command) {
		own := map[string]bool{}
		cmd.InitDefaultHelpFlag()
		cmd.Flags().VisitAll(func(f *pflag.Flag) { own[f.Name], flagsOf[""][f.Name] = true, true })
		if cmd.HasParent() && cmd.Parent().Name() == "decide" && cmd.Name() != "policy" { // Policy also serves apply.
			flagsOf[strings.ReplaceAll(cmd.Name(), "-", "")] = own
		}
		for _, sub := range cmd.Commands() {
			collect(sub)
		}
	}
	collect(rootCommand(&console{}))
	for path, texts := range messages(t, "internal", "nuisance", "pipeline", "io", "reports") {
		flags := flagsOf[""]
		if own := flagsOf[filepath.Base(filepath.Dir(path))]; own != nil {
			flags = own
		}
		for _, match := range suggestedFlag.FindAllStringSubmatch(texts, -1) {
			if !flags[match[1]] {
				t.Errorf("%s names --%s, which its command lacks", path, match[1])
			}
		}
	}
	for path, texts := range messages(t, "internal/study", "internal/design", "internal/attack", "internal/stat") {
		for _, advice := range slices.Concat(suggestions(texts)...) {
			if err := follow(&studyfile.File{}, advice); err != nil {
				t.Errorf("%s advises %s: %v", path, advice, err)
			}
		}
	}
}

// messages returns the quoted strings of each of the product's Go files in the folders, one to a line.
func messages(t *testing.T, folders ...string) map[string]string {
	t.Helper()
	all, quoted := map[string]string{}, regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`)
	for _, folder := range folders {
		err := filepath.WalkDir(filepath.Join(root, folder), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "dev" {
				return fs.SkipDir
			}
			if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
				all[path] = string(bytes.Join(quoted.FindAll(contents(t, path), -1), []byte("\n")))
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func TestHintsSayWhatTheyWouldChange(t *testing.T) {
	data := troubled(t)
	for keys, want := range map[string]string{
		"treatment=a cluster=few,unit": "takes one column",
		"treatment=a mediator=uptake":  "direct and an indirect",
	} {
		if refusals := try(t, data, keys).refusals; len(refusals) != 1 || !strings.Contains(refusals[0].Hint, want) {
			t.Errorf("%s is refused with %v, which should say %q", keys, refusals, want)
		}
	}
}

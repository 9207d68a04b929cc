// Package label chooses which rows to label next, so that a model of the outcome improves with few labels.
package label

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/features"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// Options name the columns, and say how to choose.
type Options struct {
	Outcome    string
	Covariates []string
	ID         string
	Batch      int
	Method     string
	Learner    spec.Learner // of each member of the ensemble; by default a small forest
	Seed       num.Seed
}

const (
	mostBatch    = 10_000
	fewestLabels = 10 // that an ensemble learns from
)

func (o Options) learner() spec.Learner {
	if o.Learner.Kind == "" {
		return spec.Learner{Kind: "forest", Rounds: 20}
	}
	return o.Learner
}

// Need says what to load.
func (o Options) Need() decide.Need {
	return decide.Need{
		Columns: append([]string{o.Outcome, o.ID}, o.Covariates...),
		Work:    decide.Work{Learners: []spec.Learner{o.learner()}, Vectors: 2 * members},
	}
}

// A Result is the rows to label next.
type Result struct {
	decide.Report
	Method string `json:"method"`
	// Rows count from 1 in the file, without its header. The first is the most worth labelling.
	Rows []int `json:"rows"`
	// Scores holds each row's by the method. They are null where there were too few labels to learn from.
	Scores  []result.Number `json:"scores"`
	Labeled int             `json:"labeled"`
}

func (o Options) validate() error {
	problems := []error{nuisance.CheckLearner(o.learner())}
	if o.Batch < 1 || o.Batch > mostBatch {
		problems = append(problems, fault.New("--batch is %d, and must be from 1 to %s", o.Batch, num.Count(mostBatch)))
	}
	if !slices.Contains(Methods(), o.Method) {
		problems = append(problems,
			fault.New("unknown --method %q", o.Method).Try("%s", fault.Suggest(o.Method, Methods())))
	}
	return errors.Join(problems...)
}

// outcomeOf returns the labels as numbers. Two words are coded 0 and 1.
func outcomeOf(log decide.Log, name string) (*table.Column, error) {
	c, err := log.Lookup("--outcome", name)
	if err != nil {
		return nil, err
	}
	levels := decide.LevelsOf(c)
	switch {
	case len(levels.Names) <= 2:
		return table.Numbers(name, num.Map(c.Len(), func(i int) float64 {
			if levels.Of[i] < 0 {
				return math.NaN()
			}
			return float64(levels.Of[i])
		})), nil
	case c.Kind() == table.Category:
		return nil, fault.New("the outcome %q has the labels %s, and must be a number or have two",
			name, fault.List(levels.Names)).At("%s", log.Name).
			Try("if one means no label yet, name it in --na-values; else derive one label against the rest")
	}
	return log.Like(name, c.Kind())
}

// Run chooses a batch among the rows that lack the outcome.
func Run(ctx context.Context, f study.Fitter, log decide.Log, o Options) (*Result, error) {
	y, yErr := outcomeOf(log, o.Outcome)
	x, xErr := log.Select("--covariates", o.Covariates, o.Outcome, o.ID)
	if err := errors.Join(o.validate(), yErr, xErr); err != nil {
		return nil, err
	}
	pool := num.Where(y.Len(), func(i int) bool { return math.IsNaN(y.Values()[i]) })
	switch {
	case len(x) == 0:
		return nil, fault.New("--covariates takes no column").Try("name the columns that predict the outcome")
	case len(pool) == 0:
		return nil, fault.New("every row has %q, so none is left to label", o.Outcome).At("%s", log.Name).
			Try("leave it empty in the rows that have no label yet, or name their code in --na-values")
	}
	r := &Result{Report: log.Report("Which rows should be labelled next?", x), Method: o.Method}
	r.Labeled = y.Len() - len(pool)
	set, err := features.New(x, pool, &decide.Report{}) // What it leaves out tells no two rows apart.
	if err != nil {
		return nil, err
	}
	if len(pool) < o.Batch {
		r.Note("The batch is all the %s without a label, where %s were asked for.",
			num.Counted(len(pool), "row"), num.Count(o.Batch))
	}
	scores, informed := num.Filled(y.Len(), 1), r.Labeled >= fewestLabels && !study.FewValues(y, 1)
	if informed {
		e, err := fitEnsemble(ctx, f, x, y, o)
		if err != nil {
			return nil, err
		}
		score := methods[slices.Index(Methods(), o.Method)].score
		for _, i := range pool {
			scores[i] = score(e.forecast(int(i)))
		}
	}
	batch := spreadOut(set, pool, scores, min(o.Batch, len(pool)), o.Seed.For("ties"))
	if !informed {
		scores = num.Filled(y.Len(), math.NaN())
	}
	return r, r.describe(log, o, x, batch, scores)
}

func (r *Result) describe(log decide.Log, o Options, x []*table.Column, batch []int32, scores []float64) error {
	const mostTold = 20
	scores = num.Take(scores, batch)
	r.Rows = num.Map(len(batch), func(k int) int { return log.Row(int(batch[k])) })
	r.Scores = num.Map(len(batch), func(k int) result.Number { return result.Number(scores[k]) })
	told := num.Map(min(mostTold, len(batch)), func(k int) string { return strconv.Itoa(r.Rows[k]) })
	if len(batch) > mostTold {
		told = append(told, num.Count(len(batch)-mostTold)+" more")
	}
	r.Say("Of the %s without %s, label these next: %s.", num.Counted(log.Len()-r.Labeled, "row"), o.Outcome,
		num.Listed(told))
	if math.IsNaN(scores[0]) {
		r.Say("A model needs %d labels that are not all alike, so this batch is only spread over the covariates.",
			fewestLabels)
	} else {
		r.Say("Going by the %s so far, they are where %s, and are spread over the covariates.",
			num.Counted(r.Labeled, "label"), methods[slices.Index(Methods(), o.Method)].words)
	}
	r.Note("Rows chosen in this way are no random sample. Learn a model from them, but estimate a rate, " +
		"an effect or the model's error on rows drawn at random.")
	sheet, err := (&decide.Target{Log: log, ID: o.ID}).Sheet(decide.Names(x))
	if err != nil {
		return err
	}
	sheet.Name, sheet.Columns = "batch.csv", append(decide.Take(sheet.Columns, batch), table.Numbers("score", scores))
	t := result.Table{Caption: "Rows count from 1, without the header.", Columns: []string{"Row", "Score"}}
	for k, row := range r.Rows {
		t.Rows = append(t.Rows, []result.Value{result.Text(strconv.Itoa(row)), result.Num(scores[k])})
	}
	r.Sheets = append(r.Sheets, sheet)
	r.Show("batch", "The batch", decide.Shorten(t, sheet.Name))
	return nil
}

package nuisance

import (
	"cmp"
	"context"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/boost"
	"github.com/causal/causal/nuisance/internal/learn/forest"
	"github.com/causal/causal/nuisance/internal/learn/lasso"
	"github.com/causal/causal/nuisance/internal/learn/linear"
	"github.com/causal/causal/nuisance/internal/learn/mlp"
	"github.com/causal/causal/nuisance/internal/learn/python"
	"github.com/causal/causal/nuisance/internal/learn/rules"
	"github.com/causal/causal/nuisance/internal/learn/tree"
	"github.com/causal/causal/pipeline/spec"
)

// A learnerKind is one line of the learner table. It has either build or ensemble.
type learnerKind struct {
	name string
	// build checks the options and fills in their defaults.
	build func(spec.Learner) (learn.Learner, error)
	// ensemble cross-fits other kinds and combines their out-of-fold predictions.
	ensemble func(context.Context, *Engine, Folds, Model) (Prediction, error)
	// options are the keys that an ensemble takes.
	options []string
	// influence, for an unpenalised linear model, gives the sandwich term: from an
	// estimate's derivative in each row's prediction, each row's influence on it.
	influence func(ctx context.Context, d learn.Data, fitted []float64) (func(gradient []float64) []float64, error)
	// internal kinds serve only as members of auto.
	internal bool
	shares   sharing
}

// learnerKinds is the learner table. The first is the default.
func learnerKinds() []learnerKind {
	return []learnerKind{
		{name: "auto", ensemble: fitAuto},
		{name: "mean", build: linear.NewMean, influence: meanInfluence},
		{name: "linear", build: linear.New, influence: linearInfluence, shares: sharesPasses},
		{name: "ridge", build: linear.NewRidge},
		{name: "tree", build: tree.New},
		{name: "forest", build: forest.New},
		{name: "lasso", build: lasso.New},
		{name: "boost", build: boost.New},
		{name: "mlp", build: mlp.New},
		{name: "stack", ensemble: fitStack, options: []string{"members"}},
		{name: "rank_ridge", build: altered(linear.NewRidge, learn.Ranked), internal: true},
		{name: "averaged_rules", build: rules.NewAveraged, internal: true},
		{name: "rules", build: rules.New, internal: true, shares: sharesSearch},
		{name: "log_lasso", build: lasso.NewLogged, internal: true, shares: sharesSearch},
		{name: "lasso_boost", build: lasso.NewBoosted, internal: true, shares: sharesSearch},
		{name: "hasty_rules", build: altered(rules.New, learn.Hasty), internal: true, shares: sharesSearch},
		{name: "hasty_log_lasso", build: altered(lasso.NewLogged, learn.Hasty), internal: true, shares: sharesSearch},
		{
			name: "hasty_lasso_boost", build: altered(lasso.NewBoosted, learn.Hasty),
			internal: true, shares: sharesSearch,
		},
	}
}

type builder = func(spec.Learner) (learn.Learner, error)

func altered(build builder, alter func(learn.Learner) learn.Learner) builder {
	return func(s spec.Learner) (learn.Learner, error) {
		l, err := build(s)
		return alter(l), err
	}
}

func kindOf(l spec.Learner) (learnerKind, error) {
	if l.Kind == python.Kind {
		return pythonKind(), nil
	}
	kinds := learnerKinds()
	var names []string
	for _, kind := range kinds {
		if kind.name == cmp.Or(l.Kind, kinds[0].name) {
			return kind, nil
		}
		if !kind.internal {
			names = append(names, kind.name)
		}
	}
	return learnerKind{}, fault.New("unknown learner %q", l.Kind).Try("%s", fault.Suggest(l.Kind, names))
}

func newLearner(l spec.Learner) (learn.Learner, error) {
	kind, err := kindOf(l)
	if err != nil {
		return nil, err
	}
	if kind.build == nil {
		return nil, fault.New("the learner %q is not a single fit", kind.name)
	}
	return kind.build(l)
}

// CheckLearner returns an error if l names an unknown kind, or options that its kind does not take.
func CheckLearner(l spec.Learner) error {
	kind, err := kindOf(l)
	switch {
	case err != nil:
		return err
	case kind.internal:
		return fault.New("the learner %q serves only as a member of auto", l.Kind).Try("use `auto`")
	case kind.build == nil:
		return checkEnsemble(l)
	}
	_, err = kind.build(l)
	return err
}

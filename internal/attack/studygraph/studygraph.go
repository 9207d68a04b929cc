// Package studygraph holds a study to its causal graph: the graph picks the
// covariates where the study gives none, and reviews them in any case.
package studygraph

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/glob"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/stat/graph"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/spec"
)

const key = "graph"

// Inline returns the study with its graph's text in place of the file's name, so that it stands alone.
// The notes say what was assumed in reading the file.
func Inline(s spec.Spec) (inlined spec.Spec, notes []string, err error) {
	if s.Graph == "" {
		return s, nil, nil
	}
	if graph.IsText(s.Graph) {
		_, err := graph.Parse(key, s.Graph)
		for _, problem := range fault.All(err) { // The study file gives the key's own line.
			line, column, _ := strings.Cut(strings.TrimPrefix(problem.Where, key+":"), ":")
			problem.What = "line " + line + ", column " + column + " of the graph: " + problem.What
			problem.Where = ""
			problem.Key = key
		}
		return s, nil, err
	}
	text, notes, err := graph.File.ReadFile(s.Graph)
	if err != nil {
		return s, nil, err
	}
	_, err = graph.Parse(s.Graph, text)
	s.Graph = text
	if !graph.IsText(text) {
		s.Graph += "\n"
	}
	return s, notes, err
}

// A Bound is a study's graph, matched with its data and its roles.
type Bound struct {
	// Graph has the nodes that the data lacks, which are listed in Unmeasured, marked latent.
	Graph      *graph.Graph
	Unmeasured []string
	Treatment  string
	Outcomes   []string
	// Claim is what the study's design needs of the graph.
	Claim study.Claim

	effects   []*graph.Effect // one for each of Outcomes
	study     spec.Spec
	available []string
}

// Bind matches the inlined graph of s with the columns that the data has.
func Bind(s spec.Spec, available []string) (*Bound, error) {
	g, err := graph.Parse(key, s.Graph)
	if err != nil {
		return nil, err
	}
	b := &Bound{Treatment: treatmentOf(s), Claim: design.Of(s).Claim(s), study: s, available: available}
	if s.Treatment == "" && !g.Has(b.Treatment) && len(g.Exposures) == 1 {
		b.Treatment = g.Exposures[0] // A panel may have no column for the treatment itself.
	}
	for _, o := range s.Outcome {
		switch {
		case study.IsTimed(o) && !g.Has(o.Name) && g.Has(o.Event):
			b.Outcomes = append(b.Outcomes, o.Event)
		case o.Numerator == "" || g.Has(o.Name):
			b.Outcomes = append(b.Outcomes, o.Name)
		default:
			b.Outcomes = append(b.Outcomes, o.Numerator, o.Denominator)
		}
	}
	b.Unmeasured = slices.DeleteFunc(g.Observed(), func(name string) bool {
		return slices.Contains(available, name) || name == b.Treatment || slices.Contains(b.Outcomes, name)
	})
	b.Graph = g.Hide(b.Unmeasured)
	for _, outcome := range b.Outcomes {
		e, err := b.Graph.Effect(b.Treatment, outcome)
		if err != nil {
			return nil, keyed(err)
		}
		b.effects = append(b.effects, e)
	}
	_, err = b.Review(nil)
	return b, keyed(err)
}

func keyed(err error) error {
	for _, problem := range fault.All(err) {
		problem.Key = key
	}
	return err
}

// treatmentOf returns the column that says who was treated, or "" if the study has none.
func treatmentOf(s spec.Spec) string { return design.Of(s).UseWith(s, study.Assigns).Column }

// Review returns what the graph holds against the study's roles with those covariates.
func (b *Bound) Review(covariates []string) (all []graph.Finding, err error) {
	for _, e := range b.effects {
		findings, err := b.Claim.Review(e, covariates)
		if err != nil {
			return nil, err
		}
		for _, f := range findings {
			if !slices.Contains(all, f) {
				all = append(all, f)
			}
		}
	}
	return all, nil
}

// Answer returns what the graph allows for the first outcome.
func (b *Bound) Answer(limit int) *graph.Answer { return b.effects[0].Answer(limit) }

// Choose returns covariates against which the graph holds nothing, for every outcome at once.
func (b *Bound) Choose() ([]string, error) {
	s := b.study
	barred := slices.Concat(b.Outcomes, design.Of(s).ColumnsWith(s, study.NotAdjusted))
	for _, pattern := range s.Exclude {
		barred = append(barred, glob.Match(pattern, b.Graph.Observed())...)
	}
	var unions, singles [][]string
	for _, e := range b.effects {
		for k, proposal := range b.Claim.Propose(e, barred) {
			if k == len(unions) {
				unions = append(unions, nil)
			}
			unions[k] = slices.Compact(slices.Sorted(slices.Values(append(unions[k], proposal...))))
			singles = append(singles, proposal)
		}
	}
	var obstacle *graph.Finding
	for _, covariates := range append(unions, singles...) {
		findings, _ := b.Review(covariates)
		i := slices.IndexFunc(findings, func(f graph.Finding) bool { return f.Biased })
		if i < 0 {
			return append([]string{}, covariates...), nil
		}
		obstacle = cmp.Or(obstacle, &findings[i])
	}
	return nil, b.refusal(obstacle)
}

func (b *Bound) refusal(obstacle *graph.Finding) error {
	what := "by the graph, no choice of covariates removes the bias. " + obstacle.String()
	if len(b.Unmeasured) > 0 {
		what += " The data has no column for " + fault.List(b.Unmeasured) + "."
	}
	hint := b.otherDesigns() + "`causal identify` says what the graph allows; to run anyway, list `covariates`"
	unused := slices.DeleteFunc(slices.Clone(b.available), b.Graph.Has)
	for _, name := range b.Unmeasured {
		nearest := fault.Nearest(name, unused)
		if nearest != "" && (len(name) > 3 || strings.EqualFold(name, nearest)) {
			hint = fmt.Sprintf("is the node %q the column %q? If not, %s", name, nearest, hint)
			break
		}
	}
	return fault.New("%s", what).In(key).Try("%s", hint)
}

// otherDesigns names those that the graph allows, for a study of one outcome that leans on its covariates alone.
func (b *Bound) otherDesigns() string {
	if len(b.effects) > 1 || len(b.Claim.Roles) > 0 {
		return ""
	}
	var ways []string
	answer := b.Answer(1)
	for _, d := range design.All {
		if d.Suggest == nil {
			continue
		}
		if keys := d.Suggest(answer); keys != "" {
			ways = append(ways, fmt.Sprintf("`design: %s` with %s%s", d.Name, keys, d.Caveat))
		}
	}
	if ways == nil {
		return ""
	}
	return "try " + strings.Join(ways, ", or ") + "; "
}

// Resolve returns a study, whose graph is inlined, with the graph's choice of
// covariates if it gives none, and the columns that the graph's check reads.
func Resolve(s spec.Spec, available []string) (resolved spec.Spec, reads []string, err error) {
	if s.Graph == "" || len(s.Outcome) == 0 || treatmentOf(s) == "" {
		return s, nil, nil // A missing role is reported elsewhere.
	}
	b, err := Bind(s, available)
	if err != nil {
		return s, nil, err
	}
	if s.Covariates == nil {
		s.Covariates, err = b.Choose()
		isFixed := func(name string) bool { return slices.Contains(s.FixedEffects, name) }
		s.Covariates = slices.DeleteFunc(s.Covariates, isFixed)
	}
	return s, b.Graph.Observed(), err
}

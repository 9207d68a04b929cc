package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/causal/causal/internal/attack/studygraph"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/graph"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// shownSets is the most adjustment sets that a report lists.
const shownSets = 5

// checkGraph holds the study to its graph, and the graph to the data. Its value
// counts the paths by which the graph says that the estimate is biased.
func checkGraph(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	s := in.Study
	if s.Spec.Graph == "" {
		return study.Skipped("The study has no graph."), nil
	}
	rows := s.Rows().Table
	b, err := studygraph.Bind(s.Spec, rows.Names())
	if err != nil {
		return study.Verdict{}, err
	}
	adjusted := slices.Concat(s.Spec.Covariates, s.Spec.FixedEffects)
	findings, err := reviewConditions(b, adjusted, slices.Concat(in.Study.FilterReads, s.Spec.By))
	if err != nil {
		return study.Verdict{}, err
	}
	answer := b.Answer(graph.DefaultLimit)
	cluster := rows.Column(cmp.Or(s.Spec.Cluster, s.Design.UseWith(s.Spec, study.NamesUnit).Column))
	if s.Spec.Strata != "" {
		cluster = s.ClusterColumn()
	}
	if err := graph.TestAll(ctx, answer.Independences, s.Column, rows.Len(), cluster); err != nil {
		return study.Verdict{}, err
	}
	tested, rejected := graph.Verdict(answer.Independences)
	biased := slices.DeleteFunc(slices.Clone(findings), func(f graph.Finding) bool { return !f.Biased })
	section := graphSection(s, b, answer, findings)

	if len(biased) > 0 {
		const advice = "Change the study or the graph. " +
			"Without `covariates`, the graph picks valid ones if there are any."
		return l.Judge(float64(len(biased)), "By the graph, the estimate is biased. "+biased[0].String(),
			advice, section), nil
	}
	f := l.Judge(0, "By the graph, "+b.Claim.Words+".", "", section)
	if len(findings) > 0 {
		f.Status = result.Warn
		f.Message += " " + findings[0].String()
		f.Advice = "Leave that covariate out, or correct the graph."
	}
	if rejected > 0 {
		f.Status = result.Warn
		f.Message += " " + tested
		f.Advice = "Look for an edge or a hidden cause between the variables of each rejected independence."
	}
	return f, nil
}

// reviewConditions reviews the covariates, and then the columns that pick out
// rows, since keeping or grouping rows by a variable conditions on it too.
func reviewConditions(b *studygraph.Bound, covariates, selectors []string) ([]graph.Finding, error) {
	findings, err := b.Review(covariates)
	if err != nil || len(selectors) == 0 {
		return findings, err
	}
	more, err := b.Review(slices.Concat(covariates, selectors))
	for _, f := range more {
		if f.Biased && f.Kind != "backdoor" && !slices.Contains(findings, f) {
			f.Message = "Choosing rows with `where` or `by` acts like adjusting. " + f.Message
			findings = append(findings, f)
		}
	}
	return findings, err
}

func graphSection(s study.Study, b *studygraph.Bound, answer *graph.Answer, findings []graph.Finding) result.Section {
	roles := map[string]string{b.Treatment: "treatment"}
	maps.Copy(roles, b.Claim.Roles)
	for role, names := range map[string][]string{"covariate": s.Spec.Covariates, "outcome": b.Outcomes} {
		for _, name := range names {
			roles[name] = role // No column has two of these roles.
		}
	}
	sentences := []string{"The covariates are " + graph.Braces(s.Spec.Covariates) + "."}
	if chosen, err := b.Choose(); err == nil && slices.Equal(chosen, slices.Sorted(slices.Values(s.Spec.Covariates))) {
		sentences = append(sentences, "They are the graph's own choice.")
	} else if err == nil {
		sentences = append(sentences, "The graph's own choice is "+graph.Braces(chosen)+".")
	}
	if sets := answer.AdjustmentSets; len(sets) > 0 {
		shown := num.Map(min(len(sets), shownSets), func(k int) string { return graph.Braces(sets[k]) })
		listed := strings.Join(shown, ", ")
		if len(sets) > shownSets {
			listed += " and more, which `causal identify` lists"
		}
		sentences = append(sentences, fmt.Sprintf("Minimal adjustment sets for %s: %s.", answer.Outcome, listed))
	}
	if len(b.Unmeasured) > 0 {
		unmeasured := strings.Join(b.Unmeasured, ", ")
		sentences = append(sentences, "The data has no column for "+unmeasured+", taken as latent.")
	}
	blocks := []result.Block{{Text: strings.Join(sentences, " ")}}
	for _, f := range findings {
		blocks = append(blocks, result.Block{Text: f.String()})
	}
	tested, _ := graph.Verdict(answer.Independences)
	if slices.Contains(answer.Capped, "independences") {
		tested += fmt.Sprintf(" The graph implies more than the %d that are listed.", answer.Limit)
	}
	blocks = append(blocks, result.Block{Figure: b.Graph.Figure(roles)}, result.Block{Text: tested})
	if len(answer.Independences) > 0 {
		blocks = append(blocks, result.Block{Table: independenceTable(answer.Independences)})
	}
	return result.Section{ID: "graph", Title: "The causal graph", Blocks: blocks}
}

// independenceTable lists the rejected first.
func independenceTable(implied []graph.Independence) *result.Table {
	columns := []string{"Should be independent", "Given", "Partial correlation", "Adjusted p", "Verdict"}
	t := &result.Table{Columns: columns}
	for _, rejected := range []bool{true, false} {
		for _, in := range implied {
			if in.Test.Rejected != rejected {
				continue
			}
			given := strings.Join(in.Given, ", ")
			row := []string{in.X + " and " + in.Y, given, "", "", "not tested: " + in.Test.Skipped}
			if in.Test.Skipped == "" {
				row[2], row[3] = fmt.Sprintf("%.3f", in.Test.Correlation), fmt.Sprintf("%.2g", in.Test.PAdjusted)
				row[4] = map[bool]string{true: "rejected", false: "fits"}[rejected]
			}
			t.Rows = append(t.Rows, num.Map(len(row), func(k int) result.Value { return result.Text(row[k]) }))
		}
	}
	return t
}

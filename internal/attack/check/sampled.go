package check

import (
	"context"
	"fmt"
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/tally"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// runOne runs a check. Where the rows were streamed, it gives the check what it can use, and says if that is a sample.
func runOne(ctx context.Context, c study.Check, in study.Case, l study.Limits) (study.Verdict, error) {
	if in.Whole == nil {
		return c.Run(ctx, in, l)
	}
	if c.AllRows {
		in.Findings = *in.Whole
	}
	v, err := c.Run(ctx, in, l)
	if err != nil || v.AllRows || c.AllRows && !v.Sampled || v.Status == result.Skipped && v.Sections == nil {
		return v, err
	}
	v.Message += " This used " + in.Study.SampleWords() + "."
	for k := range v.Sections {
		v.Sections[k].Blocks = append(v.Sections[k].Blocks, in.Study.SampleBlock())
	}
	return v, nil
}

// heaviest is the influence check over all of a streamed table's rows or clusters, unless those are few.
func heaviest(in study.Case, l study.Limits) (_ study.Verdict, judged bool) {
	const few = 3
	if in.Whole == nil || in.Whole.Study.Tally.Sums().Independent(0) <= tally.FewClusters {
		return study.Verdict{}, false
	}
	in.Findings = *in.Whole
	book, f := in.Study.Tally, study.Skipped("")
	units, noun := book.Sums().Heaviest.Units, in.Study.IndependentNoun()
	for k, e := range in.Estimates {
		gradient := tally.GradientOf(in.Effects[k].Influence())
		shifts := num.Map(len(units), func(u int) float64 { return gradient.At(units[u].Terms) })
		top, _ := apart(shifts, few, 0)
		if top == nil {
			top = largest(shifts, 1, reach{})
		}
		if !interpret.IsHeadline(e) || len(top) == 0 {
			continue
		}
		shift, rest := 0.0, book.Product(gradient, gradient)
		for _, r := range top {
			shift, rest = shift+shifts[r.at], rest-r.size*r.size
		}
		names := someOf(len(top), func(j int) string {
			row := fmt.Sprint("row ", units[top[j].at].Position+1)
			if book.Clustered {
				return "the cluster of " + row
			}
			return row
		})
		u := unitOf(in, e.Outcome)
		message := fmt.Sprintf("Of all %s, without %s the effect on %s would be about %s, and not %s.",
			num.Counted(book.Independent(gradient), noun), names, qualified(e.Outcome, e.By),
			u.amount(e.Estimate-result.Number(shift)), u.digits(e.Estimate))
		const advice = "Check the data there. If it is right, say that the result rests on it, " +
			"and compare a run that leaves it out with `where`."
		f = graver(f, l.Judge(math.Sqrt(shift*shift/max(rest, shift*shift*1e-12)), message, advice))
	}
	return f, f.Status != result.Skipped
}

// influenceOfAll is [influence], of which a streamed table leaves only the search for wild values to its sample.
func influenceOfAll(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	f, judged := heaviest(in, l)
	if !judged {
		return influence(ctx, in, l)
	}
	if wild := judgeWildValues(in, l); wild.Advice != "" && (f.Status != result.Fail || wild.Status == result.Fail) {
		return wild, nil
	}
	if f.Status == result.Pass {
		f.Message = fmt.Sprintf("No %s carries the estimate. %s", in.Study.IndependentNoun(), f.Message)
	}
	f.Message += " The search for wild values among the covariates used " + in.Study.SampleWords() + "."
	f.AllRows = true
	return f, nil
}

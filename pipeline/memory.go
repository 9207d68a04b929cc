package pipeline

import (
	"cmp"
	"context"

	"github.com/causal/causal/internal/memory"
	"github.com/causal/causal/internal/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

func (o Options) memoryLimit() memory.Size { return cmp.Or(memory.Size(o.Memory), memory.Available()) }

// demand describes a study's need for memory, from what is known before its data is decoded.
func demand(ctx context.Context, s spec.Spec, rows, columns int) memory.Study {
	const rowsAtOnce = 4_000_000 // as in design.Study.Breadth
	m := memory.Study{
		Rows: rows, Columns: columns + len(s.Derive) + len(s.Categorical), Copied: s.Where != "" || s.Missing == "drop" || s.Propensity.Trim > 0,
		Outcomes: max(1, len(s.Outcome)), Estimators: cmp.Or(len(s.Estimators), 5), Fits: num.Threads(ctx),
	}
	if !s.Placebo.Off || !s.Sensitivity.Off || s.Bootstrap > 0 || s.Crossfit.Repeats > 1 {
		m.Reruns = max(1, min(num.Threads(ctx), rowsAtOnce/max(rows, 1)))
	}
	for _, l := range []spec.Learner{s.Learners.Outcome, s.Learners.Treatment} {
		m.Scratch = max(m.Scratch, memory.Size(nuisance.Bytes(l, rows, columns)))
	}
	return m
}

// demandOf is [demand] for a table that has been read.
func demandOf(ctx context.Context, s spec.Spec, t *table.Table) memory.Study {
	const header = 16
	m := demand(ctx, s, t.Len(), len(t.Names()))
	for _, c := range t.Columns() {
		for _, level := range c.Levels() {
			m.Text += memory.Size(header + len(level))
		}
	}
	return m
}

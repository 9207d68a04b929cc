package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/input/prepare"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

func (o Options) memoryLimit() memory.Size { return cmp.Or(memory.Size(o.Memory), memory.Available()) }

// admit fits a study that holds all its rows within the limit, or refuses it and says why it was not streamed.
func (o Options) admit(m memory.Study, s spec.Spec, unstreamed error) (memory.Study, error) {
	m, err := m.Within(o.memoryLimit())
	if err == nil {
		return m, nil
	}
	if unstreamed == nil && m.Rows > fewestHeld && unstreamable(s) == "" {
		problem := fault.All(err)[0]
		problem.Hint = fmt.Sprintf("set `crossfit: {train_rows: %d}`, so that the models learn from so many rows "+
			"and the rest are streamed; or %s", fewestHeld, problem.Hint)
	}
	if m.Rows <= fewestHeld { // Streaming would hold them all too.
		unstreamed = nil
	}
	return m, errors.Join(err, unstreamed)
}

// surelyKept returns how many of the rows read are known to be analysed, before any has been looked at.
func surelyKept(s spec.Spec, rows int) int {
	if s.Where != "" {
		return 0
	}
	return rows
}

// demand describes a study's need for memory, from the shape of its data.
func demand(ctx context.Context, s spec.Spec, rows, kept, columns int) memory.Study {
	d := design.Of(s)
	own := d.Memory(s)
	m := memory.Study{
		Rows: rows, Kept: kept, Columns: columns + len(s.Derive) + len(s.Categorical), Trimmed: s.Propensity.Trim > 0,
		Outcomes: max(1, len(s.Outcome)), Estimators: cmp.Or(len(s.Estimators), own.Estimators), Vectors: own.Vectors,
		Fits: num.Threads(ctx),
	}
	if !s.Placebo.Off || !s.Sensitivity.Off || s.Bootstrap > 0 || s.Crossfit.Repeats > 1 {
		m.Reruns = study.RerunsAtOnce(num.Threads(ctx), kept*max(1, own.Steps))
	}
	if own.Steps > 0 {
		m.Records = min(kept, own.Block(columns)) * own.Steps
	}
	for _, role := range d.Roles {
		m.Scratch = max(m.Scratch, memory.Size(nuisance.Bytes(*role.Of(&s.Learners), max(kept, m.Records), columns)))
	}
	return m
}

// demandOf is [demand] for a table that has been read.
func demandOf(ctx context.Context, s spec.Spec, t *table.Table, kept int) memory.Study {
	m := demand(ctx, s, t.Len(), kept, len(t.Names()))
	m.Text = load.TextSize(t)
	return m
}

// keptBy counts the rows that will be analysed, allowing for those that lack a treatment or an outcome.
func keptBy(p prepare.Prepared, s spec.Spec) int {
	if p.Keep != nil {
		return len(p.Keep)
	}
	lost := 0
	for _, o := range append([]spec.Outcome{{Name: s.Treatment}}, s.Outcome...) {
		if c := p.Table.Column(o.Name); c != nil && (s.Missing == "drop" || s.Missing == "complete") {
			lost = max(lost, c.Missing())
		}
	}
	return p.Table.Len() - lost
}

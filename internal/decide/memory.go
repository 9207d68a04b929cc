package decide

import (
	"context"

	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// Work is what a method holds in memory beside its table, and beside what any study holds for each row.
type Work struct {
	Learners []spec.Learner // those that it fits
	Copies   bool           // it makes a copy of the table
	Vectors  int            // numbers for each row

	Action    string // the column of actions
	PerAction int    // numbers for each row and action
}

// demand describes the need for memory, from the shape of the data.
func (src Source) demand(ctx context.Context, work Work, rows, kept, columns int) memory.Study {
	s := src.Spec
	m := memory.Study{
		Rows: rows, Kept: kept, Columns: columns + len(s.Derive) + len(s.Categorical), Trimmed: work.Copies,
		Outcomes: 1, Estimators: work.Vectors, Fits: num.Threads(ctx),
	}
	for _, learner := range work.Learners {
		m.Scratch = max(m.Scratch, memory.Size(nuisance.Bytes(learner, kept, columns)))
	}
	return m
}

// admit refuses a table, before it is decoded, that is sure to need too much.
func (src Source) admit(ctx context.Context, work Work, rows, columns int) error {
	kept := rows
	if src.Spec.Where != "" {
		kept = 0
	}
	_, err := src.demand(ctx, work, rows, kept, columns).Within(src.Memory)
	return err
}

// plan returns the need for memory, with as many fits at once as the limit allows, of a log made from the table read.
func (src Source) plan(ctx context.Context, work Work, read *table.Table, log Log) (memory.Study, error) {
	if c := log.Column(work.Action); c != nil && c.Kind() != table.Unsupported && work.PerAction > 0 {
		// Each method refuses more actions than it can model, and says so better than a limit on memory would.
		if _, actions := c.Groups(); len(actions) <= MostModelled {
			work.Vectors += work.PerAction * len(actions)
		}
	}
	m := src.demand(ctx, work, read.Len(), log.Len(), len(read.Names()))
	m.Text = load.TextSize(read)
	return m.Within(src.Memory)
}

// Package predict scores a new table with the model of effects that a run stored.
package predict

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/attack/hetero"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/input/recipe"
	"github.com/causal/causal/internal/output/sink"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A Summary says what was scored, and how like the study's rows it is.
type Summary struct {
	Rows int `json:"rows"`
	// RowsUnfamiliar have a level, a value or a gap that the study's rows did not.
	RowsUnfamiliar int                 `json:"rows_unfamiliar"`
	Effects        []Effect            `json:"effects"`
	Columns        []recipe.Comparison `json:"columns"`
	Checks         []result.Check      `json:"checks"`
	Notes          []string            `json:"notes"`
}

// An Effect is one column of the output.
type Effect struct {
	Column  string        `json:"column"`
	Outcome string        `json:"outcome"`
	Arm     string        `json:"arm,omitempty"`
	Mean    result.Number `json:"mean"`
}

// Run writes a row for each of the reader's: its number, its ID, its effects and whether it is unfamiliar.
// With guard, text that a spreadsheet would run as a formula gets an apostrophe.
func Run(ctx context.Context, m *hetero.Model, r *recipe.Reader, out sink.Stream, guard bool) (Summary, error) {
	totals, guarded := make([]float64, len(m.Effects)), false
	write := func(b recipe.Block, effects [][]float64) error {
		exact, shown, err := sheetOf(m, b, effects).Tables()
		if err != nil {
			return err
		}
		if guard && shown != nil {
			exact, guarded = shown, true
		}
		return out.Add(exact)
	}
	err := r.Each(ctx, func(b recipe.Block) error {
		effects, err := m.ScoreBlock(ctx, b)
		if err != nil {
			return err
		}
		for k, values := range effects {
			totals[k] += num.Sum(values)
		}
		return write(b, effects)
	})
	if err == nil && r.Tally.Rows == 0 { // A day without new rows still gets its header.
		var none recipe.Block
		if r.ID != "" {
			none.ID = table.Texts(r.ID, nil)
		}
		err = write(none, make([][]float64, len(m.Effects)))
	}
	if err != nil {
		return Summary{}, err
	}
	s := Summary{Rows: r.Tally.Rows, RowsUnfamiliar: r.Tally.Unfamiliar, Columns: r.Tally.Compare()}
	s.Checks, s.Notes = r.Tally.Checks(), append([]string{}, slices.Concat(r.Notes(), m.Caveats())...)
	for k, e := range m.Effects {
		s.Effects = append(s.Effects, Effect{e.Column, e.Outcome, e.Arm, result.Number(totals[k] / float64(s.Rows))})
	}
	if guarded {
		s.Notes = append(s.Notes, "Text that a spreadsheet would run as a formula starts with an apostrophe. "+
			"A .parquet file has it unchanged.")
	}
	return s, out.Close()
}

func sheetOf(m *hetero.Model, b recipe.Block, effects [][]float64) decide.Sheet {
	rows := num.Map(len(b.Unfamiliar), func(i int) float64 { return float64(b.First + i + 1) })
	columns := []*table.Column{table.Numbers("row", rows)}
	for k, e := range m.Effects {
		columns = append(columns, table.Numbers(e.Column, effects[k]))
	}
	columns = append(columns, table.Numbers("unfamiliar", b.Unfamiliar))
	if id := b.ID; id != nil {
		for slices.Contains(decide.Names(columns), id.Name()) {
			id = id.Renamed(id.Name() + "_")
		}
		columns = slices.Insert(columns, 1, id)
	}
	return decide.Sheet{Columns: columns}
}

// Text returns the summary for people, but for the checks that warn.
func (s Summary) Text(file string) string {
	lines := []string{fmt.Sprintf("Scored %s, in %s.", num.Counted(s.Rows, "row"), file)}
	for _, e := range s.Effects {
		if s.Rows > 0 {
			lines = append(lines, fmt.Sprintf("The mean of `%s` is %s.", e.Column, num.Format(float64(e.Mean))))
		}
	}
	for _, c := range s.Checks {
		if c.Status != result.Warn {
			lines = append(lines, c.Message)
		}
	}
	return strings.Join(append(lines, s.Notes...), "\n") + "\n"
}

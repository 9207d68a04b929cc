package policy

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/attack/hetero"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/input/recipe"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// An upgrade moves a row to an arm that gains more, and takes more of the budget.
type upgrade struct {
	row        int32
	from, to   int
	efficiency float64 // the gain for each unit of the budget
	lot        num.Seed
}

// rank gives each listed row an action, by its predicted gains from each arm. Under a budget the upgrades
// are made in order of their efficiency, until it is spent, with ties drawn by lot. It also returns each
// treated row's place in that order, from 1. Both are by the table's row. The weights may be nil.
func (a allowance) rank(gains [][]float64, w []float64, rows []int32) (actions []int, places []float64) {
	actions, places = make([]int, len(gains[0])), num.Filled(len(gains[0]), math.NaN())
	var upgrades []upgrade
	weight := 0.0
	for _, i := range rows {
		upgrades, weight = a.upgrades(upgrades, gains, i), weight+num.Weight(w, i)
	}
	slices.SortStableFunc(upgrades, func(u, v upgrade) int {
		return cmp.Or(cmp.Compare(v.efficiency, u.efficiency), cmp.Compare(u.lot, v.lot))
	})
	room, treated := a.room(weight), 0.0
	for _, u := range upgrades {
		use := (a.use[u.to] - a.use[u.from]) * num.Weight(w, u.row)
		if actions[u.row] != u.from || use > room {
			continue
		}
		if u.from == 0 {
			treated++
			places[u.row] = treated
		}
		actions[u.row], room = u.to, room-use
	}
	return actions, places
}

// upgrades appends a row's, each the most efficient from the one before: the upper hull of its gain against its use.
func (a allowance) upgrades(list []upgrade, gains [][]float64, row int32) []upgrade {
	now, gained, before := 0, 0.0, math.Inf(1)
	for {
		next, most := upgrade{row: row, from: now, lot: num.Seed(0).At(int(row))}, 0.0
		for to := 1; to < len(a.use); to++ {
			gain, use := gains[to-1][row]-gained, a.use[to]-a.use[now]
			if !(gain > 0) || use < 0 {
				continue
			}
			if efficiency := gain / use; efficiency > next.efficiency || efficiency == next.efficiency && gain > most {
				next.to, next.efficiency, most = to, efficiency, gain
			}
		}
		if next.to == 0 {
			return list
		}
		next.efficiency = min(next.efficiency, before) // Rounding must not put it before the one that it follows.
		list, now, gained, before = append(list, next), next.to, gains[next.to-1][row], next.efficiency
	}
}

// ApplyRanking gives each row of a new table an arm by its predicted effects, and spends the budget on that table.
func (r *Result) ApplyRanking(
	ctx context.Context, m *hetero.Model, reader *recipe.Reader, name string,
) (*Applied, error) {
	if len(m.Effects) != len(r.Arms) {
		return nil, fault.New("the stored model is not that of this rule's arms").Try("learn the rule again")
	}
	effects := make([][]float64, len(r.Arms))
	var ids []string
	var unfamiliar []float64
	err := reader.Each(ctx, func(b recipe.Block) error {
		block, err := m.ScoreBlock(ctx, b)
		for k, values := range block {
			effects[k] = append(effects[k], values...)
		}
		unfamiliar = append(unfamiliar, b.Unfamiliar...)
		if b.ID != nil {
			ids = append(ids, num.Map(b.ID.Len(), b.ID.Text)...)
		}
		return err
	})
	n := len(unfamiliar)
	if err != nil || n == 0 {
		return nil, cmp.Or[error](err, fault.New("%s has a header but no rows", name))
	}
	terms := r.terms()
	actions, places := terms.allowance().rank(terms.gains(effects), nil, num.Every(n))

	a := &Applied{Report: decide.NewReport("Whom the ranking treats"), Rows: n}
	a.Data = result.Data{RowsRead: n, RowsUsed: n, Covariates: []string{}, Dropped: []result.Dropped{}}
	a.Notes, a.Checks = append(a.Notes, reader.Notes()...), reader.Tally.Checks()
	a.Say("Rows are treated in order of their predicted gain, for as long as it is positive and any budget lasts.")
	columns := []*table.Column{table.Numbers("row", num.Map(n, func(i int) float64 { return float64(i + 1) }))}
	if reader.ID != "" {
		columns = append(columns, table.Texts(reader.ID, ids))
	}
	columns = append(append(columns, a.count(r, actions, name)...), table.Numbers("rank", places))
	for k, e := range m.Effects {
		columns = append(columns, table.Numbers(e.Column, effects[k]))
	}
	columns = append(columns, table.Numbers("unfamiliar", unfamiliar))
	a.Sheets = []decide.Sheet{{Name: "assignments.csv", Columns: columns}}
	return a, nil
}

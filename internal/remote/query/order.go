package query

import (
	"cmp"
	"context"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/input/source"
	"github.com/causal/causal/io/table"
)

const whyOrder = " The same rows in another order fall into other folds, which moves an estimate that uses models. " +
	"Order them by columns that the query returns and that tell every row apart, as in ORDER BY user_id."

// orderNotes says to order the rows, unless the query is seen to fix their order.
func orderNotes(ctx context.Context, st statement, rows fs.FS) []string {
	terms := st.orderBy()
	if len(terms) == 0 {
		return []string{"The query has no ORDER BY, so the database may return its rows in any order." + whyOrder}
	}
	var keys []string
	whole := false
	t, _, err := source.Read(ctx, load.QueryResult, source.Options{
		FS: rows, Lenient: true, Admit: memory.AdmitTable,
		Select: func(header []string) ([]string, error) {
			keys = columnsOf(terms, header)
			whole = !slices.ContainsFunc(header, func(name string) bool { return !slices.Contains(keys, name) })
			if whole { // Rows that tie are then the same.
				return nil, nil
			}
			return keys, nil
		},
	})
	if whole || err == nil && len(keys) > 0 && !hasTies(t) {
		return nil
	}
	return []string{"The query's ORDER BY may leave ties, which the database returns in any order." + whyOrder}
}

// orderBy returns the terms of the outermost ORDER BY, each without its direction.
func (st statement) orderBy() (terms [][]token) {
	ends := []string{"limit", "offset", "fetch", "for"}
	directions := []string{"asc", "desc", "nulls", "collate"}
	directed := false
	for i, t := range st.tokens {
		top := t.depth == 0
		switch {
		case top && t.is("by") && i > 0 && st.tokens[i-1].is("order"), top && t.is(",") && terms != nil:
			terms, directed = append(terms, nil), false
		case terms == nil:
		case top && slices.ContainsFunc(ends, t.is):
			return terms
		case directed, top && slices.ContainsFunc(directions, t.is):
			directed = true
		default:
			terms[len(terms)-1] = append(terms[len(terms)-1], t)
		}
	}
	return terms
}

// columnsOf returns the columns that the terms name, up to the first term that is anything else.
func columnsOf(terms [][]token, header []string) (columns []string) {
	for _, term := range terms {
		for len(term) > 2 && term[0].name && term[1].is(".") {
			term = term[2:]
		}
		if len(term) != 1 {
			break
		}
		if term[0].is("all") {
			return header
		}
		j := slices.IndexFunc(header, func(name string) bool { return strings.EqualFold(name, term[0].text) })
		if position, err := strconv.Atoi(term[0].text); err == nil && !term[0].quoted {
			j = position - 1
		}
		if j < 0 || j >= len(header) {
			break
		}
		columns = append(columns, header[j])
	}
	return columns
}

// hasTies reports whether two neighbouring rows are the same, as far as their columns can be read.
func hasTies(t *table.Table) bool {
	columns := slices.DeleteFunc(t.Columns(), func(c *table.Column) bool { return c.Kind() == table.Unsupported })
	for i := 1; i < t.Len(); i++ {
		differs := func(c *table.Column) bool {
			return cmp.Compare(c.Values()[i-1], c.Values()[i]) != 0 || c.Spelled() && c.Text(i-1) != c.Text(i)
		}
		if !slices.ContainsFunc(columns, differs) {
			return true
		}
	}
	return false
}

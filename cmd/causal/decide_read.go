package main

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/input/prepare"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// read returns the columns of the command's data that the names or globs take.
func (d *decider) read(ctx context.Context, patterns ...[]string) (decide.Log, error) {
	return readLog(ctx, d.c, d.study.Spec, nil, taking(slices.Concat(patterns...)))
}

// target returns the table named by --apply, or nil if there is none.
func (d *decider) target(ctx context.Context, log decide.Log, patterns []string) (*decide.Target, error) {
	if d.apply == "" {
		return nil, nil
	}
	s := d.study.Spec
	s.Data, s.Where, s.Winsorize, s.Read.Format, s.Read.Sheet = d.apply, "", nil, "", ""
	return readTarget(ctx, d.c, s, log.Spellings(log.Names(), 1), patterns)
}

// readTarget reads a table that lacks the log's outcomes, and so derives only the columns that are asked for.
// Its levels are matched to the known ones, but in a column that is to be read as text.
func readTarget(ctx context.Context, c *console, s spec.Spec, known decide.Spellings, patterns []string) (*decide.Target, error) {
	needed, _ := decide.Behind(s.Derive, patterns)
	if err := decide.CheckPortable(needed, s.Data); err != nil {
		return nil, err
	}
	filtered, _ := prepare.Needs(spec.Spec{Where: s.Where}) // Reading reports a bad expression.
	var wanted []string
	s.Derive, wanted = decide.Behind(s.Derive, slices.Concat(patterns, filtered, []string{s.ID}))
	known, types := maps.Clone(known), s.Read.Types
	s.Read.Types = nil
	for _, t := range types { // The others may be of columns that the table lacks.
		if len(taking(wanted)([]string{t.Column})) > 0 {
			s.Read.Types = append(s.Read.Types, t)
		}
		if t.Type == "text" {
			delete(known, t.Column)
		}
	}
	if len(taking(patterns)([]string{s.ID})) == 0 {
		delete(known, s.ID) // It is copied as it is.
	}
	log, err := readLog(ctx, c, s, known, taking(wanted))
	return &decide.Target{Log: log, ID: s.ID}, err
}

func taking(patterns []string) func(available []string) []string {
	return func(available []string) []string {
		return slices.DeleteFunc(slices.Clone(available), func(name string) bool {
			return !slices.ContainsFunc(patterns, func(pattern string) bool { return pattern != "" && decide.Matches(pattern, name) })
		})
	}
}

// readLog reads the columns that choose picks, derives more, and keeps the rows that the study's filter accepts.
func readLog(ctx context.Context, c *console, s spec.Spec, known decide.Spellings, choose func(available []string) []string) (decide.Log, error) {
	log := decide.Log{Name: s.Data}
	if s.Data == "-" {
		log.Name = "standard input"
	}
	needs, err := prepare.Needs(s)
	if err != nil {
		return log, err
	}
	options := readOptions(c, s)
	options.Select = func(header []string) ([]string, error) {
		log.Header = append(slices.Clone(header), num.Map(len(s.Derive), func(k int) string { return s.Derive[k].Name })...)
		wanted := append(choose(log.Header), needs...)
		names := slices.DeleteFunc(slices.Clone(header), func(name string) bool { return !slices.Contains(wanted, name) })
		if len(names) == 0 { // The rows must still be counted.
			names = header[:min(1, len(header))]
		}
		return names, nil
	}
	t, info, err := readData(ctx, s.Data, options)
	if err != nil {
		return log, err
	}
	if err := prepare.CheckColumns(s, log.Header); err != nil {
		return log, err
	}
	log.Read, log.Notes = t.Len(), info.Notes
	// Expressions must see the known spellings of words, and numbers as numbers; the rest are matched afterwards.
	match := func(kinds ...table.Kind) error {
		var notes []string
		t, notes, err = known.Match(t, kinds...)
		log.Notes = append(log.Notes, notes...)
		return err
	}
	if err := match(table.Category, table.Binary); err != nil {
		return log, err
	}
	prepared, err := prepare.Apply(ctx, t, s)
	if err != nil {
		return log, err
	}
	log.Origin, log.FilterReads, log.Notes = prepared.Keep, prepared.FilterReads, append(log.Notes, prepared.Notes...)
	if t, err = asLevels(prepared.Table, s.Categorical); err != nil {
		return log, err
	}
	if err := match(table.Category, table.Binary, table.Number); err != nil {
		return log, err
	}
	if log.Unfiltered, log.Table = t, t.Take(prepared.Keep); log.Len() == 0 {
		err = fault.New("no rows are left of the %s read", num.Count(t.Len())).At("%s", log.Name).Try("look at the data with `causal inspect`")
	}
	return log, errors.Join(err, ctx.Err())
}

// asLevels turns the columns that the patterns take into text.
func asLevels(t *table.Table, patterns []string) (*table.Table, error) {
	columns, names := t.Columns(), taking(patterns)(t.Names())
	for j, c := range columns {
		if slices.Contains(names, c.Name()) && c.Kind() != table.Category && c.Kind() != table.Unsupported {
			columns[j] = table.Texts(c.Name(), num.Map(c.Len(), c.Text))
		}
	}
	return table.New(columns...)
}

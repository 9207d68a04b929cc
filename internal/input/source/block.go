package source

import (
	"context"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

// A block is one chunk of a text file, and the cells that one thread made of it.
type block struct {
	data    []byte
	last    bool
	columns []*blockColumn // for each of the file's columns; nil if it is skipped

	rows, lines    int
	blank, headers int      // the rows that were dropped
	starts         []anchor // rows and lines count from the block's start
	problem        *fault.Error
	restart        error // why the file must be read again from its start
}

// A blockColumn has a lexicon of its own, so that threads share nothing.
type blockColumn struct {
	values []float64
	lexicon
	verbatim bool
	written  writing
}

// add appends a cell, as a number if it is a plain one.
func (c *blockColumn) add(text []byte, mark byte) {
	value, n, places := cell.Plain(text, mark)
	if n == 0 || n < len(text) || c.verbatim {
		value = c.word(text)
	} else {
		c.written.see(value, places, text[n-1])
	}
	c.values = append(c.values, value)
}

func newBlock(fields []*vector) *block {
	b := &block{columns: make([]*blockColumn, len(fields))}
	for i, v := range fields {
		if v != nil {
			b.columns[i] = &blockColumn{verbatim: v.verbatim}
		}
	}
	return b
}

func (b *block) reset() {
	*b = block{data: b.data, columns: b.columns, starts: b.starts[:0]}
	for _, c := range b.columns {
		if c != nil {
			c.values, c.words = c.values[:0], c.words[:0]
			clear(c.index)
		}
	}
}

// keepRow ends a row that started at line.
func (b *block) keepRow(line int) {
	if n := len(b.starts); n == 0 || b.starts[n-1].line-b.starts[n-1].row != line-b.rows {
		b.starts = append(b.starts, anchor{row: b.rows, line: line})
	}
	b.rows++
}

// dropRow takes back the cells of a row that is not data.
func (b *block) dropRow(isHeader bool) {
	for _, c := range b.columns {
		if c != nil {
			c.values = c.values[:b.rows]
		}
	}
	if isHeader {
		b.headers++
	} else {
		b.blank++
	}
}

func (b *block) fail(line int, problem *fault.Error) { b.lines, b.problem = line, problem }

// decodeChunks parses a text file's chunks on all threads, a batch at a time,
// while one thread reads the next batch. The first chunk starts at line.
func decodeChunks(ctx context.Context, fr *frame, chunks *chunker, line int, parse func(*block)) error {
	size := 4 * num.Threads(ctx)
	var current, spare []*block
	for len(current) > 0 || !chunks.done {
		var next []*block
		err := num.For(ctx, 1+len(current), func(_ context.Context, i int) (err error) {
			if i > 0 {
				parse(current[i-1])
				return nil
			}
			return fr.file.guard(func() error {
				next, err = readBlocks(fr, chunks, spare, size)
				return err
			})
		})
		if err == nil {
			line, err = fr.appendBlocks(ctx, current, line)
		}
		if err != nil {
			return err
		}
		current, spare = next, current
	}
	return nil
}

func readBlocks(fr *frame, chunks *chunker, spare []*block, size int) (blocks []*block, err error) {
	for i := 0; i < size && !chunks.done && err == nil; i++ {
		if i == len(spare) {
			spare = append(spare, newBlock(fr.fields))
		}
		b := spare[i]
		b.reset()
		b.data, err = chunks.next(b.data)
		b.last, blocks = chunks.done, spare[:i+1]
	}
	return blocks, err
}

// appendBlocks moves parsed blocks into the frame, and returns the line after them.
func (fr *frame) appendBlocks(ctx context.Context, blocks []*block, line int) (int, error) {
	rows := 0
	for _, b := range blocks {
		if b.restart != nil {
			return 0, b.restart
		}
		if b.problem != nil {
			return 0, b.problem.At(atLine, fr.file.name, line+b.lines)
		}
		for _, start := range b.starts {
			fr.mark(fr.rows+rows+start.row, line+start.line, atLine)
		}
		fr.blankRows, fr.headerRows = fr.blankRows+b.blank, fr.headerRows+b.headers
		rows, line = rows+b.rows, line+b.lines
	}
	first, err := fr.extend(rows)
	if err != nil {
		return 0, err
	}
	return line, num.For(ctx, len(fr.fields), func(_ context.Context, j int) error {
		if v := fr.fields[j]; v != nil {
			at := first
			for _, b := range blocks {
				v.adopt(v.values[at:at+b.rows], b.columns[j])
				at += b.rows
			}
		}
		return nil
	})
}

// adopt copies a block's cells into part of v, and renumbers its words.
func (v *vector) adopt(into []float64, c *blockColumn) {
	copy(into, c.values)
	v.written.join(c.written)
	if len(c.words) == 0 {
		return
	}
	words := num.Map(len(c.words), func(i int) float64 { return v.word([]byte(c.words[i])) })
	for row, value := range into {
		if i, ok := wordOf(value); ok {
			into[row] = words[i]
		}
	}
}

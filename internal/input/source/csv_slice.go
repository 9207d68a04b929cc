package source

import (
	"context"

	"github.com/causal/causal/internal/base/num"
)

// A csvSlice is some chunks of a text file, held as bytes.
type csvSlice struct {
	*csvPart
	shape     layout
	chunks    [][]byte
	last      bool
	line, end int // the lines at its start and, once it is decoded, after it
}

func (p *csvPart) slices(r *reading, f *file, _ piece, _ int, yield func(slice) error) error {
	const chunksInBlock = 8
	own := *p
	own.file = f
	chunks, done, err := own.chunker(r)
	if err != nil {
		return err
	}
	defer done()
	for line := p.line; !chunks.done; {
		s, size := &csvSlice{csvPart: &own, shape: p.shape, line: line}, 0
		s.shape.rows = 0
		for len(s.chunks) < chunksInBlock && !chunks.done {
			data, err := chunks.next(nil)
			if err != nil {
				return err
			}
			s.chunks, size, s.shape.rows = append(s.chunks, data), size+len(data), s.shape.rows+countLines(data)+1
		}
		share := 1.0
		if s.last = chunks.done; s.last {
			share = float64(size) / (chunksInBlock * chunkSize)
		}
		if err := yield(slice{s, share}); err != nil {
			return err
		}
		line = s.end
	}
	return nil
}

func (s *csvSlice) layout() *layout { return &s.shape }

func (s *csvSlice) decode(ctx context.Context, fr *frame) error {
	return s.requoting(fr, func() error {
		blocks := make([]*block, len(s.chunks))
		err := num.For(ctx, len(blocks), func(_ context.Context, k int) error {
			b := newBlock(fr.fields)
			b.data, b.last, blocks[k] = s.chunks[k], s.last && k == len(blocks)-1, b
			s.parse(fr, b)
			return nil
		})
		if err == nil {
			s.end, err = fr.appendBlocks(ctx, blocks, s.line)
		}
		return err
	})
}

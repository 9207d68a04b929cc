package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
)

// A merge is a range of a sheet that shows one value, which only its first cell stores.
type merge struct {
	top, bottom, left, right int // lines count from 1, and columns from 0
	text                     string
	stored                   storage
}

var mergeTag = regexp.MustCompile(`^(?:\w+:)?mergeCell\s+ref\s*=\s*["']([A-Z]+)(\d+):([A-Z]+)(\d+)`)

// merges lists a sheet's merged ranges from the top. They come after its rows, which are skimmed and not parsed.
func (w *workbook) merges(s sheet) ([]merge, error) {
	data, err := w.open(s.path)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	var all []merge
	for tags := bufio.NewReaderSize(data, 1<<16); ; {
		tag, err := tags.ReadSlice('<')
		if bytes.Contains(tag, []byte("mergeCell")) {
			if m := mergeTag.FindStringSubmatch(string(tag)); m != nil {
				top, _ := strconv.Atoi(m[2])
				bottom, _ := strconv.Atoi(m[4])
				all = append(all, merge{top: top, bottom: bottom, left: columnOf(m[1], 0), right: columnOf(m[3], 0)})
			}
		}
		if errors.Is(err, io.EOF) {
			slices.SortStableFunc(all, func(a, b merge) int { return a.top - b.top })
			return all, nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
	}
}

// A spreader gives each cell of a merged range its value, as the rows go by.
type spreader struct {
	ahead []merge
	left  int     // the table's first column on the sheet
	over  []merge // for each of the table's columns, the latest range to cover it
	used  bool
}

func (s *spreader) spread(row sheetRow) sheetRow {
	for ; len(s.ahead) > 0 && s.ahead[0].top <= row.line; s.ahead = s.ahead[1:] {
		m := s.ahead[0]
		first := m.left - s.left
		if m.top < row.line || first < 0 || first >= len(row.cells) {
			continue // It is empty, or begins outside the data.
		}
		m.text, m.stored = row.cells[first], row.stored[first]
		for j := first; j <= min(m.right-s.left, len(s.over)-1); j++ {
			s.over[j] = m
		}
	}
	for j, m := range s.over {
		if m.bottom < row.line || m.text == "" {
			continue
		}
		for len(row.cells) <= j {
			row.cells, row.stored = append(row.cells, ""), append(row.stored, storedText)
		}
		if row.cells[j] == "" {
			row.cells[j], row.stored[j], s.used = m.text, m.stored, true
		}
	}
	return row
}

package source

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

// A frame is the selected columns while they are being decoded.
type frame struct {
	*reading
	names    []string
	vectors  []*vector
	verbatim bool // this is the second pass, which the caller has already admitted
	rows     int
	room     int // the rows that every vector has capacity for
	anchors  []anchor

	blankRows, headerRows int // the rows that were skipped

	file   *file     // the one being decoded
	fields []*vector // for each of its columns, where the cells go; nil to skip them
}

// An anchor says where in its file a row is. The rows after it follow one by one.
type anchor struct {
	row, line int
	file      *file
	pattern   string // formats the file's name and the line
}

const (
	atLine = "%s:%d"
	atRow  = "%s, row %d"
)

// mark records that row is at line of the current file.
func (fr *frame) mark(row, line int, pattern string) {
	if n := len(fr.anchors); n > 0 {
		if last := fr.anchors[n-1]; last.file == fr.file && last.pattern == pattern && last.line-last.row == line-row {
			return
		}
	}
	fr.anchors = append(fr.anchors, anchor{row, line, fr.file, pattern})
}

// locate says where a row came from.
func (fr *frame) locate(row int) string {
	a := fr.anchors[sort.Search(len(fr.anchors), func(i int) bool { return fr.anchors[i].row > row })-1]
	return fmt.Sprintf(a.pattern, a.file.name, a.line+row-a.row)
}

// reserve makes room for that many rows in all, if they are admitted.
func (fr *frame) reserve(rows int) error {
	if rows > maxRows {
		return fault.New("there are more than %s rows, which is the limit", num.Count(maxRows)).At("%s", fr.location)
	}
	if fr.Admit != nil && !fr.verbatim {
		if err := fr.Admit(rows, fr.names); err != nil {
			return err
		}
	}
	fr.room = rows
	if fr.format.text {
		fr.room += rows / 32 // The count is a guess, and a little too much is cheaper than a copy.
	}
	for _, v := range fr.vectors {
		v.values = append(num.Large(fr.room), v.values...)
	}
	return nil
}

// extend adds n rows, for the caller to fill in each of the fields, and returns the first.
func (fr *frame) extend(n int) (first int, err error) {
	first = fr.rows
	if first+n > fr.room {
		if err := fr.reserve(max(first+n, min(first+first/4+1024, maxRows))); err != nil {
			return 0, err
		}
	}
	fr.rows += n
	for _, v := range fr.vectors {
		v.values = v.values[:fr.rows]
	}
	return first, nil
}

// add appends one file's rows.
func (fr *frame) add(ctx context.Context, f *file, p part) error {
	names := p.layout().names
	position := make(map[string]int, len(names))
	for i, name := range names {
		if _, twice := position[name]; twice {
			i = -1
		}
		position[name] = i
	}
	fr.file, fr.fields = f, make([]*vector, len(names))
	var absent []*vector
	for _, v := range fr.vectors {
		switch i, ok := position[v.name]; {
		case !ok:
			absent = append(absent, v)
		case i < 0:
			v.problem = fault.New("two columns are named %q", v.name).At("%s", f.name).Try("rename one of them")
		default:
			fr.fields[i] = v
		}
	}
	first := fr.rows
	fr.mark(first, 1, atRow)
	if err := p.decode(ctx, fr); err != nil || fr.rows == first {
		return err
	}
	for _, v := range absent {
		fr.fillFromPartition(v, first)
	}
	return nil
}

func (fr *frame) fillFromPartition(v *vector, first int) {
	key := fr.file.key(v.name)
	if key == nil {
		if v.problem == nil {
			v.problem = fault.New("this file has no column %q, which others have", v.name).At("%s", fr.file.name).
				Try("leave the column out of the study, or the file out of the data")
		}
		return
	}
	value := float64(fr.file.row)
	if fr.keys[v.name] == nil {
		value = v.word([]byte(key.value))
	}
	for row := first; row < fr.rows; row++ {
		v.values[row] = value
	}
	v.fromFolders = true
}

// declareFolderText takes a folder named NA at its word, unless the others are numbers or dates.
// Writers have another name for the folder of gaps.
func (v *vector) declareFolderText() {
	if !v.fromFolders || v.content != undeclared || !slices.ContainsFunc(v.words, isNA) {
		return
	}
	numeric := func(word string) bool { return strings.ContainsAny(word[:1], "0123456789-") }
	verbal := func(word string) bool { return !numeric(word) && !cell.MissingNumber(word) }
	if slices.ContainsFunc(v.words, verbal) || !slices.ContainsFunc(v.words, numeric) {
		v.content = texts
	}
}

func isNA(word string) bool { return strings.EqualFold(strings.ReplaceAll(word, "/", ""), "NA") }

package source

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/causal/causal/internal/base/fault"
)

// A jsonPart is a file of JSON objects, one for each row: JSON Lines, or an array.
type jsonPart struct {
	shape    layout
	file     *file
	position map[string]int // of each key among the names
	nested   map[int]bool
	isArray  bool
}

// openJSON reads the whole file for its keys, since any row may bring a new one.
func openJSON(f *file, r *reading) (part, error) {
	p := &jsonPart{file: f, position: map[string]int{}, nested: map[int]bool{}}
	p.shape.marks = marking{plain: '.', certain: '.'}
	text, s, err := r.text(f)
	if err != nil {
		return nil, err
	}
	defer s.close()
	chunks := p.chunks(text)
	var data []byte
	for line := 1; !chunks.done; {
		if data, err = chunks.next(data); err != nil {
			return nil, err
		}
		p.isArray = p.isArray || p.shape.rows == 0 && bytes.HasPrefix(bytes.TrimSpace(data), []byte("["))
		lines, problem := eachObject(data, p.learn)
		line += lines
		if problem != nil {
			return nil, problem.At(atLine, f.name, line)
		}
		if err := checkColumns(len(p.shape.names), f.name); err != nil {
			return nil, err
		}
	}
	if p.isArray && !bytes.HasSuffix(bytes.TrimSpace(data), []byte("]")) {
		return nil, errors.New("its JSON array is never closed")
	}
	if len(p.shape.names) == 0 || p.shape.rows == 1 && len(p.nested) > 0 {
		return nil, fault.New("this JSON is not a list of rows").At("%s", f.name).
			Try("write one object for each row, as pandas does with to_json(orient=\"records\", lines=True)")
	}
	return p, nil
}

func (p *jsonPart) chunks(text io.Reader) *chunker {
	return &chunker{file: p.file, text: text, size: chunkSize, rowEnd: lastObjectEnd}
}

func (p *jsonPart) learn(object []byte, _ int) *fault.Error {
	if !json.Valid(object) {
		var syntax json.RawMessage
		// Python writes NaN and Infinity, which are not JSON.
		plain := bytes.ReplaceAll(bytes.ReplaceAll(object, []byte("NaN"), []byte("0")), []byte("Infinity"), []byte("0"))
		if err := json.Unmarshal(plain, &syntax); err != nil {
			return fault.New("this row is not valid JSON: %v", err).Try("if the file is cut short, copy it again")
		}
	}
	p.shape.rows++
	for key, value := range members(object) {
		j, ok := p.position[string(key)]
		if !ok {
			j = len(p.shape.names)
			p.position[string(key)], p.shape.names = j, append(p.shape.names, string(key))
		}
		if value[0] == '{' || value[0] == '[' {
			p.nested[j] = true
		}
	}
	return nil
}

func (p *jsonPart) layout() *layout { return &p.shape }

func (p *jsonPart) decode(ctx context.Context, fr *frame) error {
	text, s, err := fr.text(p.file)
	if err != nil {
		return err
	}
	defer s.close()
	for j, v := range fr.fields {
		if v != nil && p.nested[j] {
			v.declare(opaque, p.file)
		}
	}
	return decodeChunks(ctx, fr, p.chunks(text), 1, func(b *block) {
		parseRow := func(object []byte, line int) *fault.Error { return p.parseRow(b, object, line) }
		b.lines, b.problem = eachObject(b.data, parseRow)
	})
}

func (p *jsonPart) parseRow(b *block, object []byte, line int) *fault.Error {
	for key, value := range members(object) {
		switch column := b.columns[p.position[string(key)]]; {
		case column == nil:
		case len(column.values) > b.rows:
			return fault.New("this row has the key %.60q twice", key)
		case value[0] == 'n' || value[0] == '{' || value[0] == '[':
			column.values = append(column.values, gap)
		case len(value) > maxCell:
			return cellTooLong()
		default:
			column.add(jsonText(value), '.')
		}
	}
	b.keepRow(line)
	for _, column := range b.columns {
		if column != nil && len(column.values) < b.rows {
			column.values = append(column.values, gap)
		}
	}
	return nil
}

// eachObject visits the objects in data, and returns the lines passed, up to any problem.
func eachObject(data []byte, visit func(object []byte, line int) *fault.Error) (lines int, problem *fault.Error) {
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '\n':
			lines++
		case ' ', '\t', '\r', ',', '[', ']', 0x1a, 0x1e:
		case '{':
			object := data[i:valueEnd(data, i)]
			if problem := visit(object, lines); problem != nil {
				return lines, problem
			}
			i, lines = i+len(object)-1, lines+bytes.Count(object, []byte("\n"))
		default:
			return lines, fault.New("a row should be a JSON object, but starts with %.20q", data[i:]).
				Try("write each row as {\"name\": value, ...}")
		}
	}
	return lines, nil
}

// lastObjectEnd returns the end of the last object that ends within data[:limit], or 0.
// An object that starts a line after an unfinished one ends it, so that the broken row is reported.
func lastObjectEnd(data []byte, limit int) int {
	end := 0
	for {
		open := bytes.IndexByte(data[end:limit], '{')
		if open < 0 {
			return end
		}
		next := valueEnd(data, end+open)
		if next > limit {
			if end == 0 && len(data) > maxLine {
				return bytes.LastIndex(data[:limit], []byte("}\n{")) + 1
			}
			return end
		}
		end = next
	}
}

// valueEnd returns the end of the JSON value that starts at data[i], or len(data) if it has none.
func valueEnd(data []byte, i int) int {
	for depth := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			if depth == 0 {
				return min(i+1, len(data))
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth <= 0 {
				return i + 1 + depth
			}
		case ',', ' ', '\t', '\r', '\n':
			if depth == 0 {
				return i
			}
		}
	}
	return len(data)
}

// members yields the keys and raw values of a valid object.
func members(object []byte) func(yield func(key, value []byte) bool) {
	return func(yield func(key, value []byte) bool) {
		at := 1
		next := func() []byte {
			for at < len(object) && (object[at] <= ' ' || object[at] == ',' || object[at] == ':') {
				at++
			}
			start := at
			at = valueEnd(object, at)
			return object[start:at]
		}
		for key := next(); len(key) > 0; key = next() {
			if !yield(jsonText(key), next()) {
				return
			}
		}
	}
}

// jsonText returns what a string holds, or any other value as it is written.
func jsonText(value []byte) []byte {
	if value[0] != '"' {
		return value
	}
	var text string
	if bytes.IndexByte(value, '\\') >= 0 && json.Unmarshal(value, &text) == nil {
		return []byte(text)
	}
	return value[1 : len(value)-1]
}

package source

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

const stataMagic = "<stata_dta>"

// A stataCursor reads a file's fields in order. It panics where the file is
// damaged, which the file's guard reports, so that the layout below reads as the specification does.
type stataCursor struct {
	*stataPart
	in *bufio.Reader
	at int64
}

func (p *stataPart) cursor(at int64) *stataCursor {
	return &stataCursor{p, bufio.NewReader(io.NewSectionReader(p.file, at, p.file.size)), at}
}

func (c *stataCursor) bytes(n int) []byte {
	if n < 0 || int64(n) > c.file.size-c.at {
		panic(io.ErrUnexpectedEOF)
	}
	b := make([]byte, n)
	if _, err := io.ReadFull(c.in, b); err != nil {
		panic(err)
	}
	c.at += int64(n)
	return b
}

func (c *stataCursor) number(size int) int  { return int(c.unsigned(c.bytes(size))) }
func (c *stataCursor) text(size int) string { return string(untilZero(c.bytes(size))) }

// accept steps over tag, if it is next.
func (c *stataCursor) accept(tag string) bool {
	if next, _ := c.in.Peek(len(tag)); string(next) != tag {
		return false
	}
	c.bytes(len(tag))
	return true
}

func (c *stataCursor) expect(tag string) *stataCursor {
	if !c.accept(tag) {
		panic(fmt.Sprintf("%s is not where it should be", tag))
	}
	return c
}

func (p *stataPart) unsigned(b []byte) (n uint64) {
	for i := range b {
		if p.order == binary.LittleEndian {
			i = len(b) - 1 - i
		}
		n = n<<8 | uint64(b[i])
	}
	return n
}

// size picks a field's size by release: up to 117, and from 118, when text became UTF-8.
func (p *stataPart) size(before, since int) int {
	if p.release < 118 {
		return before
	}
	return since
}

func openStata(f *file, _ *reading) (part, error) {
	p := &stataPart{file: f, order: binary.LittleEndian}
	c := p.cursor(0)
	if c.accept(stataMagic + "<header><release>") {
		p.release, _ = strconv.Atoi(c.text(3))
	} else {
		p.release = c.number(1)
	}
	switch {
	case p.release >= 117 && p.release <= 119 && c.at > 1:
		c.taggedHeader()
	case p.release >= 113 && p.release <= 115:
		c.oldHeader()
	default:
		return nil, fault.New("this is not a Stata file of releases 113 to 119, which Stata 8 and later write").
			At("%s", f.name).Try("save it again with `saveold, version(14)`, or as CSV")
	}
	const longestString = 2045 // Up to this, a kind is a string's length.
	sizes := map[int]int{stataLongString: 8, stataDouble: 8, stataFloat: 4, stataLong: 4, stataInt: 2, stataByte: 1}
	for i := range p.variables {
		v := &p.variables[i]
		v.size = sizes[v.kind]
		if v.kind <= longestString {
			v.size = v.kind
		}
		if v.size == 0 {
			return nil, fmt.Errorf("a variable has the unknown type %d", v.kind)
		}
		v.offset, p.width = p.width, p.width+v.size
	}
	if p.width == 0 || p.shape.rows < 0 || int64(p.shape.rows) > (f.size-p.data)/int64(p.width) {
		return nil, errors.New("it holds fewer rows than it claims")
	}
	end := p.data + int64(p.shape.rows)*int64(p.width)
	if p.release >= 117 {
		p.strings = p.cursor(end).expect("</data><strls>").at
	} else {
		p.labels = end
	}
	return p, nil
}

func (c *stataCursor) taggedHeader() {
	if c.expect("</release><byteorder>").text(3) == "MSF" {
		c.order = binary.BigEndian
	}
	countSize := 2
	if c.release == 119 {
		countSize = 4
	}
	columns := c.expect("</byteorder><K>").number(countSize)
	c.shape.rows = c.expect("</K><N>").number(c.size(4, 8))
	c.bytes(c.expect("</N><label>").number(c.size(1, 2)))
	c.bytes(c.expect("</label><timestamp>").number(1))
	c.expect("</timestamp></header><map>")
	sections := num.Map(14, func(int) int64 { return int64(c.number(8)) })

	c.expect("</map><variable_types>").readTypes(columns, 2)
	c.expect("</variable_types><varnames>").readNames()
	c.expect("</varnames><sortlist>").bytes((columns + 1) * countSize)
	c.expect("</sortlist><formats>").readFormats(c.size(49, 57))
	c.expect("</formats><value_label_names>").readLabelSets()
	if c.accept("</value_label_names><variable_labels>") {
		c.readVariableLabels()
	}
	c.data, c.labels = c.cursor(sections[9]).expect("<data>").at, c.cursor(sections[11]).expect("<value_labels>").at
}

func (c *stataCursor) oldHeader() {
	if c.bytes(3)[0] == 1 {
		c.order = binary.BigEndian
	}
	columns := c.number(2)
	c.shape.rows = c.number(4)
	c.bytes(81 + 18) // the data's label and time stamp
	c.readTypes(columns, 1)
	for i, v := range c.variables {
		if v.kind > 244 {
			c.variables[i].kind = stataByte + 251 - v.kind
		}
	}
	c.readNames()
	c.bytes((columns + 1) * 2) // the sort order
	if c.release == 113 {
		c.readFormats(12)
	} else {
		c.readFormats(49)
	}
	c.readLabelSets()
	c.readVariableLabels()
	for more := true; more; {
		more = c.number(1) != 0
		c.bytes(c.number(4)) // a characteristic
	}
	c.data = c.at
}

func (c *stataCursor) readTypes(columns, size int) {
	if err := checkColumns(columns, c.file.name); err != nil {
		panic(err)
	}
	c.variables = num.Map(columns, func(int) stataVariable { return stataVariable{kind: c.number(size)} })
}

func (c *stataCursor) readNames() {
	c.shape.names = num.Map(len(c.variables), func(int) string { return c.text(c.size(33, 129)) })
}

func (c *stataCursor) readFormats(size int) {
	for i := range c.variables {
		c.variables[i].format = c.text(size)
	}
}

func (c *stataCursor) readLabelSets() {
	for i := range c.variables {
		c.variables[i].labelSet = c.text(c.size(33, 129))
	}
}

func (c *stataCursor) readVariableLabels() {
	c.shape.labels = num.Map(len(c.variables), func(int) string { return c.text(c.size(81, 321)) })
}

// longStrings returns the strL values, by the variable and row that first held each.
func (p *stataPart) longStrings() map[[2]uint64][]byte {
	const asText = 130
	all := map[[2]uint64][]byte{}
	for c := p.cursor(p.strings); c.accept("GSO"); {
		key := [2]uint64{uint64(c.number(4)), uint64(c.number(p.size(4, 8)))}
		kind := c.number(1)
		all[key] = c.bytes(c.number(4))
		if kind == asText {
			all[key] = untilZero(all[key])
		}
	}
	return all
}

// valueLabels returns each set of labels, by its name and then by code.
func (p *stataPart) valueLabels() map[string]map[float64]string {
	sets := map[string]map[float64]string{}
	tagged := p.release >= 117
	c := p.cursor(p.labels)
	for tagged && c.accept("<lbl>") || !tagged && c.at < p.file.size {
		c.number(4) // the table's length
		name := c.text(p.size(33, 129))
		c.bytes(3)
		n, textSize := c.number(4), c.number(4)
		offsets, codes, text := c.bytes(4*n), c.bytes(4*n), c.bytes(textSize)
		sets[name] = make(map[float64]string, n)
		for i := range n {
			label := text[p.order.Uint32(offsets[4*i:]):]
			sets[name][float64(int32(p.order.Uint32(codes[4*i:])))] = string(untilZero(label[:min(len(label), 1000)]))
		}
		c.accept("</lbl>")
	}
	if tagged {
		c.expect("</value_labels></stata_dta>")
	}
	return sets
}

package plot

import (
	"slices"
	"strings"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/bidi"
	"golang.org/x/text/unicode/norm"

	"github.com/causal/causal/internal/base/num"
)

// A Typeface sets the text of PDF and PNG files. It is Liberation Sans, whose widths are those
// that drawings are laid out for, and perhaps a spare font for the characters that it lacks.
// It is not safe for concurrent use.
type Typeface struct {
	fonts  []*sfnt.Font
	buffer sfnt.Buffer
}

// NewTypeface takes the spare font, which may be nil, as a TrueType or OpenType file or the first of a collection.
func NewTypeface(spare []byte) (*Typeface, error) {
	t := new(Typeface)
	for _, file := range [][]byte{liberationsansregular.TTF, spare} {
		if file == nil {
			continue
		}
		collection, err := sfnt.ParseCollection(file)
		if err != nil {
			return nil, err
		}
		first, err := collection.Font(0)
		if err != nil {
			return nil, err
		}
		t.fonts = append(t.fonts, first)
	}
	return t, nil
}

// A glyph is one character as it is set.
type glyph struct {
	char       rune
	font       *sfnt.Font
	index      sfnt.GlyphIndex
	x, advance float64
}

// perPixel asks a font for far larger glyphs than are drawn, since it rounds them to 1/64.
const perPixel = 100

var glyphSize = fixed.I(fontSize * perPixel)

func pixels(v fixed.Int26_6) float64 { return float64(v) / 64 / perPixel }

func (t *Typeface) glyph(char rune) (glyph, bool) {
	for _, f := range t.fonts {
		index, err := f.GlyphIndex(&t.buffer, char)
		if err != nil || index == 0 {
			continue
		}
		advance, err := f.GlyphAdvance(&t.buffer, index, glyphSize, 0)
		if _, unreadable := f.LoadGlyph(&t.buffer, index, glyphSize, nil); err == nil && unreadable == nil {
			return glyph{char: char, font: f, index: index, advance: pixels(advance)}, true
		}
	}
	return glyph{}, false
}

// characters returns those of a text that show, with their accents composed.
func characters(s string) []rune {
	return slices.DeleteFunc([]rune(norm.NFC.String(s)), func(r rune) bool {
		return unicode.In(r, unicode.Cf, unicode.Variation_Selector)
	})
}

// set places a caption's glyphs, and returns the box that they lie in.
func (t *Typeface) set(c caption) (glyphs []glyph, b box) {
	width := 0.0
	for _, char := range characters(c.text) {
		if g, found := t.glyph(char); found {
			g.x, width = width, width+g.advance
			glyphs = append(glyphs, g)
		}
	}
	left := c.at.x - width*map[string]float64{"middle": 0.5, "end": 1}[c.anchor]
	for k := range glyphs {
		glyphs[k].x += left
	}
	return glyphs, box{left, c.at.y - 0.85*fontSize, left + width, c.at.y + 0.25*fontSize}
}

// contours returns a glyph's outline on a baseline, as polygons.
func (t *Typeface) contours(g glyph, baseline float64) (all [][]point) {
	const steps = 6
	segments, _ := g.font.LoadGlyph(&t.buffer, g.index, glyphSize, nil) // It has been loaded once.
	for _, s := range segments {
		count := map[sfnt.SegmentOp]int{sfnt.SegmentOpQuadTo: 2, sfnt.SegmentOpCubeTo: 3}[s.Op]
		controls := num.Map(max(1, count), func(k int) point {
			return point{g.x + pixels(s.Args[k].X), baseline + pixels(s.Args[k].Y)}
		})
		if s.Op == sfnt.SegmentOpMoveTo || all == nil {
			all = append(all, controls)
			continue
		}
		line := &all[len(all)-1]
		controls = slices.Insert(controls, 0, (*line)[len(*line)-1])
		for step := 1; step < steps && count > 0; step++ {
			*line = append(*line, bezier(slices.Clone(controls), float64(step)/steps))
		}
		*line = append(*line, controls[len(controls)-1])
	}
	return all
}

// bezier finds a point of a curve by de Casteljau's rule, which uses up the controls.
func bezier(controls []point, share float64) point {
	for n := len(controls) - 1; n > 0; n-- {
		for k := range n {
			controls[k] = controls[k].toward(controls[k+1], share)
		}
	}
	return controls[0]
}

// halo is the pale patch behind text that lies over lines.
func halo(b box) shape { return shape{points: b.corners(), closed: true, fill: paint{"#fff", 0.6}} }

// shaped are the scripts, beside those written from the right, whose letters change their form or order in a word.
var shaped = []*unicode.RangeTable{
	unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati, unicode.Oriya, unicode.Tamil,
	unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala, unicode.Tibetan, unicode.Myanmar,
	unicode.Khmer, unicode.Mongolian, unicode.Thai, unicode.Lao,
}

// Unset returns, once each, the characters of a drawing that would not come out right: those that no font
// has, and those that cannot be set one after another from the left.
func (t *Typeface) Unset(d Drawing) (lacking, unshaped []rune) {
	var all captions
	d.paint(&all)
	for _, char := range characters(all.String()) {
		kind, _ := bidi.LookupRune(char)
		_, found := t.glyph(char)
		switch {
		case slices.Contains(lacking, char), slices.Contains(unshaped, char):
		case kind.Class() == bidi.R, kind.Class() == bidi.AL, unicode.In(char, shaped...):
			unshaped = append(unshaped, char)
		case !found:
			lacking = append(lacking, char)
		}
	}
	return lacking, unshaped
}

// captions is a painter that only gathers text.
type captions struct{ strings.Builder }

func (*captions) shape(shape)                {}
func (*captions) clip(_ box, draw func())    { draw() }
func (all *captions) text(c caption, _ bool) { all.WriteString(c.text + " ") }

package plot

import (
	"bytes"
	"slices"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"

	"github.com/causal/causal/internal/base/num"
)

// pointsPerPixel turns the 96 pixels of an inch into its 72 points.
const pointsPerPixel = 0.75

// PDF writes the drawing as one page of its own size, with its font embedded.
func (d Drawing) PDF(t *Typeface) ([]byte, error) {
	size := fpdf.SizeType{Wd: d.size().x * pointsPerPixel, Ht: d.size().y * pointsPerPixel}
	p := pdfPainter{fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: size}), t}
	// The same drawing gives the same bytes.
	p.SetCatalogSort(true)
	p.SetCreationDate(time.Unix(0, 0).UTC())
	p.SetModificationDate(time.Unix(0, 0).UTC())
	p.SetAutoPageBreak(false, 0)
	p.AddUTF8FontFromBytes("LiberationSans", "", slices.Clone(liberationsansregular.TTF))
	p.AddPage()
	p.SetFont("LiberationSans", "", fontSize)
	p.SetLineJoinStyle("round")
	p.TransformBegin()
	p.TransformScale(100*pointsPerPixel, 100*pointsPerPixel, 0, 0)
	d.paint(p)
	p.TransformEnd()
	var out bytes.Buffer
	err := p.Output(&out)
	return out.Bytes(), err
}

type pdfPainter struct {
	*fpdf.Fpdf
	face *Typeface
}

func (p pdfPainter) trace(points []point, closed bool) {
	p.MoveTo(points[0].x, points[0].y)
	for _, next := range points[1:] {
		p.LineTo(next.x, next.y)
	}
	if closed {
		p.ClosePath()
	}
}

func (p pdfPainter) shape(s shape) {
	if s.fill.colour != "" {
		p.SetAlpha(s.fill.opacity, "Normal")
		p.SetFillColor(s.fill.rgb())
		p.trace(s.points, true)
		p.DrawPath("F")
	}
	if s.stroke.colour != "" {
		p.SetAlpha(s.stroke.opacity, "Normal")
		p.SetDrawColor(s.stroke.rgb())
		p.SetLineWidth(s.width)
		p.SetDashPattern(s.dash, 0)
		p.trace(s.points, s.closed)
		p.DrawPath("D")
	}
}

// text keeps what the built-in font has as text, and draws the rest as outlines, which any font can give.
func (p pdfPainter) text(c caption, haloed bool) {
	glyphs, b := p.face.set(c)
	if haloed {
		p.shape(halo(b))
	}
	colour := paint{colour: c.colour}
	p.SetAlpha(1, "Normal")
	p.SetFillColor(colour.rgb())
	p.SetTextColor(colour.rgb())
	for len(glyphs) > 0 {
		run := slices.IndexFunc(glyphs, func(g glyph) bool { return g.font != p.face.fonts[0] })
		if run < 0 {
			run = len(glyphs)
		}
		if run > 0 {
			p.Text(glyphs[0].x, c.at.y, string(num.Map(run, func(k int) rune { return glyphs[k].char })))
		} else if contours := p.face.contours(glyphs[0], c.at.y); contours != nil {
			for _, contour := range contours {
				p.trace(contour, true)
			}
			p.DrawPath("F")
		}
		glyphs = glyphs[max(run, 1):]
	}
}

func (p pdfPainter) clip(b box, draw func()) {
	p.ClipRect(b.left, b.top, b.right-b.left, b.bottom-b.top, false)
	draw()
	p.ClipEnd()
}

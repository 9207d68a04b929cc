package plot

import (
	"fmt"
	"html"
	"strings"

	"github.com/causal/causal/reports/internal/text"
)

// SVG writes the drawing with no script, style sheet, ID or link,
// so that it means the same as a file and among others in a page.
func (d Drawing) SVG() string {
	const document = `<svg xmlns="http://www.w3.org/2000/svg"` +
		` width="%[1]g" height="%[2]g" viewBox="%[3]g %[3]g %[1]g %[2]g" role="img" aria-label="%[4]s"` +
		` font-family="Helvetica,Arial,'Liberation Sans',sans-serif" font-size="%[5]d" fill="%[6]s"` +
		` stroke-linejoin="round">` + "\n" +
		`<rect x="%[3]g" y="%[3]g" width="%[1]g" height="%[2]g" fill="#fff"/>` + "\n"
	var out strings.Builder
	fmt.Fprintf(&out, document, d.size().x, d.size().y, d.frame.left, escape(d.title), fontSize, ink)
	for _, it := range d.items {
		it.writeSVG(&out)
	}
	return out.String() + "</svg>\n"
}

func escape(s string) string { return html.EscapeString(text.Clean(s)) }

func (s shape) writeSVG(out *strings.Builder) {
	if s.corner > 0 {
		from, to := s.points[0], s.points[1]
		fmt.Fprintf(out, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="%.1f"`,
			from.x, from.y, to.x-from.x, to.y-from.y, s.corner)
	} else {
		out.WriteString(`<path d="`)
		command := 'M'
		for _, p := range s.points {
			fmt.Fprintf(out, "%c%.1f %.1f", command, p.x, p.y)
			command = 'L'
		}
		if s.closed {
			out.WriteString("z")
		}
		out.WriteString(`"`)
	}
	if s.fill.colour == "" && len(s.points) > 2 {
		out.WriteString(` fill="none"`)
	}
	s.fill.writeSVG(out, "fill")
	s.stroke.writeSVG(out, "stroke")
	if s.stroke.colour != "" {
		fmt.Fprintf(out, ` stroke-width="%g"`, s.width)
	}
	if s.dash != nil {
		fmt.Fprintf(out, ` stroke-dasharray="%s"`, strings.Trim(fmt.Sprint(s.dash), "[]"))
	}
	out.WriteString("/>\n")
}

func (p paint) writeSVG(out *strings.Builder, attribute string) {
	if p.colour != "" {
		fmt.Fprintf(out, ` %s="%s"`, attribute, p.colour)
	}
	if p.colour != "" && p.opacity < 1 {
		fmt.Fprintf(out, ` %s-opacity="%g"`, attribute, p.opacity)
	}
}

func (c caption) writeSVG(out *strings.Builder) {
	if c.heading {
		fmt.Fprintf(out, `<text y="%.1f" font-size="15" font-weight="bold">%s</text>`+"\n", c.at.y, escape(c.text))
		return
	}
	fmt.Fprintf(out, `<text x="%.1f" y="%.1f" text-anchor="%s" fill="%s">%s</text>`+"\n",
		c.at.x, c.at.y, c.anchor, c.colour, escape(c.text))
}

func (g group) writeSVG(out *strings.Builder) {
	element := "g"
	switch b := g.clip; {
	case b != nil:
		element = "svg"
		fmt.Fprintf(out, `<svg x="%.1[1]f" y="%.1[2]f" width="%.1[3]f" height="%.1[4]f"`+
			` viewBox="%.1[1]f %.1[2]f %.1[3]f %.1[4]f" overflow="hidden">`,
			b.left, b.top, b.right-b.left, b.bottom-b.top)
	case g.halo:
		out.WriteString(`<g stroke="#fff" stroke-width="2.5" stroke-opacity=".7" paint-order="stroke">`)
	case g.tooltip != "":
		fmt.Fprintf(out, `<g><title>%s</title>`, escape(g.tooltip))
	default:
		fmt.Fprintf(out, `<g transform="translate(%.1f %.1f)">`, g.shift.x, g.shift.y)
	}
	out.WriteString("\n")
	for _, it := range g.items {
		it.writeSVG(out)
	}
	out.WriteString("</" + element + ">\n")
}

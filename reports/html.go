package reports

import (
	"bytes"
	_ "embed"
	"html/template"
	"strings"

	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/plot"
	"github.com/causal/causal/reports/internal/text"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	styleSheet string
	//go:embed scorecard.html
	cardSource string
	//go:embed scorecard.css
	cardStyles string
)

// Past longList rows, a table or a figure shows its first shortList and folds the whole away.
const (
	longList  = 30
	shortList = 20
)

func (p *page) html() ([]byte, error) {
	t, err := template.New("page").Funcs(template.FuncMap{
		"style":     func() template.CSS { return template.CSS(styleSheet + cardStyles) },
		"clean":     text.Clean,
		"breakable": breakable,
		"prose":     htmlProse,
		"lines":     text.CleanLines,
		"join":      strings.Join,
		"checkName": checkName,
		"measure":   measure,
		"table":     newHTMLTable,
		"paired":    paired,
		"figure":    newHTMLFigure,
	}).Parse(pageSource + cardSource)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, p)
	return out.Bytes(), err
}

// breakable lets a long name wrap after its underscores.
func breakable(name string) template.HTML {
	return template.HTML(strings.ReplaceAll(template.HTMLEscapeString(text.Clean(name)), "_", "_<wbr>"))
}

type htmlTable struct {
	grid
	Cards bool       // on a phone, where it would not fit, each row becomes a card
	Tight bool       // it fits the full page only in smaller type
	Whole *htmlTable // if this is only the start
}

func newHTMLTable(t *result.Table) htmlTable {
	h := htmlTable{grid: newGrid(t)}
	width := h.leastWidth()
	h.Cards, h.Tight = width > plot.Narrow, width > plot.Wide
	if len(h.Rows) > longList {
		whole := h
		h.Rows, h.Whole = h.Rows[:shortList], &whole
	}
	return h
}

// leastWidth estimates the pixels below which a table's cells would be too cramped to read.
func (g grid) leastWidth() float64 {
	font, total := text.Pixels(14), 0.0
	for j, c := range g.Columns {
		width := min(font.Width(strings.Fields(c.Name)...)*1.08, 120)
		for _, row := range g.Rows {
			cell := font.Width(row[j])
			if !c.Numeric && len(row[j]) > 14 {
				cell = min(max(font.Width(strings.Fields(row[j])...), cell/3), 130)
			}
			width = max(width, cell)
		}
		total += width + 14
	}
	return total
}

// An htmlFigure is drawn twice; the style sheet shows the drawing that suits the screen.
// One that takes half a row has only the narrow drawing.
type htmlFigure struct {
	*result.Figure
	Wide, Narrow template.HTML
	Rows, Shown  int
	Whole        *htmlFigure // if this is only the start
}

// paired reports whether a block is one of a run of like plots,
// which share rows of the page so that they can be compared.
func paired(blocks []result.Block, i int) bool {
	like := func(j int) bool {
		return j >= 0 && j < len(blocks) && blocks[j].Figure != nil && blocks[j].Figure.Layout == result.Plane &&
			blocks[j].Figure.Y.Label == blocks[i].Figure.Y.Label
	}
	return like(i) && (like(i-1) || like(i+1))
}

func newHTMLFigure(f *result.Figure, half bool) htmlFigure {
	if half {
		return htmlFigure{Figure: f, Narrow: template.HTML(plot.SVG(*f, plot.Options{Width: plot.Narrow}))}
	}
	draw := func(most int) htmlFigure {
		svg := func(width float64) template.HTML {
			// The plot package escapes all text.
			return template.HTML(plot.SVG(*f, plot.Options{Width: width, MostRows: most}))
		}
		return htmlFigure{
			Figure: f, Wide: svg(plot.Wide), Narrow: svg(plot.Narrow),
			Rows: plot.RowCount(*f), Shown: most,
		}
	}
	whole := draw(0)
	if whole.Rows <= longList {
		return whole
	}
	start := draw(shortList)
	start.Whole = &whole
	return start
}

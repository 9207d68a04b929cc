package reports

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/text"
)

const (
	terminalWidth      = 88
	mostTerminalRows   = 30
	mostTerminalGroups = 12
	narrowestCell      = 24 // to which a column is squeezed, to fit a table in
)

// Summary writes a result for a terminal, as plain text. For a study that is
// the answer, the estimates, the verdict and the notes. For any other result it
// is the answer and the sections, less their figures.
func Summary(w io.Writer, r *result.Result) error {
	r, err := asStored(r)
	if err != nil {
		return err
	}
	s, p, err := shown(r)
	if err != nil {
		return err
	}
	var t terminal
	t.wrap("", p.Title)
	t.wrap("", strings.Join(p.Facts, ", "))
	t.wrap("Covariates: ", p.Covariates)
	t.gap()
	if p.Card != nil {
		t.card(p.Card)
		t.table(s.variantsTable(s.entries(), onPage).brief())
	} else {
		t.answer(p, s)
	}
	t.gap()
	for _, note := range p.Notes {
		t.wrap("Note: ", note)
	}
	_, err = fmt.Fprintln(w, strings.ReplaceAll(strings.TrimSpace(t.String()), "−", "-"))
	return err
}

func (t *terminal) answer(p *page, s study) {
	r := s.Result
	for _, sentence := range p.Answer {
		t.wrap("", sentence)
	}
	for _, f := range p.Findings {
		t.gap()
		t.wrap("", strings.TrimSpace(f.Subject+": "+f.Figure+" "+f.Unit)+parenthesis(f.Range))
		t.wrap("", f.Sentence+" "+strings.Join(f.Details, " "))
	}
	if p.Overview != nil {
		t.table(p.Overview)
	} else {
		t.table(s.briefTable(s.overall()))
	}
	t.table(s.variantsTable(s.entries(), onPage).brief())
	groups := filter(s.grouped(), func(e result.Estimate) bool { return e.Primary && !interpret.IsDetail(r, e) })
	switch {
	case r.Question == nil:
		t.sections(r.Sections)
	case len(groups) <= mostTerminalGroups:
		t.table(s.briefTable(groups))
	default:
		t.wrap("", fmt.Sprintf("The report has %d effects within groups.", len(groups)))
	}
	t.verdict(p.Verdict)
}

func (s study) briefTable(estimates []result.Estimate) *result.Table {
	return tabulate("", estimates, ifVaried(estimates, outcomeField),
		estimateField{"Group", func(e result.Estimate) string { return e.By.String() }},
		ifVaried(estimates, estimatorField), kindField, s.effectField(), s.intervalField(),
		s.unlessSetLeads(pField), s.unlessSetLeads(adjustedField))
}

type terminal struct{ bytes.Buffer }

// gap ends a paragraph, once.
func (t *terminal) gap() {
	if !bytes.HasSuffix(t.Bytes(), []byte("\n\n")) {
		t.WriteString("\n")
	}
}

// wrap writes s after prefix, with its later lines indented as far.
func (t *terminal) wrap(prefix, s string) {
	for _, line := range text.Cells.Wrap(text.Clean(s), float64(terminalWidth-len(prefix)), 0) {
		t.WriteString(prefix + line + "\n")
		prefix = strings.Repeat(" ", len(prefix))
	}
}

func (t *terminal) verdict(v *verdict) {
	if v == nil {
		return
	}
	t.gap()
	t.wrap("", v.Headline+". "+v.Tally)
	t.concerns(v.Concerns())
}

func (t *terminal) concerns(checks []result.Check) {
	for _, c := range checks {
		t.wrap("  "+strings.ToUpper(string(c.Status))+"  ", c.Name+": "+c.Message)
		if c.Advice != "" {
			t.wrap("        ", "What to do: "+c.Advice)
		}
	}
}

func (t *terminal) sections(sections []result.Section) {
	for _, s := range sections {
		if !slices.ContainsFunc(s.Blocks, func(b result.Block) bool { return b.Table != nil || b.Code != "" }) &&
			slices.ContainsFunc(s.Blocks, func(b result.Block) bool { return b.Figure != nil }) {
			continue // its words are about a figure
		}
		t.gap()
		t.wrap("", s.Title)
		for _, b := range s.Blocks {
			t.wrap("  ", b.Text)
			if b.Code != "" {
				t.WriteString("    " + strings.ReplaceAll(text.CleanLines(b.Code), "\n", "\n    ") + "\n")
			}
			if b.Table != nil {
				t.table(b.Table)
			}
		}
	}
}

func (t *terminal) table(table *result.Table) {
	g := newGrid(table)
	if len(g.Rows) == 0 || len(g.Columns) == 0 {
		return
	}
	rows := append([][]string{nil}, g.Rows[:min(len(g.Rows), mostTerminalRows)]...)
	for _, c := range g.Columns {
		rows[0] = append(rows[0], c.Name)
	}
	widths := make([]float64, len(g.Columns))
	for _, row := range rows {
		for j, cell := range row {
			widths[j] = max(widths[j], text.Cells.Width(cell))
		}
	}
	for num.Sum(widths)+2*float64(len(widths)) > terminalWidth && slices.Max(widths) > narrowestCell {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	t.gap()
	t.wrap("  ", g.Caption)
	for _, row := range rows {
		t.row(row, g.Columns, widths)
	}
	if len(g.Rows) > mostTerminalRows {
		fmt.Fprintf(t, "  (the first %d of %d rows)\n", mostTerminalRows, len(g.Rows))
	}
	t.gap()
}

// row wraps long cells within their columns.
func (t *terminal) row(cells []string, columns []column, widths []float64) {
	wrapped, height := make([][]string, len(cells)), 1
	for j, cell := range cells {
		wrapped[j] = text.Cells.Wrap(cell, widths[j], 0)
		height = max(height, len(wrapped[j]))
	}
	for i := range height {
		line := ""
		for j, lines := range wrapped {
			cell := ""
			if i < len(lines) {
				cell = lines[i]
			}
			padding := strings.Repeat(" ", max(0, int(widths[j]-text.Cells.Width(cell))))
			if columns[j].Numeric {
				line += "  " + padding + cell
			} else {
				line += "  " + cell + padding
			}
		}
		t.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}

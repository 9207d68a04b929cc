package paper

import (
	"fmt"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/reports/internal/text"
)

// latexRoom is the line of LaTeX's article, 345 points, in ems of \small.
const latexRoom = 345.0 / 9

// LaTeX writes a table environment, to \input. It needs no package, but takes booktabs' rules where that is loaded.
func (t Table) LaTeX() []byte {
	const padding = 8.0 / 9
	widths, wraps := t.fit(latexRoom - padding*float64(len(t.Columns)))
	var out strings.Builder
	out.WriteString("% Needs no package. With booktabs it has better rules, and with graphicx it shrinks to fit.\n")
	pages := t.pages(widths, wraps)
	for k, rows := range pages {
		var body strings.Builder
		if k == 0 {
			fmt.Fprintf(&body, "\\caption[%s]{%s}\n\\label{tab:%s}\n",
				latexText(shortTitle(t)), latexText(t.Title), t.Name)
		} else {
			out.WriteString("\\clearpage\n")
			body.WriteString("\\tablename~\\ref{tab:" + t.Name + "}, continued\\par\n")
		}
		body.WriteString("\\smallskip\\small\\frenchspacing\\setlength{\\tabcolsep}{4pt}\n\\sbox0{%\n")
		t.tabular(&body, rows, widths, wraps)
		body.WriteString(placeBox)
		if len(t.Notes) > 0 && k == len(pages)-1 {
			fmt.Fprintf(&body, "\\par\\smallskip\n\\parbox{\\linewidth}{\\footnotesize %s}\n",
				latexText(strings.Join(t.Notes, " ")))
		}
		out.WriteString("\\begin{table}[htbp]\n\\centering\n" + plainRules + characters(body.String()))
		out.WriteString(body.String() + "\\end{table}\n")
	}
	return []byte(out.String())
}

const (
	plainRules = `\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}` +
		`\providecommand{\bottomrule}{\hline}` + "\n" + `\ifdefined\cmidrule\else\def\cmidrule(#1){\cline}\fi` + "\n"
	placeBox = "}%\n" + `\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi` +
		"\n" + `\makebox[\linewidth]{\usebox0}` + "\n"
)

// shortTitle is for the list of tables, where no stand-ins are defined.
func shortTitle(t Table) string {
	if characters(t.Title) == "" {
		return t.Title
	}
	return t.Name
}

func (t Table) tabular(out *strings.Builder, rows []Row, widths []float64, wraps []bool) {
	line := func(cells ...string) { out.WriteString(strings.Join(cells, " & ") + " \\tabularnewline\n") }
	across := func(shape, words string) {
		for _, part := range text.Pixels(1.15).Wrap(text.Clean(words), latexRoom, 0) {
			line(fmt.Sprintf(`\multicolumn{%d}{@{}l}{%s%s}`, len(t.Columns), shape, latexText(part)))
		}
	}
	var format string
	var names []string
	for j, c := range t.Columns {
		side, name := "l", latexText(c.Name)
		if c.Numeric {
			side = "r"
		}
		if wraps[j] && text.Pixels(1).Width(c.Name) > widths[j] {
			lines := text.Pixels(1).Wrap(text.Clean(c.Name), widths[j]+0.01, 0)
			name = fmt.Sprintf(`\shortstack[%s]{%s}`, side,
				strings.Join(num.Map(len(lines), func(k int) string { return `\strut ` + latexText(lines[k]) }), `\\`))
		}
		if wraps[j] && !c.Numeric {
			side = fmt.Sprintf("p{%.1fem}", widths[j]+0.3)
		}
		format, names = format+side, append(names, name)
	}
	fmt.Fprintf(out, "\\begin{tabular}{@{}%s@{}}\n\\toprule\n", format)
	if spans := t.spans(); spans != nil {
		var rules string
		line(num.Map(len(spans), func(k int) string {
			s := spans[k]
			if s.name == "" {
				return ""
			}
			rules += fmt.Sprintf(`\cmidrule(lr){%d-%d}`, s.first+1, s.first+s.size)
			return fmt.Sprintf(`\multicolumn{%d}{c}{%s}`, s.size, latexText(s.name))
		})...)
		out.WriteString(rules + "\n")
	}
	line(names...)
	for i, row := range rows {
		if i == 0 || row.Panel != "" {
			out.WriteString("\\midrule\n")
		}
		across(`\itshape `, row.Panel)
		across("", row.Heading)
		line(num.Map(len(row.Cells), func(j int) string {
			indent := ""
			if row.Indented && j == 0 {
				indent = `\hspace*{1em}`
			}
			if wraps[j] && !t.Columns[j].Numeric {
				return `\raggedright ` + indent + breakable(row.Cells[j], widths[j])
			}
			return indent + latexText(row.Cells[j])
		})...)
	}
	out.WriteString("\\bottomrule\n\\end{tabular}")
}

// breakable is [latexText] for a narrow column, within which a word that is too long for it may break.
func breakable(s string, width float64) string {
	words := strings.Fields(text.Clean(s))
	for k, word := range words {
		parts := text.Pixels(1).Wrap(word, width+0.01, 0)
		words[k] = strings.Join(num.Map(len(parts), func(j int) string { return latexText(parts[j]) }), `\allowbreak{}`)
	}
	return strings.Join(words, " ")
}

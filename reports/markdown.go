package reports

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/text"
)

// mostMarkdownRows keeps a report short enough for a pull request.
const mostMarkdownRows = 40

type markdown struct{ bytes.Buffer }

func (m *markdown) block(format string, args ...any) { fmt.Fprintf(m, format+"\n\n", args...) }

func (p *page) markdown() []byte {
	var m markdown
	m.block("# %s", plain(p.Title))
	if len(p.Facts) > 0 {
		m.block("%s", plain(strings.Join(p.Facts, " · ")))
	}
	for _, sentence := range p.Answer {
		m.block("%s", markdownProse(sentence))
	}
	for _, f := range p.Findings {
		m.block("**%s**%s", plain(f.Subject+": "+f.Figure+" "+f.Unit), parenthesis(plain(f.Range)))
		m.block("%s", plain(f.Sentence+" "+strings.Join(f.Details, " ")))
	}
	if p.Overview != nil {
		m.table(p.Overview)
	}
	if p.Card != nil {
		m.card(p.Card)
	} else if v := p.Verdict; v != nil {
		m.block("**%s.** %s", v.Headline, plain(v.Tally))
		m.checks(v.Concerns(), true)
	}
	m.list("This rests on assumptions", p.Assumptions)
	if p.Covariates != "" {
		m.block("**Covariates:** %s", plain(p.Covariates))
	}
	m.list("Notes", p.Notes)
	if p.Card != nil {
		m.segments(p.Card)
	}
	if p.Verdict != nil {
		m.block("## All checks")
		m.checks(p.Verdict.Checks, false)
	}
	for _, s := range p.Sections {
		m.block("## %s", plain(s.Title))
		for _, b := range s.Blocks {
			m.content(b)
		}
	}
	return bytes.TrimSuffix(m.Bytes(), []byte("\n"))
}

func (m *markdown) list(title string, items []string) {
	if len(items) == 0 {
		return
	}
	m.block("**%s**", title)
	for _, item := range items {
		fmt.Fprintf(m, "- %s\n", markdownProse(item))
	}
	m.WriteString("\n")
}

func (m *markdown) checks(checks []result.Check, advise bool) {
	for _, c := range checks {
		fmt.Fprintf(m, "- **%s: %s.** %s", plain(checkName(c)), plain(string(c.Status)), markdownProse(c.Message))
		if !advise {
			m.WriteString(parenthesis(measure(c)))
		} else if c.Advice != "" {
			fmt.Fprintf(m, " *What to do:* %s", markdownProse(c.Advice))
		}
		m.WriteString("\n")
	}
	if len(checks) > 0 {
		m.WriteString("\n")
	}
}

func (m *markdown) content(b result.Block) {
	if b.Text != "" {
		m.block("%s", markdownProse(b.Text))
	}
	if b.Code != "" {
		code, fence := text.CleanLines(b.Code), "```"
		for strings.Contains(code, fence) {
			fence += "`"
		}
		m.block("%s\n%s\n%[1]s", fence, code)
	}
	if f := b.Figure; f != nil {
		m.block("![%s](%s)", plain(f.Title), plotPath(f))
		if f.Caption != "" {
			m.block("%s", markdownProse(f.Caption))
		}
	}
	if b.Table != nil {
		m.table(b.Table)
	}
}

func (m *markdown) table(t *result.Table) {
	g := newGrid(t)
	if len(g.Columns) == 0 {
		return
	}
	if g.Caption != "" {
		m.block("%s", markdownProse(g.Caption))
	}
	rule := "|"
	for _, c := range g.Columns {
		fmt.Fprintf(m, "| %s ", plain(c.Name))
		if c.Numeric {
			rule += " --: |"
		} else {
			rule += " :-- |"
		}
	}
	fmt.Fprintf(m, "|\n%s\n", rule)
	for _, row := range g.Rows[:min(len(g.Rows), mostMarkdownRows)] {
		for _, cell := range row {
			fmt.Fprintf(m, "| %s ", plain(cell))
		}
		m.WriteString("|\n")
	}
	m.WriteString("\n")
	if len(g.Rows) > mostMarkdownRows {
		m.block("The first %d of %d rows; report.html has all.", mostMarkdownRows, len(g.Rows))
	}
}

var (
	// Entities are safe even in renderers that ignore a backslash before "<".
	markup = strings.NewReplacer(
		"&", "&amp;", "<", "&lt;", ">", "&gt;",
		`\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "#", `\#`, "$", `\$`,
		"@", `\@`, "://", `\://`, "www.", `www\.`, // These would become links.
	)
	// An underscore between letters or digits is never emphasis, and is left readable.
	looseUnderscores = regexp.MustCompile(`[\pL\pN]+(?:_[\pL\pN]+)+|_`)
	blockOpening     = regexp.MustCompile(`^(\d*)([-+.)](?: |$)|--|==)`)
)

// plain escapes s so that Markdown shows it as it is.
func plain(s string) string { return noBlock(noMarkup(strings.TrimSpace(text.Clean(s)))) }

func noMarkup(s string) string {
	return looseUnderscores.ReplaceAllStringFunc(markup.Replace(s), func(match string) string {
		if match == "_" {
			return `\_`
		}
		return match
	})
}

// noBlock keeps the start of a line from opening a list or a rule.
func noBlock(s string) string { return blockOpening.ReplaceAllString(s, `$1\$2`) }

package paper

import (
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/causal/causal/reports/internal/text"
)

// Brackets and stars are in braces because one that starts a row would be read as part of the last row's end.
var latexSpecials = strings.NewReplacer(
	`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "%", `\%`, "_", `\_`,
	"^", `\textasciicircum{}`, "~", `\textasciitilde{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
	`"`, `{\ttfamily\char34}`, "`", `\textasciigrave{}`, "[", "{[}", "]", "{]}", "*", "{*}",
	"−", "$-$", "≤", `$\leq$`, "≥", `$\geq$`, "≠", `$\neq$`, "≈", `$\approx$`, "∞", `$\infty$`,
)

// ligatures would turn two characters into another.
var ligatures = strings.NewReplacer("--", "-{}-{}", "''", "'{}'{}", ",,", ",{},{}")

// latexText escapes s so that LaTeX shows it as it is. Text in any script stays as it was typed.
func latexText(s string) string {
	return ligatures.Replace(latexSpecials.Replace(norm.NFC.String(text.Clean(s))))
}

var greek = map[rune]string{}

func init() {
	const names = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau " +
		"upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
	letters := []rune("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ")
	for k, name := range strings.Fields(names) {
		greek[letters[k]] = name
	}
}

// beyondOT1 are the characters that pdfLaTeX knows, but cannot set in its default encoding.
const beyondOT1 = "ĄąĘęĮįŲųǪǫÐðÞþĐđŊŋ«»‹›„‚˛"

// characters returns what pdfLaTeX needs in order to set s, which is nothing for most Latin text.
// A character that the document has not set up would stop it. Here a Greek letter gets its
// symbol, and any other its code, with a warning. XeLaTeX and LuaLaTeX take every character from the font.
func characters(s string) string {
	var out strings.Builder
	if strings.ContainsAny(s, beyondOT1) {
		out.WriteString(`\ifnum\pdfstrcmp{\encodingdefault}{OT1}=0 \def\encodingdefault{T1}\normalfont\fi` + "\n")
	}
	seen := map[rune]bool{}
	for _, r := range s {
		if seen[r] || r <= 'ÿ' {
			continue
		}
		seen[r] = true
		if name, isGreek := greek[r]; isGreek {
			fmt.Fprintf(&out, "\\standin{%c}{\\ensuremath{\\%s}}\n", r, name)
		} else {
			fmt.Fprintf(&out, "\\standin{%c}{\\lacking{%04X}}\n", r, r)
		}
	}
	if out.Len() == 0 {
		return ""
	}
	return "% For scripts other than Latin, compile with XeLaTeX or LuaLaTeX and a font that has them.\n" +
		`\ifdefined\Umathchar\else` + "\n" +
		`\def\standin#1#2{\ifcsname u8:\detokenize{#1}\endcsname\else` +
		`\expandafter\def\csname u8:\detokenize{#1}\endcsname{#2}\fi}` +
		"\n" + `\def\lacking#1{\PackageWarning{causal}{pdfLaTeX cannot set U+#1; use XeLaTeX or LuaLaTeX}` +
		`{[U+#1]}\allowbreak}` +
		"\n" + out.String() + `\fi` + "\n"
}

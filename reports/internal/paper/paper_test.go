package paper

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/reports/internal/text"
)

var awkward = []string{
	`50% of $x_1 & #2 {a} ~b^c \input{/etc/hostname}`, `[2em] <b>"x"</b> a|b -- ''`, "*star", "=1+1", "@SUM(A1)",
	"Łódź, Gdańsk ą «é»", "α ≥ 5 µg", "Доход 年齢 دخل 😀", "a\x00b\n\nc\u202e", strings.Repeat("long_", 40),
}

func awkwardTable(rows int) Table {
	t := Table{
		Name: "t", Title: awkward[0] + awkward[7], Notes: awkward[:9],
		Columns: []Column{{Name: awkward[3]}, {Group: awkward[2], Name: awkward[1], Numeric: true}},
	}
	for i := range rows {
		t.Rows = append(t.Rows, Row{Cells: []string{awkward[i%len(awkward)], fmt.Sprint("-", i)}})
	}
	t.Rows[1].Panel = awkward[0]
	return t
}

func TestCSVRunsNoFormulaAndKeepsNumbersNumbers(t *testing.T) {
	data, err := awkwardTable(len(awkward)).CSV()
	text, marked := strings.CutPrefix(string(data), "\ufeff")
	records, unreadable := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || unreadable != nil || !marked {
		t.Fatal(err, unreadable, marked)
	}
	got := []string{records[0][0], records[4][0], records[4][1], records[5][0], records[8][0]}
	if want := []string{"'=1+1", "'=1+1", "-3", "'@SUM(A1)", awkward[7]}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWordHoldsEveryCellAsText(t *testing.T) {
	data, err := awkwardTable(len(awkward)).Word()
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	var document struct {
		Rows []struct {
			Cells []string `xml:"tc>p>r>t"`
		} `xml:"body>tbl>tr"`
	}
	for _, name := range []string{"[Content_Types].xml", "_rels/.rels", "word/document.xml"} {
		part, err := fs.ReadFile(archive, name)
		if err := errors.Join(err, xml.Unmarshal(part, &document)); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
	}
	body := slices.Delete(document.Rows[2:], 1, 2) // less the two headings and the panel's
	for i, want := range awkward {
		if got := body[i].Cells[0]; got != text.Clean(want) {
			t.Errorf("%q is held as %q", want, got)
		}
	}
}

func TestLaTeXShowsTextAsItIs(t *testing.T) {
	for typed, want := range map[string]string{
		`\def{a}`: `\textbackslash{}def\{a\}`, "5% & $1_#": `5\% \& \$1\_\#`, "[1]*": "{[}1{]}{*}",
		"a---b": "a-{}-{}-b", "<−1": `\textless{}$-$1`, "e\u0301 年": "é 年",
	} {
		if got := latexText(typed); got != want {
			t.Errorf("%q is written %q, want %q", typed, got, want)
		}
	}
}

func TestLaTeXCompilesWithAndWithoutPackagesAndLosesNoRow(t *testing.T) {
	slow.Tool(t, "pdflatex")
	slow.Tool(t, "pdftotext")
	const rows = 60
	for _, packages := range []string{"", `\usepackage{booktabs,graphicx}`} {
		dir := t.TempDir()
		document := `\documentclass{article}` + packages + "\\begin{document}\n" + string(awkwardTable(rows).LaTeX()) +
			`\end{document}`
		if err := os.WriteFile(filepath.Join(dir, "t.tex"), []byte(document), 0o600); err != nil {
			t.Fatal(err)
		}
		run := func(program string, args ...string) string {
			command := exec.CommandContext(t.Context(), program, args...)
			command.Dir = dir
			output, err := command.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			return string(output)
		}
		if log := run("pdflatex", "-interaction=nonstopmode", "t.tex"); strings.Contains(log, "Float too large") {
			t.Errorf("with %q, a part of the table runs off its page:\n%s", packages, log)
		}
		shown := run("pdftotext", "-layout", "t.pdf", "-")
		for _, want := range []string{"50%", "/etc/hostname", "[2em]", "*star", "[U+5E74]", fmt.Sprint("-", rows-1)} {
			if !strings.Contains(shown, want) {
				t.Errorf("with %q, the PDF lacks %q", packages, want)
			}
		}
	}
}

func TestALongTableBreaksEvenlyAndBetweenItsPanels(t *testing.T) {
	for want, panels := range map[string][]int{
		"[25 p0]":                  {5, 5, 5, 5, 5},
		"[21 p0 14 p3]":            {7, 7, 7, 7, 7},
		"[21 p0 21 p0, continued]": {42},
		"[31 p0 32 p1, continued]": {3, 60},
	} {
		table := Table{Title: "T", Columns: []Column{{Name: "a"}}, Notes: []string{"A note."}}
		for k, size := range panels {
			table.Rows = append(table.Rows, Row{Panel: fmt.Sprint("p", k), Cells: []string{"x"}})
			table.Rows = append(table.Rows, slices.Repeat([]Row{{Cells: []string{"x"}}}, size-1)...)
		}
		var got []string
		for _, rows := range table.pages(table.fit(latexRoom)) {
			got = append(got, fmt.Sprint(len(rows), " ", rows[0].Panel))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("panels of %v rows are set as %v, want %s", panels, got, want)
		}
	}
}

package reports

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestMarkupInANameStaysText(t *testing.T) {
	const name = `<script>"x"&</pre></text>`
	for file, content := range render(t, crowded(name, 2, 4)) {
		switch {
		case strings.HasSuffix(file, ".svg"):
			if words := svgText(t, content); !strings.Contains(words, name) {
				t.Errorf("%s lost the name: %s", file, words)
			}
		case file == "report.md":
			content = regexp.MustCompile("(?s)\n````\n.*?\n````\n|\n```\n.*?\n```\n").ReplaceAllString(content, "")
			fallthrough
		case file == "report.html":
			if strings.Contains(content, "<script") || !strings.Contains(content, "&lt;script&gt;") {
				t.Errorf("%s does not show the name as text", file)
			}
		}
	}
}

// svgText returns the words of a well-formed drawing that has only the elements that plots use.
func svgText(t *testing.T, svg string) string {
	t.Helper()
	var words strings.Builder
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return words.String()
		} else if err != nil {
			t.Fatalf("%v in\n%s", err, svg)
		}
		switch token := token.(type) {
		case xml.CharData:
			words.Write(token)
		case xml.StartElement:
			if !slices.Contains([]string{"svg", "g", "path", "rect", "text", "title"}, token.Name.Local) {
				t.Errorf("a drawing holds <%s>", token.Name.Local)
			}
		}
	}
}

func TestControlCharactersReachNoArtifact(t *testing.T) {
	for file, content := range render(t, crowded("a\x1b[2J\x00\r\u202e\uffff\xffb", 1, 2)) {
		if i := strings.IndexAny(content, "\x1b\x00\r\u202e\uffff"); i >= 0 && !strings.HasSuffix(file, ".docx") {
			t.Errorf("%s holds %q", file, content[i:i+3])
		}
		if strings.HasSuffix(file, ".svg") {
			svgText(t, content)
		}
	}
}

func TestNoCellOfTheCSVIsAFormula(t *testing.T) {
	for _, name := range []string{"=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1+1", " =1,\"2\""} {
		r := crowded(name, 1, 1)
		r.Estimates[0].Estimate = -0.25
		records, err := csv.NewReader(strings.NewReader(render(t, r)["estimates.csv"])).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		if got := records[1][slices.Index(records[0], "estimate")]; got != "-0.25" {
			t.Errorf("a negative estimate is written %q", got)
		}
		for _, cell := range slices.Concat(records...) {
			if strings.Contains(cell, strings.TrimSpace(name)) && cell[0] != '\'' {
				t.Errorf("a spreadsheet would run %q", cell)
			}
		}
	}
}

func TestMarkdownShowsTextAsItIs(t *testing.T) {
	for text, want := range map[string]string{
		"per_visit":            "per_visit",
		"_x_ __y__":            `\_x\_ \_\_y\_\_`,
		"a|b\nc":               `a\|b c`,
		"![a](http://b)":       `!\[a\](http\://b)`,
		"# *a* `b` $c$ @d &e;": "\\# \\*a\\* \\`b\\` \\$c\\$ \\@d &amp;e;",
		"- item":               `\- item`,
		"1. item":              `1\. item`,
		"1.5":                  "1.5",
		"---":                  `\---`,
	} {
		if got := plain(text); got != want {
			t.Errorf("plain(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestFileNamesStayInTheFolder(t *testing.T) {
	safe := regexp.MustCompile(`^(summary|report\.html|report\.md|estimates\.csv|plots/[a-z0-9_-]{1,70}\.svg` +
		`|tables/estimates\.\w+)$`)
	for _, name := range []string{"../../x", `C:\x`, "収入", strings.Repeat("long", 100), ""} {
		for file := range render(t, crowded(name, 2, 1)) {
			if !safe.MatchString(file) {
				t.Errorf("the name %q made the file %q", name, file)
			}
		}
	}
}

func TestAKeyBetweenBackticksIsCodeAndANameIsNot(t *testing.T) {
	r := rateStudy()
	r.Notes = []string{"Set `propensity: {trim: 0.1}` for \"`x`\" (`--cost`), not `a: <b>`."}
	files := render(t, r)
	for file, want := range map[string]string{
		"report.html": "Set <code>propensity: {trim: 0.1}</code> for &#34;`x`&#34; " +
			"(<code>--cost</code>), not `a: &lt;b&gt;`.",
		"report.md": "Set `propensity: {trim: 0.1}` for \"\\`x\\`\" (`--cost`), not \\`a: &lt;b&gt;\\`.",
	} {
		if !strings.Contains(files[file], want) {
			t.Errorf("%s lacks %s", file, want)
		}
	}
}

package reports

import (
	"html/template"
	"regexp"
	"strings"

	"github.com/causal/causal/reports/internal/text"
)

// keySpan matches a study key or a flag between backticks, as advice names them.
// A name from the data stands in quotation marks, and so is left as it is.
var keySpan = regexp.MustCompile("(^|[ (])`((?:--)?[a-z][a-z0-9_.-]*(?:[:= ][^`<]*)?)`")

// prose escapes a sentence, and sets the keys in it as code.
func prose(s string, escape, code func(string) string) string {
	s = text.Clean(s)
	var out strings.Builder
	done := 0
	for _, match := range keySpan.FindAllStringSubmatchIndex(s, -1) {
		out.WriteString(escape(s[done:match[3]]) + code(s[match[4]:match[5]]))
		done = match[1]
	}
	return out.String() + escape(s[done:])
}

func htmlProse(s string) template.HTML {
	escape := template.HTMLEscapeString
	return template.HTML(prose(s, escape, func(key string) string { return "<code>" + escape(key) + "</code>" }))
}

func markdownProse(s string) string {
	return noBlock(prose(strings.TrimSpace(s), noMarkup, func(key string) string { return "`" + key + "`" }))
}

package graph

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/causal/causal/internal/base/fault"
)

type tokenKind int

const (
	endOfText tokenKind = iota
	word
	quoted
	arrow
	punctuation
)

type token struct {
	kind tokenKind
	text string
	at   int // the offset of its first byte
}

func (t token) is(text string) bool { return t.kind == punctuation && t.text == text }
func (t token) isName() bool        { return t.kind == word || t.kind == quoted }

// isWord reports whether t is a keyword, which DOT reads in either case.
func (t token) isWord(keyword string) bool {
	return t.kind == word && strings.EqualFold(t.text, keyword)
}

func (t token) String() string {
	if t.kind == endOfText {
		return "the end of the text"
	}
	return fmt.Sprintf("%q", t.text)
}

// A source is a graph's text, and what to call it in an error.
type source struct{ name, text string }

// fail returns an error at the line and column of an offset.
func (s source) fail(at int, format string, args ...any) *fault.Error {
	before := s.text[:at]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	return fault.New(format, args...).At("%s:%d:%d", s.name, strings.Count(before, "\n")+1, column)
}

// arrows lists every edge that dagitty knows, the longer first, so that those
// with no meaning in a causal diagram are refused by name.
var arrows = []string{"<->", "@->", "<-@", "@-@", "@--", "--@", "->", "<-", "--"}

func (s source) scan() ([]token, error) {
	var tokens []token
	for at := 0; at < len(s.text); {
		rest := s.text[at:]
		r, width := utf8.DecodeRuneInString(rest)
		switch {
		case unicode.IsSpace(r):
			at += width
		case r == '#' || strings.HasPrefix(rest, "//"):
			line, _, _ := strings.Cut(rest, "\n")
			at += len(line)
		case strings.HasPrefix(rest, "/*"):
			comment, _, closed := strings.Cut(rest[2:], "*/")
			if !closed {
				return nil, s.fail(at, "this comment is never closed").Try("end it with */")
			}
			at += len(comment) + 4
		default:
			next, width, err := s.token(at, len(tokens) > 0 && tokens[len(tokens)-1].is("="))
			if err != nil {
				return nil, err
			}
			tokens = append(tokens, next)
			at += width
		}
	}
	return append(tokens, token{kind: endOfText, at: len(s.text)}), nil
}

// token reads one token and its width. Only an attribute's value may be negative or HTML.
func (s source) token(at int, value bool) (token, int, error) {
	rest := s.text[at:]
	switch {
	case rest[0] == '"':
		return s.quotedToken(at)
	case value && rest[0] == '<':
		return s.htmlToken(at)
	case strings.ContainsRune("{}[]=;,:", rune(rest[0])):
		return token{punctuation, rest[:1], at}, 1, nil
	}
	for _, text := range arrows {
		if strings.HasPrefix(rest, text) {
			return token{arrow, text, at}, len(text), nil
		}
	}
	after := rest
	if value {
		after = strings.TrimPrefix(after, "-")
	}
	after = strings.TrimLeftFunc(after, func(r rune) bool {
		return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || r == '_' || r == '.'
	})
	if width := len(rest) - len(after); width > 0 {
		return token{word, rest[:width], at}, width, nil
	}
	r, _ := utf8.DecodeRuneInString(rest)
	return token{}, 0, s.fail(at, "unexpected %q", r).
		Try(`edges are ->, <- and <->; a name with spaces or signs goes in double quotes, as in "body-mass"`)
}

func (s source) quotedToken(at int) (token, int, error) {
	var text strings.Builder
	for i := at + 1; i < len(s.text); i++ {
		switch {
		case s.text[i] == '"':
			return token{quoted, text.String(), at}, i + 1 - at, nil
		case strings.HasPrefix(s.text[i:], `\"`), strings.HasPrefix(s.text[i:], `\\`):
			i++
		}
		text.WriteByte(s.text[i])
	}
	return token{}, 0, s.fail(at, "this quotation is never closed").Try(`end it with "`)
}

func (s source) htmlToken(at int) (token, int, error) {
	depth := 0
	for i := at; i < len(s.text); i++ {
		switch s.text[i] {
		case '<':
			depth++
		case '>':
			depth--
			if depth == 0 {
				return token{quoted, s.text[at+1 : i], at}, i + 1 - at, nil
			}
		}
	}
	return token{}, 0, s.fail(at, "this HTML label is never closed").Try("end it with >")
}

package query

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/causal/causal/internal/base/fault"
)

// A dialect says how an engine quotes, beyond the standard's 'text' and "name".
type dialect struct {
	dollars  bool // $tag$text$tag$, E'text with \' in it', and comments that nest
	brackets bool // [name] and `name`
}

// A token is a word, a quoted name, a string, or one other character.
type token struct {
	text   string // in lower case; a name lacks its quotes, and a string is only its first quote
	name   bool
	quoted bool
	depth  int // how many parentheses it is within
}

func (t token) is(keyword string) bool { return !t.quoted && t.text == keyword }

// A statement is a query cut into tokens. That is enough to find its end, its calls and its ORDER BY.
// Its grammar is left to the engine.
type statement struct {
	sql    string // without a final semicolon
	tokens []token
}

var (
	word      = regexp.MustCompile(`^[\pL\pN_][\pL\pN\pM_$]*`)
	dollarTag = regexp.MustCompile(`^\$([\pL_][\pL\pN_]*)?\$`)
	escaped   = regexp.MustCompile(`^(?s)[eE]'([^'\\]|\\.|'')*'`)
)

// parse refuses a query that is empty, or more than one statement.
func parse(sql string, d dialect) (statement, error) {
	if strings.ContainsRune(sql, 0) {
		return statement{}, fault.New("the query holds a NUL character").In("query").Try("save it as UTF-8")
	}
	st, depth, ended := statement{sql: sql}, 0, false
	for at := 0; at < len(sql); {
		t, size := d.next(sql[at:])
		switch {
		case t.text == "":
		case t.is(";") && !ended:
			st.sql, ended = sql[:at], true
		case t.is(";"):
		case ended:
			return st, notOnlyReading("this one goes on after a semicolon")
		case t.is("("):
			t.depth, depth = depth, depth+1
			st.tokens = append(st.tokens, t)
		default:
			if t.is(")") {
				depth--
			}
			t.depth = depth
			st.tokens = append(st.tokens, t)
		}
		at += size
	}
	if len(st.tokens) == 0 {
		return st, fault.New("the query is empty").In("query").Try("write it as in SELECT * FROM orders")
	}
	if lone := strings.TrimSpace(st.sql); strings.HasSuffix(lone, ".sql") && !strings.ContainsAny(lone, " \n") {
		return st, fault.New("`query` is the SQL itself, and not a file's name").In("query").
			Try(`paste it into the study, or give --query "$(cat %s)"`, lone)
	}
	return st, nil
}

// next returns the token that rest starts with, and its length. That of a space or a comment has no text.
func (d dialect) next(rest string) (token, int) {
	first, size := utf8.DecodeRuneInString(rest)
	switch {
	case unicode.IsSpace(first):
		return token{}, size
	case strings.HasPrefix(rest, "--"):
		return token{}, through(rest, 2, "\n")
	case strings.HasPrefix(rest, "/*"):
		return token{}, d.comment(rest)
	case first == '\'':
		return token{text: "'"}, quotedLength(rest, "'")
	case first == '"', first == '`' && d.brackets:
		return quotedName(rest[:quotedLength(rest, rest[:1])])
	case first == '[' && d.brackets:
		return quotedName(rest[:through(rest, 1, "]")])
	}
	if tag := dollarTag.FindString(rest); d.dollars && tag != "" {
		return token{text: "'"}, through(rest, len(tag), tag)
	}
	if text := escaped.FindString(rest); d.dollars && text != "" {
		return token{text: "'"}, len(text)
	}
	if text := word.FindString(rest); text != "" {
		return token{text: strings.ToLower(text), name: true}, len(text)
	}
	return token{text: rest[:size]}, size
}

// through returns the length of text up to the end of the first closer after from, or all of it.
func through(text string, from int, closer string) int {
	if i := strings.Index(text[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return len(text)
}

// quotedLength measures quoted text, in which a doubled quote stands for itself.
func quotedLength(text, quote string) int {
	end := 0
	for strings.HasPrefix(text[end:], quote) {
		end = through(text, end+1, quote)
	}
	return end
}

func quotedName(text string) (token, int) {
	return token{text: strings.ToLower(text[1:max(1, len(text)-1)]), name: true, quoted: true}, len(text)
}

func (d dialect) comment(text string) int {
	open, at := 1, 2
	for open > 0 && at < len(text) {
		switch {
		case strings.HasPrefix(text[at:], "*/"):
			open, at = open-1, at+2
		case d.dollars && strings.HasPrefix(text[at:], "/*"):
			open, at = open+1, at+2
		default:
			at++
		}
	}
	return at
}

// calls returns the names that stand before a parenthesis.
func (st statement) calls() (names []string) {
	for i, t := range st.tokens[1:] {
		if t.is("(") && st.tokens[i].name {
			names = append(names, st.tokens[i].text)
		}
	}
	return names
}

// near says where in the query a character is, counted from 0.
func (st statement) near(position int) string {
	characters := []rune(st.sql)
	line := strings.Count(string(characters[:max(0, min(position, len(characters)))]), "\n")
	return fmt.Sprintf("see line %d of the query: %.200s", line+1, strings.TrimSpace(strings.Split(st.sql, "\n")[line]))
}

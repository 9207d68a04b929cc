package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/causal/causal/internal/base/num"
)

// printable returns users' text as one line that cannot steer the terminal, or reverse what stands beside it.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsControl(r), r == '\u2028', r == '\u2029':
			return ' '
		case unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, text)
}

// steering matches the control and bidirectional characters that encoding/json leaves as they are.
var steering = regexp.MustCompile(`[\x{7f}-\x{9f}\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

// escapedJSON returns the same JSON value in text that cannot steer the terminal.
func escapedJSON(text string) string {
	return steering.ReplaceAllStringFunc(text, func(found string) string {
		r, _ := utf8.DecodeRuneInString(found)
		return fmt.Sprintf(`\u%04x`, r)
	})
}

// printData writes a file's worth of text to standard output: exactly for a program, and [printable] for a terminal.
func printData(c *console, write func(io.Writer) error) error {
	if file, isFile := c.out.(*os.File); !isFile || !term.IsTerminal(int(file.Fd())) {
		return write(c.out)
	}
	var text strings.Builder
	if err := write(&text); err != nil {
		return err
	}
	_, err := io.WriteString(c.out, printableLines(text.String()))
	return err
}

// printableLines is [printable] for a message of several lines.
func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	return strings.Join(num.Map(len(lines), func(i int) string { return printable(lines[i]) }), "\n")
}

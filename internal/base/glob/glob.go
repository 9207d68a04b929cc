// Package glob matches column names against patterns such as "x*", "q?" and "wave[1-3]".
package glob

import (
	"path"
	"slices"
	"strings"
)

// Match returns the name equal to pattern or, failing that, the names that it matches, in their order.
func Match(pattern string, names []string) []string {
	if slices.Contains(names, pattern) {
		return []string{pattern}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !Matches(pattern, name) })
}

// Matches reports whether name equals pattern or matches it. A malformed pattern matches only itself.
func Matches(pattern, name string) bool {
	matched, _ := path.Match(hideSlashes(pattern), hideSlashes(name))
	return matched || pattern == name
}

// Is reports whether pattern has a wildcard.
func Is(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// hideSlashes makes a slash the ordinary letter that it is in a column's name, but not to [path.Match].
func hideSlashes(text string) string { return strings.ReplaceAll(text, "/", "\x00") }

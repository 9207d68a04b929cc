package fault

import (
	"fmt"
	"slices"
	"strings"
)

// Nearest returns the known name closest to name, or "" when none is close
// enough to be a likely slip.
func Nearest(name string, known []string) string {
	typed := []rune(strings.ToLower(name))
	best, least := "", max(2, len(typed)/3)+1
	for _, candidate := range known {
		if d := distance(typed, []rune(strings.ToLower(candidate)), least); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// Suggest returns a hint for an unknown name: how to write a list if it is
// several known ones, or the nearest known one, or else the choices.
func Suggest(name string, known []string) string {
	if parts := several(name, known); parts != nil {
		inFile, inFlag := strings.Join(parts, ", "), strings.Join(parts, ",")
		return fmt.Sprintf("that is several names: a list is [%s] in a study file, and %s in a flag", inFile, inFlag)
	}
	if nearest := Nearest(name, known); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "choose from " + List(known)
}

// SuggestOne is [Suggest] for a column's name where a list would be refused.
func SuggestOne(name string, known []string) string {
	if parts := several(name, known); parts != nil {
		return fmt.Sprintf("that is several names, and this takes one column: choose one, such as %q, "+
			"or combine them into one with `derive`", parts[0])
	}
	return Suggest(name, known)
}

// several returns the known names that name is a list of, or nil.
func several(name string, known []string) []string {
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == ',' || r == ';' || r == ' ' })
	if len(parts) < 2 || slices.ContainsFunc(parts, func(part string) bool { return !slices.Contains(known, part) }) {
		return nil
	}
	return parts
}

// List quotes names for a message, and shortens a long list.
func List(names []string) string {
	const most = 12
	quoted := make([]string, 0, most)
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.60q", name))
	}
	switch {
	case len(names) == 0:
		return "none"
	case len(names) == 1:
		return quoted[0]
	case len(names) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-most)
	}
	return strings.Join(quoted[:len(quoted)-1], ", ") + " and " + quoted[len(quoted)-1]
}

// distance is the edit distance between a and b, or limit if their lengths alone reach it.
func distance(a, b []rune, limit int) int {
	if len(a)-len(b) >= limit || len(b)-len(a) >= limit {
		return limit
	}
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i, x := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j, y := range b {
			replace := diagonal
			if x != y {
				replace++
			}
			diagonal = row[j+1]
			row[j+1] = min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

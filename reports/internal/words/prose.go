package words

import (
	"cmp"
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A result's sentences are written with the data's own names, and a name may also be a word of the sentence: a
// column can be called time, weight or any. So a name that is no word of ours, as re78 is not, is replaced wherever
// it stands. One that is, is replaced only where a name could stand, in a phrase that is not one of ours.
// In doubt the name stays, which is never wrong.

// vocabularyText lists the words of the sentences that a result may hold, and their phrases that [slot] accepts.
// This package's test writes it.
//
//go:embed vocabulary.txt
var vocabularyText string

var vocabulary = sync.OnceValue(func() map[string]bool {
	all := map[string]bool{}
	for line := range strings.Lines(vocabularyText) {
		all[strings.TrimSpace(line)] = true
	}
	return all
})

func isWordPart(r rune) bool { return r == '_' || unicode.In(r, unicode.L, unicode.N, unicode.M) }

func notWordPart(r rune) bool { return !isWordPart(r) }

// wordEnd returns where the first word of s ends, or its first character if that is of no word.
func wordEnd(s string) int {
	end := strings.IndexFunc(s, notWordPart)
	if end < 0 {
		return len(s)
	}
	_, size := utf8.DecodeRuneInString(s)
	return max(end, size)
}

func isNumeral(s string) bool { return !strings.ContainsFunc(s, unicode.IsLetter) }

// isOrdinary reports whether a sentence could hold s without meaning a name.
func isOrdinary(s string) bool {
	return !slices.ContainsFunc(strings.FieldsFunc(s, notWordPart), func(word string) bool {
		return !isNumeral(word) && !vocabulary()[strings.ToLower(word)]
	})
}

var (
	// leaders are the words that may come just before a name, and followers those just after.
	leaders = strings.Fields(`on of for in by with without through to and or both like than given outcome mediator
		instrument instrument, covariate covariates, treatment mean moves misses is which earlier higher observing
		observed lacked lack lacks missing: response: steps: raise raises changed only if much calibration`)
	followers = strings.Fields(`and or on is by in at if as would was has with without that comes stays under given
		against can occurs alone differ most missed moves shifts meets matters were held over before
		between near within`)
)

// slot returns the phrase around a word, if a name could stand between the text before it and the text after.
func slot(before, word, after string) (phrase string, fits bool) {
	leader, follower := "", ""
	if before != "" {
		before = strings.TrimSuffix(before, " ")
		leader = strings.ToLower(before[strings.LastIndexByte(before, ' ')+1:])
	}
	if rest, spaced := strings.CutPrefix(after, " "); spaced {
		follower = rest[:wordEnd(rest)]
	}
	ends := after == "" || strings.ContainsAny(after[:1], ".,:;?)}") || follower == "("
	opens := slices.Contains(leaders, leader) || before == "" && word == strings.ToLower(word)
	fits = opens && (ends || slices.Contains(followers, follower))
	return strings.TrimSpace(leader + " " + word + " " + follower), fits
}

// joined matches what ties a word to its neighbour, as in cross-fitted and results.json.
var (
	joinedBefore = regexp.MustCompile(`[\pL\pN][-.'’]$`)
	joinedAfter  = regexp.MustCompile(`^[-.][\pL\pN]`)
)

// prose relabels a sentence. Keys between backticks stay as they are typed.
func (g *glossary) prose(s string) string { return g.rewrite(s, true) }

// instruction is prose in which a name in quotation marks stays too, being what to look for in the study or the file.
func (g *glossary) instruction(s string) string { return g.rewrite(s, false) }

func (g *glossary) rewrite(s string, quotedToo bool) string {
	var out strings.Builder
	lastName := -1 // where the last name ended
	for at := 0; at < len(s); {
		rest := s[at:]
		size, words := wordEnd(rest), ""
		if mark := rest[0]; mark == '`' || mark == '"' {
			size = strings.IndexByte(rest[1:], mark) + 2
			if inner := rest[1:max(1, size-1)]; mark == '"' && quotedToo && g.labels[inner] != "" {
				words = `"` + g.labels[inner] + `"`
			}
		} else if g.filter != "" && strings.HasPrefix(rest, "condition "+g.filter) {
			size = len("condition " + g.filter)
		} else if name, found := g.nameAt(s, at, lastName); found {
			size, words = g.withLevel(name, rest)
			lastName = at + size
		} else if strings.HasPrefix(rest, "arm ") && !g.known["arm"] {
			size, words = g.arm(rest)
		}
		out.WriteString(cmp.Or(words, rest[:size]))
		at += size
	}
	return out.String()
}

// nameAt returns the column, or the arm, that s names from that place on.
func (g *glossary) nameAt(s string, at, lastName int) (string, bool) {
	before, rest := s[:at], s[at:]
	for _, name := range g.starts[rest[:wordEnd(rest)]] {
		after, starts := strings.CutPrefix(rest, name)
		if !starts || !endsWord(after) || joinedBefore.MatchString(before[max(0, at-5):]) || isNumeral(name) {
			continue
		}
		if _, isArm := g.levels[g.treatment][name]; !isArm && !g.known[name] || strings.HasSuffix(before, " = ") {
			continue // It is a level, of a column that has no words for it.
		}
		inList := lastName >= 0 && slices.Contains([]string{", ", " and ", " or "}, s[lastName:at]) ||
			strings.HasSuffix(before, "{")
		if inList {
			before = "and "
		}
		phrase, fits := slot(before, name, after)
		ours := !inList && phrase != name && vocabulary()[phrase]
		if !isOrdinary(name) || strings.HasPrefix(after, " = ") && name != "p" || fits && !ours {
			return name, true
		}
	}
	return "", false
}

func endsWord(after string) bool {
	next, _ := utf8.DecodeRuneInString(after)
	return !isWordPart(next) && !joinedAfter.MatchString(after[:min(len(after), 5)])
}

// withLevel returns the words for the name that starts s, with its level if one follows, and how much they replace.
func (g *glossary) withLevel(name, s string) (size int, words string) {
	if !g.known[name] {
		return len(name), g.level(g.treatment, name)
	}
	if rest, equals := strings.CutPrefix(s[len(name):], " = "); equals {
		if level := g.levelAt(name, rest); level != "" {
			return len(name + " = " + level), g.name(name) + " = " + g.level(name, level)
		}
	}
	return len(name), g.name(name)
}

// arm is withLevel for "arm = B" and "arm B".
func (g *glossary) arm(s string) (size int, words string) {
	lead := "arm "
	if strings.HasPrefix(s, "arm = ") {
		lead = "arm = "
	}
	if level := g.levelAt(g.treatment, s[len(lead):]); level != "" {
		return len(lead + level), lead + g.level(g.treatment, level)
	}
	return len("arm"), ""
}

// levelAt returns the longest of a column's labelled levels that s starts with, or "".
func (g *glossary) levelAt(column, s string) (longest string) {
	for level := range g.levels[column] {
		if after, starts := strings.CutPrefix(s, level); starts && endsWord(after) && len(level) > len(longest) {
			longest = level
		}
	}
	return longest
}

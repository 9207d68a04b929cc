package stream

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

// notes gathers what the reader and the expressions say of each block, into what they would say of the whole.
type notes struct{ Said []note }

type note struct {
	Text   string // with countMark in the place of any count
	Noun   string // that is counted
	Count  int
	Blocks int
}

var (
	counted = regexp.MustCompile(`\b([\d,]+)(?: (empty row|repeat|undefined result)s?\b| for which a missing)`)
	absent  = regexp.MustCompile(`^(In .*, )no row of (".*") has the value (".*") \(`)
	loosely = regexp.MustCompile(`^(In .*, )(".*") is taken as the level ".*" of (".*")\.$`)
)

const mostNotes = 200

// add takes in one block's notes.
func (n *notes) add(texts []string) {
	for _, text := range texts {
		one := note{Text: text, Blocks: 1}
		if at := counted.FindStringSubmatchIndex(text); at != nil {
			end := at[3]
			if at[4] >= 0 {
				one.Noun, end = text[at[4]:at[5]], at[1]
			}
			one.Count, _ = strconv.Atoi(strings.ReplaceAll(text[at[2]:at[3]], ",", ""))
			one.Text = text[:at[0]] + countMark + text[end:]
		} else if start := absent.FindString(text); start != "" {
			one.Text = strings.TrimSuffix(start, " (") + "." // Its suggestion is of this block's levels.
		}
		n.join(notes{[]note{one}})
	}
}

func (n *notes) join(later notes) {
	for _, one := range later.Said {
		k := slices.IndexFunc(n.Said, func(other note) bool { return other.Text == one.Text && other.Noun == one.Noun })
		if k >= 0 {
			n.Said[k].Count += one.Count
			n.Said[k].Blocks += one.Blocks
		} else if len(n.Said) < mostNotes {
			n.Said = append(n.Said, one)
		}
	}
}

// told returns the notes of a table of so many blocks. It refuses an expression that meant different levels in them.
func (n *notes) told(blocks int) (texts []string, _ error) {
	for _, one := range n.Said {
		if m := loosely.FindStringSubmatch(one.Text); m != nil {
			lacking := n.blocksOf(fmt.Sprintf("%sno row of %s has the value %s.", m[1], m[3], m[2]))
			if one.Blocks+lacking < blocks {
				return nil, fault.New("%s spells %s in several ways, which parts of the table would match differently",
					m[3], m[2]).Try("compare it in one case, with `lower`")
			}
		}
		if absent.MatchString(strings.TrimSuffix(one.Text, ".")+" (") && one.Blocks < blocks {
			continue
		}
		count := num.Count(one.Count)
		if one.Noun != "" {
			count = num.Counted(one.Count, one.Noun)
		}
		texts = append(texts, strings.Replace(one.Text, countMark, count, 1))
	}
	return texts, nil
}

const countMark = "\x00"

func (n *notes) blocksOf(text string) int {
	if k := slices.IndexFunc(n.Said, func(one note) bool { return one.Text == text }); k >= 0 {
		return n.Said[k].Blocks
	}
	return 0
}

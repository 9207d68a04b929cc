package yamltree

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml/token"

	"github.com/causal/causal/internal/base/fault"
)

var (
	// standardTag matches the tags that programs write, which leave a value's text as it is.
	standardTag = regexp.MustCompile(`^!!(str|int|float|bool|null|seq|map|timestamp|merge|python/.*)$`)
	anchorName  = regexp.MustCompile(`^[\pL\d_][-\pL\d_.]*$`)
	// hashed matches a comment that is likelier to be the end of a name, as in Store #12, or a spreadsheet's #N/A.
	hashed = regexp.MustCompile(`^(\d\S*|N/A|(DIV/0|VALUE|REF|NAME|NUM|NULL|SPILL|CALC)[!?])$`)
)

// lostText refuses a value of which YAML would silently drop a part: one that starts with ! or &, or that holds " #".
func lostText(tokens token.Tokens) *fault.Error {
	aliased := map[string]bool{}
	for _, t := range tokens {
		if t.Type == token.AliasType && t.Next != nil {
			aliased[t.Next.Value] = true
		}
	}
	for _, t := range tokens {
		var problem *fault.Error
		switch {
		case t.Type == token.TagType && !standardTag.MatchString(t.Value):
			problem = fault.New("YAML reads %.40q as a tag, and would drop it", t.Value).
				Try(`put quotes around a value that starts with !, as in "!is_bot"`)
		case t.Type == token.AnchorType && t.Next != nil && !aliased[t.Next.Value] && !marksValue(t):
			problem = fault.New("YAML reads %.40q as an anchor, and would drop it", "&"+t.Next.Value).
				Try("put quotes around a value that starts with &")
		case t.Type == token.CommentType && cutsValue(t):
			problem = fault.New("YAML reads %.40q as a comment, and would drop it", "#"+t.Value).
				Try("put quotes around a value that holds #; if it is a comment, put a space after the #")
		}
		if problem != nil {
			return problem.At("%d", t.Position.Line)
		}
	}
	return nil
}

// marksValue reports whether an anchor has a plain name, and a value after it.
func marksValue(anchor *token.Token) bool {
	name, value := anchor.Next, anchor.Next.Next
	if !anchorName.MatchString(name.Value) || value == nil {
		return false
	}
	if value.Position.Line == name.Position.Line {
		return value.Type != token.CollectEntryType && value.Type != token.SequenceEndType
	}
	key := anchor.Prev
	if key != nil && key.Type == token.MappingValueType {
		key = key.Prev
	}
	return key == nil || value.Type == token.SequenceEntryType || value.Position.Column > key.Position.Column
}

// cutsValue reports whether a comment seems to be part of the value on its line.
func cutsValue(comment *token.Token) bool {
	before, text := comment.Prev, strings.TrimRight(comment.Value, " \t\r\n")
	if before == nil || before.Position.Line != comment.Position.Line {
		return false
	}
	switch before.Type {
	case token.StringType:
		inQuotation := strings.Count(before.Value, `"`)%2 == 1 && strings.Contains(text, `"`) ||
			strings.Count(before.Value, "'")%2 == 1 && strings.Contains(text, "'")
		isName := strings.ContainsFunc(before.Value, unicode.IsLetter) // A date has no such end.
		return isName && hashed.MatchString(text) || inQuotation && !strings.HasPrefix(text, " ")
	case token.MappingValueType, token.SequenceEntryType:
		after := comment.Next
		opensBlock := after != nil && before.Prev != nil &&
			(after.Position.Column > before.Prev.Position.Column ||
				after.Type == token.SequenceEntryType && before.Type == token.MappingValueType)
		return hashed.MatchString(text) && !opensBlock
	default:
		return false
	}
}

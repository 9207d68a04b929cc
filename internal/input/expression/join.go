package expression

import (
	"github.com/causal/causal/internal/base/fault"
)

// The limits on text that + makes. Without them, each derived column could double the one before.
const (
	maxCell      = 1 << 20
	maxMeanCell  = 1 << 10  // over all rows
	anyMeanBelow = 16 << 20 // the bytes in all, below which the mean is not limited
)

func (c *compiler) mostJoined() int64 { return max(anyMeanBelow, maxMeanCell*int64(c.table.Len())) }

// join puts one text after another. Past a limit it gives up, for [compiler.checkJoined] to report.
func (c *compiler) join(left, right operand) operand {
	most := c.mostJoined()
	return operand{kind: text, joined: true, text: func(row int) string {
		a, b := left.text(row), right.text(row)
		if a == "" || b == "" {
			return ""
		}
		made := int64(0) // Each part of a + b + c counts once.
		if !left.joined {
			made += int64(len(a))
		}
		if !right.joined {
			made += int64(len(b))
		}
		if len(a)+len(b) > maxCell {
			made = most + 1
		}
		if c.joined.Load() > most || c.joined.Add(made) > most {
			return ""
		}
		return a + b
	}}
}

func (c *compiler) checkJoined() error {
	if c.joined.Load() <= c.mostJoined() {
		return nil
	}
	return fault.New("the joined text is too long: the limit is %d MiB in a cell, and %d KiB a row on average",
		maxCell>>20, maxMeanCell>>10).Try("join shorter parts, which substring(text, first, length) can cut")
}

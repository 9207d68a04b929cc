package study

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// The scales of an outcome. The relative effect on a logarithm is exp(effect) - 1.
const (
	logScale    = "log"
	linearScale = "linear"
)

// A scale says what an outcome's relative effect is, if it has one.
type scale struct {
	log   float64 // the natural log of its base, if it is a logarithm
	ratio bool    // the ratio of two of its means has a meaning
	risk  bool    // its means are chances of an event
	doubt bool    // it may be a logarithm
}

// scaleOf reads the scale from the study, and then from the column's name and values.
func (s Study) scaleOf(name string) scale {
	k := slices.IndexFunc(s.Spec.Outcome, func(o spec.Outcome) bool { return o.Name == name })
	if k < 0 {
		return scale{}
	}
	o, t := s.Spec.Outcome[k], s.Rows().Table
	if IsTimed(o) {
		return scale{ratio: true}
	}
	if o.Numerator != "" {
		return scale{ratio: isAmount(t.Column(o.Numerator)) && isAmount(t.Column(o.Denominator))}
	}
	c := t.Column(name)
	base, logged := derivedLog(s.Spec, name)
	switch {
	case c == nil:
		return scale{}
	case o.Scale == logScale:
		return scale{log: cmp.Or(base, 1)}
	case o.Scale == linearScale || c.Kind() == table.Binary:
		return scale{ratio: isAmount(c), risk: c.Kind() == table.Binary}
	case base > 0:
		return scale{log: base}
	case logged || namesLog(name):
		return scale{doubt: true}
	}
	return scale{ratio: isAmount(c) && !isYear(c)}
}

// isAmount reports whether a column is of one sign, positive, but for a trifle such as a few refunds.
func isAmount(c *table.Column) bool {
	const trifle = 0.01
	var above, below float64
	for _, v := range c.Values() {
		if v > 0 {
			above += v
		} else if v < 0 {
			below -= v
		}
	}
	return below <= trifle*above
}

func isYear(c *table.Column) bool {
	return !slices.ContainsFunc(c.Values(), func(v float64) bool { return v < 1700 || v > 2200 })
}

// logName matches the ways in which people name a logarithm: log_wage, wage_ln, lnwage, logWage, l_wage, lwage.
var logName = regexp.MustCompile(`(?i:(^|[^a-z])(log|ln)([^a-z]|$)|^l[_.]|^ln|` +
	`^(l|log)(wage|earn|inc(ome|[^a-z]|$)|sal|pay|emp|gdp|pop|price|rent|rev|cost|spend|cons|exp|hours|output|prod))|` +
	`^[lL]og[A-Z]|[a-z](Log|Ln)$`)

func namesLog(name string) bool { return logName.MatchString(name) }

var (
	logCall   = regexp.MustCompile(`\b(log|log2|log10|log1p)\s*\(`)
	plainLog  = regexp.MustCompile(`^(log|log2|log10)\s*\((.*)\)$`)
	addsShift = regexp.MustCompile(`\+\s*[0-9.]|(^|\()\s*[0-9.e-]+\s*\+`)
)

// derivedLog reports whether `derive` took a logarithm in making a column. If the column is
// that logarithm and no more, of a value that was not shifted, it gives the natural log of the base.
func derivedLog(sp spec.Spec, name string) (base float64, logged bool) {
	k := slices.IndexFunc(sp.Derive, func(d spec.Derived) bool { return d.Name == name })
	if k < 0 {
		return 0, false
	}
	formula := strings.TrimSpace(sp.Derive[k].Expression)
	call := plainLog.FindStringSubmatch(formula)
	if call == nil || !balanced(call[2]) || addsShift.MatchString(call[2]) {
		sp.Derive = sp.Derive[:k]
		return 0, logCall.MatchString(formula) || slices.ContainsFunc(sp.Derive, func(d spec.Derived) bool {
			_, logged := derivedLog(spec.Spec{Derive: []spec.Derived{d}}, d.Name)
			return logged && strings.Contains(formula, d.Name)
		})
	}
	return cmp.Or(map[string]float64{"log2": math.Ln2, "log10": math.Ln10}[call[1]], 1), true
}

// balanced reports whether no bracket closes before it opens.
func balanced(text string) bool {
	depth := 0
	for _, r := range text {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth < 0 {
			return false
		}
	}
	return true
}

func (found *Findings) noteDoubt(name string) {
	found.Note("%s may be a logarithm, so no relative effect is given. If it is a natural one, write "+
		"`outcome: {name: %s, scale: log}`; if it is not, give its scale as linear.", name, name)
}

// HasRelative reports whether an outcome's scale allows a relative effect.
func (s Study) HasRelative(outcome string) bool {
	c := s.scaleOf(outcome)
	return c.log > 0 || c.ratio
}

// MayBeLog reports whether an outcome is, or looks like, a logarithm.
func (s Study) MayBeLog(outcome string) bool {
	c := s.scaleOf(outcome)
	return c.log > 0 || c.doubt
}

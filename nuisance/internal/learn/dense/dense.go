// Package dense turns columns with gaps and categories into standardised
// numbers, a block of rows at a time, so that no learner needs a full copy.
package dense

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/dense/fma"
)

// An Encoder maps rows to features that have weighted mean 0 and variance 1
// over the training rows. A number gives one feature, which is 0 in a gap, and
// a second that marks the gaps. A category gives one for each level but the
// commonest, with gaps as a level. A constant column gives none.
// An Encoder is safe for concurrent use.
type Encoder struct {
	Source []int        // the column of X behind each feature
	Arm    int          // how many leading features encode the arm of a pooled fit
	Notes  []learn.Note // columns left out and levels pooled

	parts []part
}

// A part is the run of features that one column gives.
type part struct {
	column   int
	values   []float64
	bytes    []uint8  // the same values, if each fits a byte
	ranking  *ranking // if not nil, its codes stand for the values
	features []scaling
	gaps     bool    // a number: the column has a gap in some row
	number   bool    // a number: the first feature is its value, not the mark of its gaps
	slots    []int32 // a category: the feature of each level, with gaps last
}

// A scaling makes a feature of x, as (x - centre) * scale.
type scaling struct{ centre, scale float64 }

// New returns the encoder of d's columns, learned from its training rows.
func New(d learn.Data) *Encoder { return NewFrom(d, d.Train) }

// NewFrom is [New] for a fit that does not depend on the scales. A number that
// has no gaps and varies in a sample of the training rows is standardised over the sample.
func NewFrom(d learn.Data, sample []int32) *Encoder {
	e := &Encoder{}
	last := len(d.X)
	if d.Pooled && last > 0 {
		// The arm comes first, so that it is never the one dropped as collinear.
		last--
		e.add(d, sample, last)
		e.Arm = len(e.Source)
	}
	for c := range last {
		e.add(d, sample, c)
	}
	return e
}

// Width returns the number of features.
func (e *Encoder) Width() int { return len(e.Source) }

func (e *Encoder) add(d learn.Data, sample []int32, c int) {
	p := part{column: c, values: d.X[c].Values(), gaps: d.X[c].Missing() > 0}
	if d.Ranked && d.X[c].Kind() != table.Category && (!d.Pooled || c < len(d.X)-1) {
		p.ranking = rankingOf(d.X[c])
	}
	switch {
	case p.ranking != nil:
		p.learnRanks(d)
	case d.X[c].Kind() == table.Category:
		if note := p.learnLevels(d, len(d.X[c].Levels())); note != "" {
			e.Notes = append(e.Notes, learn.Note{Column: c, Text: note})
		}
	default:
		if len(sample) < len(d.Train) && !p.gaps {
			few := d
			few.Train = sample
			p.learnNumber(few)
		}
		if len(p.features) == 0 {
			p.learnNumber(d)
		}
		p.bytes = bytesOf(d.X[c])
	}
	if len(p.features) == 0 {
		e.Notes = append(e.Notes, learn.Note{Column: c, Text: "is constant and was left out"})
		return
	}
	e.parts = append(e.parts, p)
	e.Source = append(e.Source, slices.Repeat([]int{c}, len(p.features))...)
}

func (p *part) learnNumber(d learn.Data) {
	first := slices.IndexFunc(d.Train, func(i int32) bool { return !math.IsNaN(p.values[i]) })
	if first < 0 {
		return
	}
	// Sums are taken about a value of the column, which keeps a large mean from
	// swamping a small spread. A second try rescues squares beyond a float64.
	origin, unit := p.values[d.Train[first]], 1.0
	m := momentsOf(p.values, d, origin, unit)
	if m.squares > 1e280 || m.squares < 1e-280 {
		if reach := reachOf(p.values, d.Train, origin); reach > 1e-300 {
			unit = 1 / reach
			m = momentsOf(p.values, d, origin, unit)
		}
	}
	mean := m.sum / m.present
	centre := origin + mean/unit
	spread := math.Sqrt((m.squares-mean*m.sum)/m.present) / unit
	const rounding = 4e-16
	if spread > rounding*math.Abs(centre) {
		p.number = true
		p.features = append(p.features, scaling{centre, math.Sqrt(1+m.absent/m.present) / spread})
	}
	if m.absent > 0 {
		p.features = append(p.features, indicator(m.absent, m.present))
	}
}

// moments are the weights of the rows with and without a value, and the weighted sums of the values.
type moments struct{ present, absent, sum, squares float64 }

func momentsOf(values []float64, d learn.Data, origin, unit float64) moments {
	var present, absent, sum, squares float64
	for _, i := range d.Train {
		x, w := (values[i]-origin)*unit, 1.0
		if d.W != nil {
			w = d.W[i]
		}
		if math.IsNaN(x) {
			absent += w
			continue
		}
		present += w
		sum += w * x
		squares += w * x * x
	}
	return moments{present, absent, sum, squares}
}

func reachOf(values []float64, rows []int32, origin float64) float64 {
	reach := 0.0
	for _, i := range rows {
		if x := math.Abs(values[i] - origin); x > reach {
			reach = x
		}
	}
	return reach
}

// indicator standardises a feature that is 1 on rows of weight on, and 0 on rows of weight off.
func indicator(on, off float64) scaling {
	share, rest := on/(on+off), off/(on+off)
	return scaling{share, 1 / math.Sqrt(share*rest)}
}

// Fill writes the features of rows under the settings at, one feature after
// another: feature f of rows[j] goes to dst[f*len(rows)+j].
func (e *Encoder) Fill(dst []float64, rows []int32, at []learn.Setting) {
	n, picked := len(rows), fma.RowsOf(rows)
	for k := range e.parts {
		p := &e.parts[k]
		out := dst[:len(p.features)*n]
		dst = dst[len(out):]
		set := slices.IndexFunc(at, func(s learn.Setting) bool { return s.Column == p.column })
		switch {
		case set >= 0 && p.ranking != nil:
			p.fill(out, []float64{p.ranking.code(at[set].Value)}, fma.RowsOf(make([]int32, n)))
		case set >= 0:
			p.fill(out, []float64{at[set].Value}, fma.RowsOf(make([]int32, n)))
		case p.bytes != nil:
			fma.StandardiseBytes(out, p.bytes, picked, p.features[0].centre, p.features[0].scale)
		case p.ranking != nil:
			p.fill(out, p.ranking.gather(rows), fma.RowsOf(num.Every(n)))
		case p.slots == nil && !p.gaps:
			fma.Standardise(out, p.values, picked, p.features[0].centre, p.features[0].scale)
		default:
			p.fill(out, p.values, picked)
		}
	}
}

func (p *part) fill(out, values []float64, picked fma.Rows) {
	rows := picked.List()
	if p.slots != nil {
		p.fillLevels(out, values, rows)
		return
	}
	features := p.features
	if p.number {
		fma.Standardise(out, values, picked, features[0].centre, features[0].scale)
		for j, x := range out[:len(rows)] {
			if math.IsNaN(x) {
				out[j] = 0
			}
		}
		out, features = out[len(rows):], features[1:]
	}
	for _, f := range features {
		for j, i := range rows {
			out[j] = -f.centre * f.scale
			if math.IsNaN(values[i]) {
				out[j] += f.scale
			}
		}
	}
}

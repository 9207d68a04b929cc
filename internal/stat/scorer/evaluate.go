package scorer

import (
	"slices"
	"sync"
	"unique"

	"github.com/causal/causal/internal/base/neural"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
)

const (
	blockRows = 1024 // rows scored at a time, few enough to stay in cache
	lanes     = 64   // a block is padded to a multiple of this, which the kernels need
)

// A stack lends vectors as long as a block, and takes them back in the opposite order.
type stack[T any] struct {
	vectors []*[blockRows]T
	used    int
}

func (s *stack[T]) take(n int) []T {
	if s.used == len(s.vectors) {
		s.vectors = append(s.vectors, new([blockRows]T))
	}
	s.used++
	return s.vectors[s.used-1][:n]
}

// A machine is the scratch memory of one thread.
type machine struct {
	doubles stack[float64]
	singles stack[float32]
	bytes   stack[uint8]
	moved   [blockRows / 64]uint64
	batches map[neural.Shape]*neural.Batch

	// The folds, the members and the arms of a model mostly bin an input alike, and share the work.
	inputs map[*float64]bool
	binned map[binning][]uint8
	shared stack[uint8]
}

type binning struct {
	input *float64
	steps unique.Handle[string]
}

// begin starts a block whose inputs are x.
func (m *machine) begin(x [][]float64) {
	clear(m.inputs)
	clear(m.binned)
	m.shared.used = 0
	for _, input := range x {
		m.inputs[&input[0]] = true
	}
}

var machines = sync.Pool{New: func() any {
	return &machine{
		batches: map[neural.Shape]*neural.Batch{}, inputs: map[*float64]bool{}, binned: map[binning][]uint8{},
	}
}}

// evaluate writes the value of f in each row of the columns x, which it does not change.
func (m *machine) evaluate(out []float64, f *Formula, x [][]float64) {
	defer func(used int) { m.doubles.used = used }(m.doubles.used)
	n := len(out)
	f.once.Do(f.prepare)
	x = m.set(f.Set, x, n)
	if len(f.Columns) > 0 && f.steps == nil {
		x = num.Map(len(f.Columns), func(j int) []float64 { return m.column(f.Columns[j], x) })
	}
	fill(out, f.Constant)
	if f.Members != nil {
		value := m.doubles.take(n)
		for _, member := range f.Members {
			m.evaluate(value, member.Formula, x)
			addScaled(out, member.Weight, value)
		}
	}
	for j, slope := range f.Slopes {
		addScaled(out, slope, x[j])
	}
	if len(f.Terms) > 0 {
		m.addTerms(out, f.Terms, x)
	}
	if len(f.Trees) > 0 {
		m.addTrees(out, f.routes, m.bins(f, x))
	}
	if f.Network != nil {
		m.addNetwork(out, f.Network, x)
	}
	if f.Nudge != nil {
		const kept = 0.05 // of the distance to certainty
		by := m.doubles.take(n)
		m.evaluate(by, f.Nudge, x)
		for i, p := range out {
			out[i] = num.Clamp(p+p*(1-p)*by[i], kept*p, 1-kept*(1-p))
		}
	}
	Apply(f.Then, out)
}

func (m *machine) set(settings []Setting, x [][]float64, n int) [][]float64 {
	if len(settings) > 0 {
		x = slices.Clone(x)
	}
	for _, s := range settings {
		if s.Column == len(x) {
			x = append(x, nil)
		}
		x[s.Column] = m.doubles.take(n)
		fill(x[s.Column], s.Value)
	}
	return x
}

func (m *machine) column(c Column, x [][]float64) []float64 {
	if len(c.Steps) == 0 {
		return x[c.From]
	}
	values := m.doubles.take(len(x[c.From]))
	copy(values, x[c.From])
	Apply(c.Steps, values)
	return values
}

func fill[T any](x []T, value T) {
	for i := range x {
		x[i] = value
	}
}

func addScaled(sum []float64, weight float64, x []float64) {
	for i, v := range x[:len(sum)] {
		sum[i] += weight * v
	}
}

var ones = slices.Repeat([]float32{1}, blockRows)

func (m *machine) addTerms(out []float64, terms []Term, x [][]float64) {
	m.singles.used = 0
	n := len(out)
	narrow := num.Map(len(x), func(j int) []float32 {
		values := m.singles.take(n)
		for i, v := range x[j][:n] {
			values[i] = float32(v)
		}
		return values
	})
	total, product := m.singles.take(n), m.singles.take(n)
	clear(total)
	for _, t := range terms {
		sofar := ones[:n]
		for _, f := range t.Factors {
			switch values := narrow[f.Column]; f.Shape {
			case Linear:
				vec.Times(product, sofar, values)
			case Rising:
				vec.Gate(product, sofar, values, f.Cut, 1, 0, 1)
			case Falling:
				vec.Gate(product, sofar, values, f.Cut, -1, 0, 1)
			case Above:
				vec.Gate(product, sofar, values, f.Cut, 1, 1, 0)
			case Below:
				vec.Gate(product, sofar, values, f.Cut, -1, 1, 0)
			}
			sofar = product
		}
		vec.Blend(total, sofar, 1, t.Weight)
	}
	for i, v := range total {
		out[i] += float64(v)
	}
}

func (n *Network) shape(columns int) neural.Shape {
	return neural.Shape{Inputs: columns - n.Heads + 1, Units: n.Units, Outputs: 1 + n.Heads}
}

func (m *machine) addNetwork(out []float64, network *Network, x [][]float64) {
	shape := network.shape(len(x))
	if m.batches[shape] == nil {
		m.batches[shape] = shape.Batch(lanes)
	}
	b, weights := m.batches[shape], shape.View(network.Weights)
	for from := 0; from < len(out); from += lanes {
		for j, column := range x[network.Heads:] {
			for k, v := range column[from:][:lanes] {
				b.X.Data[k*shape.Inputs+j] = float32(v)
			}
		}
		for k := range lanes {
			b.X.Data[(k+1)*shape.Inputs-1] = 1
		}
		b.Forward(weights)
		for k := range lanes {
			outputs := b.Out.Row(k)
			total := float64(outputs[0])
			for h, column := range x[:network.Heads] {
				total += float64(float32(column[from+k])) * float64(outputs[h+1])
			}
			out[from+k] += total
		}
	}
}

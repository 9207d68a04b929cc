package agent

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/neural"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
)

// A Network is a trained network.
type Network struct{ neural.Weights }

// A storedNetwork has the weights as little-endian singles, which JSON shows in base 64.
type storedNetwork struct {
	Inputs  int    `json:"inputs"`
	Units   int    `json:"units"`
	Outputs int    `json:"outputs"`
	Weights []byte `json:"weights"`
}

// MarshalJSON implements [json.Marshaler].
func (n Network) MarshalJSON() ([]byte, error) {
	weights, err := binary.Append(nil, binary.LittleEndian, n.All)
	if err != nil {
		return nil, err
	}
	return json.Marshal(storedNetwork{n.Inputs, n.Units, n.Outputs, weights})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (n *Network) UnmarshalJSON(data []byte) error {
	var s storedNetwork
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	shape := neural.Shape{Inputs: s.Inputs, Units: s.Units, Outputs: s.Outputs}
	sizes := []int{s.Inputs, s.Units, s.Outputs}
	possible := slices.Min(sizes) > 0 && slices.Max(sizes) <= 1<<12 && s.Units%vec.Lanes == 0
	if !possible || 4*shape.Size() != len(s.Weights) {
		return errors.New("a network's weights do not fit its size")
	}
	n.Weights = shape.Zero()
	if _, err := binary.Decode(s.Weights, binary.LittleEndian, n.All); err != nil || !n.Finite() {
		return errors.New("a network's weights are not all numbers")
	}
	return nil
}

// Finite reports whether every weight is a number.
func (n Network) Finite() bool {
	return !slices.ContainsFunc(n.All, func(w float32) bool { return !num.Finite(float64(w)) })
}

// Predict returns the outputs for each row of x.
func (n Network) Predict(x vec.Matrix) vec.Matrix {
	return n.read(x, n.Outputs, func(b *neural.Batch, k int) []float32 { return b.Out.Row(k) })
}

// Features returns the last hidden layer for each row of x, without its constant.
func (n Network) Features(x vec.Matrix) vec.Matrix {
	return n.read(x, n.Units-1, (*neural.Batch).Hidden)
}

func (n Network) read(x vec.Matrix, width int, part func(b *neural.Batch, k int) []float32) vec.Matrix {
	const step = 32
	out, b := vec.New(x.Rows, width), n.Batch(step)
	for first := 0; first < x.Rows; first += step {
		rows := min(step, x.Rows-first)
		for k := range rows {
			b.Load(k, x.Row(first+k))
		}
		b.Forward(n.Weights)
		for k := range rows {
			copy(out.Row(first+k), part(b, k))
		}
	}
	return out
}

// Dot sums x[k]·y[k] in order. y may be longer than x.
func Dot(x, y []float32) (total float32) {
	for k, v := range x {
		total += float32(v * y[k])
	}
	return total
}

// Exp is the exponential to about five digits, for x below 80. It is several times as fast as [math.Exp].
func Exp(x float32) float32 {
	if x < -40 { // Anything smaller would soon be subnormal, which is slow.
		return 0
	}
	x *= math.Log2E
	whole := int32(x+128.5) - 128
	f := (x - float32(whole)) * math.Ln2
	return (1 + f*(1+f*(1.0/2+f*(1.0/6+f*(1.0/24+f*(1.0/120)))))) * math.Float32frombits(uint32(whole+127)<<23)
}

// Softmax replaces logits by probabilities.
func Softmax(logits []float32) {
	highest, total := logits[0], float32(0)
	for _, v := range logits {
		if v > highest {
			highest = v
		}
	}
	for k, v := range logits {
		logits[k] = Exp(v - highest)
		total += logits[k]
	}
	scale := 1 / total
	for k := range logits {
		logits[k] *= scale
	}
}

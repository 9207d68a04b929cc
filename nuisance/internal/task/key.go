package task

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"math"

	"github.com/zeebo/blake3"

	"github.com/causal/causal/internal/base/build"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/pipeline/spec"
)

// A sheet is a Task with each column and list replaced by the key of its
// contents. The hash of the sheet is the task's key, and a worker rebuilds the
// task from the sheet alone, so the key cannot miss anything that a worker uses.
type sheet struct {
	Build                string
	X                    []string
	Names                []string `json:",omitempty"` // of X, for a caller's estimator, which may read them
	Y, W                 string
	Cluster, Train, Rows string
	Fold                 string
	Held                 int
	Pooled, Keep         bool
	At                   [][]setting
	Learner              spec.Learner
	Seed                 num.Seed
}

// A setting is a learn.Setting in a form that JSON keeps exactly.
type setting struct {
	Column int
	Bits   uint64
}

// The prefixes of keys in a store.
const (
	sheetPrefix  = "task/"
	outputPrefix = "fit/"
	columnPrefix = "column/"
	listPrefix   = "list/"
)

func digest(data []byte) string {
	sum := blake3.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func columnKey(c *table.Column) string {
	sum := c.Hash()
	return columnPrefix + hex.EncodeToString(sum[:])
}

func listKey(list []int32) string { return listPrefix + digest(bytesOf(list)) }

// describe returns the encoded sheet of t.
func describe(ctx context.Context, t Task) ([]byte, error) {
	s := sheet{Build: build.Identity(), Pooled: t.Pooled, Keep: t.Query.Keep, Learner: t.Learner, Seed: t.Seed}
	columns, lists := t.columns(), [][]int32{t.Cluster, t.Train, t.Query.Rows}
	keys := make([]string, len(columns)+len(lists))
	err := num.For(ctx, len(keys), func(_ context.Context, k int) error {
		if k < len(columns) {
			keys[k] = columnKey(columns[k])
		} else if list := lists[k-len(columns)]; list != nil {
			keys[k] = listKey(list)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	s.X, s.Y = keys[:len(t.X)], keys[len(t.X)]
	if t.callers() {
		s.Names = num.Map(len(t.X), func(j int) string { return t.X[j].Name() })
	}
	if t.W != nil {
		s.W = keys[len(t.X)+1]
	}
	s.Cluster, s.Train, s.Rows = keys[len(columns)], keys[len(columns)+1], keys[len(columns)+2]
	if c := t.Cross; c != nil {
		s.Held = t.Held
		s.Train, s.Fold = c.keys()
	}
	s.At = mapSettings(t.Query.At, func(s learn.Setting) setting {
		return setting{s.Column, math.Float64bits(s.Value)}
	})
	return json.Marshal(s)
}

func mapSettings[From, To any](at [][]From, convert func(From) To) [][]To {
	return num.Map(len(at), func(k int) (set []To) {
		for _, one := range at[k] {
			set = append(set, convert(one))
		}
		return set
	})
}

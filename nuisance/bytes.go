package nuisance

import "github.com/causal/causal/pipeline/spec"

// Bytes bounds the scratch memory of one fit of l to a table of that shape. It is 0 if l is not valid.
func Bytes(l spec.Learner, rows, columns int) int64 {
	kind, err := kindOf(l)
	if err != nil || len(l.Columns) > 0 {
		return 0
	}
	if kind.build != nil {
		learner, err := kind.build(l)
		if err != nil {
			return 0
		}
		return learner.Bytes(rows, columns)
	}
	members := l.Members
	if len(members) == 0 { // The hungriest of those that an ensemble chooses by itself.
		members = []spec.Learner{{Kind: "lasso_boost"}, {Kind: "mlp"}}
	}
	var most int64
	for _, member := range members {
		most = max(most, Bytes(member, rows, columns))
	}
	return most + 16*int64(rows)*int64(len(members)) // Each member's predictions are kept until all are weighed.
}

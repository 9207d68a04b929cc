package schema

import (
	"reflect"

	"github.com/causal/causal/internal/decide/bandit"
	"github.com/causal/causal/internal/decide/diagram"
	"github.com/causal/causal/internal/decide/fittedq"
	"github.com/causal/causal/internal/decide/label"
	"github.com/causal/causal/internal/decide/learn"
	"github.com/causal/causal/internal/decide/learn/agent"
	"github.com/causal/causal/internal/decide/lstd"
	"github.com/causal/causal/internal/decide/mdp"
	"github.com/causal/causal/internal/decide/offpolicy"
	"github.com/causal/causal/internal/decide/policy"
	"github.com/causal/causal/internal/decide/power"
	"github.com/causal/causal/internal/decide/testroll"
)

// decisions lists what each command below `causal decide` writes.
var decisions = []struct {
	command string
	result  reflect.Type
}{
	{"power", reflect.TypeFor[power.Result]()},
	{"test-and-roll", reflect.TypeFor[testroll.Result]()},
	{"allocate", reflect.TypeFor[bandit.Result]()},
	{"evaluate", reflect.TypeFor[offpolicy.Result]()},
	{"policy", reflect.TypeFor[policy.Result]()},
	{"apply", reflect.TypeFor[policy.Applied]()},
	{"mdp", reflect.TypeFor[mdp.Result]()},
	{"lstd", reflect.TypeFor[lstd.Result]()},
	{"fitted-q", reflect.TypeFor[fittedq.Result]()},
	{"learn", reflect.TypeFor[learn.Result]()},
	{"apply-learned", reflect.TypeFor[agent.Applied]()},
	{"diagram", reflect.TypeFor[diagram.Result]()},
	{"label", reflect.TypeFor[label.Result]()},
}

// Decide returns the schema of a decision's results.json. Each command's is a
// definition under its name: the fields of [Results], and its own beside them.
func Decide() *Schema {
	d := definitions{}
	root := &Schema{Dialect: dialect, Title: "causal decide: results.json, format 1", Definitions: d}
	for _, decision := range decisions {
		d[decision.command] = d.writtenObject(decision.result)
		root.AnyOf = append(root.AnyOf, reference(decision.command))
	}
	return root
}

package diagram

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/pipeline/result"
)

// A Result is a solved diagram.
type Result struct {
	decide.Report
	ExpectedUtility result.Number `json:"expected_utility"`
	Policy          []Rule        `json:"policy"`
	Information     []Information `json:"information"`
	Beliefs         *Beliefs      `json:"beliefs,omitempty"`
}

// A Rule is the best option of one decision in one situation.
type Rule struct {
	Decision        string        `json:"decision"`
	Given           []Fact        `json:"given"`
	Probability     result.Number `json:"probability"` // of the situation, under the best policy
	Choose          string        `json:"choose"`
	ExpectedUtility result.Number `json:"expected_utility"`
	Options         []Option      `json:"options"`
}

// A Fact is the known state of a node.
type Fact struct {
	Node  string `json:"node"`
	State string `json:"state"`
}

// An Option is one choice and its worth, if later decisions are taken well.
type Option struct {
	Name            string        `json:"name"`
	ExpectedUtility result.Number `json:"expected_utility"`
}

// Information is the value of learning a chance node's state before a decision.
type Information struct {
	Node   string `json:"node"`
	Before string `json:"before"`
	Known  bool   `json:"known"` // the decision knows it already
	// Value is NaN where the node is settled only by that decision or a later one.
	Value result.Number `json:"value"`
}

// Run solves the diagram in text. Errors name file.
func Run(ctx context.Context, file, text string) (*Result, error) {
	d, err := parse(file, text)
	if err != nil {
		return nil, err
	}
	if d.title == "" {
		d.title = "What is the best decision?"
	}
	if d.process != nil {
		return d.process.run(ctx, d.title)
	}
	w := d.newWalk(d.knowledge())
	r := &Result{Report: decide.NewReport(d.title), ExpectedUtility: result.Number(w.expectedUtility())}
	if r.Policy, err = w.policy(file); err != nil {
		return nil, err
	}
	if r.Information, err = w.information(ctx, float64(r.ExpectedUtility)); err != nil {
		return nil, err
	}
	r.answer()
	r.showPolicy(d)
	r.showInformation()
	r.Show("diagram", "The diagram", d.figure())
	return r, nil
}

// information solves the diagram again with one more arrow, for each chance node and decision.
func (w *walk) information(ctx context.Context, base float64) ([]Information, error) {
	chances := num.Where(len(w.nodes), func(i int) bool { return w.nodes[i].kind == chance })
	all := make([]Information, len(chances)*len(w.decisions))
	return all, num.For(ctx, len(all), func(_ context.Context, i int) error {
		n, k := int(chances[i/len(w.decisions)]), i%len(w.decisions)
		all[i] = Information{
			Node: w.nodes[n].name, Before: w.nodes[w.decisions[k]].name,
			Known: slices.Index(w.order, n) < slices.Index(w.order, w.decisions[k]),
		}
		if !w.knowable(n, k) {
			all[i].Value = decide.None()
		} else if !all[i].Known {
			knows := w.knowledge()
			knows[k] = append(knows[k], n)
			all[i].Value = result.Number(max(0, excess(w.newWalk(knows).expectedUtility(), base)))
		}
		return nil
	})
}

func (r *Result) answer() {
	const mostSentences = 6
	r.Say("The best policy has an expected utility of %s.", num.Format(float64(r.ExpectedUtility)))
	for _, rule := range r.Policy[:min(len(r.Policy), mostSentences)] {
		if len(rule.Given) == 0 {
			r.Say("For %s, choose %q.", rule.Decision, rule.Choose)
			continue
		}
		facts := num.Map(len(rule.Given), func(i int) string {
			return fmt.Sprintf("%s is %q", rule.Given[i].Node, rule.Given[i].State)
		})
		r.Say("For %s, choose %q if %s.", rule.Decision, rule.Choose, strings.Join(facts, " and "))
	}
	if rest := len(r.Policy) - mostSentences; rest > 0 {
		r.Say("The policy's table has %s more.", num.Counted(rest, "rule"))
	}
	var best Information
	for _, info := range r.Information {
		if info.Value > best.Value {
			best = info
		}
	}
	if best.Value > 0 {
		r.Say("The most valuable thing to learn is %s: knowing it before deciding %s is worth up to %s.",
			best.Node, best.Before, num.Format(float64(best.Value)))
	}
}

func (r *Result) showPolicy(d *diagram) {
	var blocks []result.Block
	for _, choice := range d.decisions {
		n := d.nodes[choice]
		t := result.Table{Caption: fmt.Sprintf("Decision %s: the expected utility of each option, "+
			"in each situation that the best policy can reach.", n.name)}
		for _, rule := range r.Policy {
			if rule.Decision != n.name {
				continue
			}
			var row []result.Value
			t.Columns = nil
			for _, fact := range rule.Given {
				t.Columns, row = append(t.Columns, fact.Node), append(row, result.Text(fact.State))
			}
			t.Columns = append(t.Columns, "Chance", "Choose")
			row = append(row, decide.Percent(rule.Probability), result.Text(rule.Choose))
			for _, option := range rule.Options {
				t.Columns = append(t.Columns, "Utility of "+option.Name)
				row = append(row, result.Num(option.ExpectedUtility))
			}
			t.Rows = append(t.Rows, row)
		}
		blocks = append(blocks, decide.Shorten(t, "results.json"))
	}
	r.Show("policy", "The best policy", blocks...)
}

func (r *Result) showInformation() {
	if len(r.Information) == 0 {
		return
	}
	t := result.Table{
		Caption: "The most that it is worth paying to learn a node's state for certain, in units of utility.",
		Columns: []string{"Chance node", "Learned before", "Value", "Remark"},
	}
	for _, info := range r.Information {
		remark := ""
		if info.Known {
			remark = "known by then"
		} else if !num.Finite(float64(info.Value)) {
			remark = "not settled by then"
		}
		t.Rows = append(t.Rows, []result.Value{
			result.Text(info.Node), result.Text(info.Before), result.Num(info.Value), result.Text(remark),
		})
	}
	r.Show("information", "The value of perfect information", result.Block{Table: &t})
}

func (d *diagram) figure() result.Block {
	f := result.Figure{
		Name: "diagram", Title: "Influence diagram", Layout: result.Network,
		Caption: "An arrow into a decision is something known when it is taken. " +
			"Earlier choices and observations are remembered.",
	}
	for _, n := range d.nodes {
		f.Nodes = append(f.Nodes, result.Node{Name: n.name, Role: string(n.kind)})
		for _, parent := range n.parents {
			f.Edges = append(f.Edges, result.Edge{From: d.nodes[parent].name, To: n.name})
		}
	}
	return result.Block{Figure: &f}
}

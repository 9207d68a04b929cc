package graph

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
)

func describe(g *Graph) string {
	var parts []string
	for _, e := range g.Figure(nil).Edges {
		parts = append(parts, e.From+map[bool]string{true: "<->", false: "->"}[e.Mutual]+e.To)
	}
	slices.Sort(parts)
	return strings.TrimSpace(strings.Join(parts, " ") + " " + strings.Join(g.Latent(), "? "))
}

var readable = map[string]string{
	"dag { A <- X -> Y  A -> Y }": "A->Y X->A X->Y",
	"A->Y;X->{A Y}":               "A->Y X->A X->Y",
	"X -> A, Y":                   "X->A X->Y",
	"dag{{a b}->{c->d}}":          "a->c a->d b->c b->d c->d",
	"dag {\nbb=\"0,0,1,1\"\nU [latent,pos=\"-1,2\"]\n" +
		"\"a b\" <-> Y [pos=\"1,1\"] U -> Y [beta=-.3]\n}": "U->Y a b<->Y U",
	"\ufeffdag {\r\n âge -> x.1 // why\r\n # no\r\n /* x -> âge */ }": "âge->x.1",
	"\xff\xfeA\x00-\x00>\x00Y\x00":                                    "A->Y",
	"\xe2ge -> Y":                                                     "âge->Y",
	"dag { node -> edge -> graph }":                                   "edge->graph node->edge",
	`strict digraph "G" { rankdir=LR; graph [a=b]; node [shape=box]; ` +
		`A:e -> Y:w:n [label=<<b>x</b>>]; }`: "A->Y",
	`digraph { A -> Y [dir=both, style=dashed]; A -> X [dir=back]; X -> Y [style=invis] }`: "A<->Y X->A",
	`digraph { A; subgraph hidden { node [style=dashed]; edge [dir=both]; U -> A }; ` +
		`V -> A; W [observed="no"] }`: "U<->A V->A U? W",
}

func TestParseReadsBothLanguages(t *testing.T) {
	for text, want := range readable {
		g, err := Parse("g", text)
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		if got := describe(g); got != want && got != strings.NewReplacer("a b<->Y", "Y<->a b").Replace(want) {
			t.Errorf("%q reads as %q, want %q", text, got, want)
		}
	}
}

var unreadable = map[string]string{
	"":                               "g:1:1: the graph has no nodes",
	"dag {\n A -> B\n B -> C -> A }": "g:3:9: the graph has a cycle: A -> B -> C -> A",
	"A -> A":                         "g:1:3: the graph has a cycle: A -> A",
	"dag {\n A -> \n}":               `g:3:1: expected a node's name, but found "}"`,
	"dag { A -> B":                   "g:1:5: this brace is never closed",
	"dag { A } B":                    "g:1:11: expected the end of the graph",
	"é - B":                          "g:1:3: unexpected '-'",
	"A -- B":                         `g:1:3: the edge "--" has no direction`,
	"graph { A -- B }":               `g:1:1: a graph of type "graph"`,
	"pag { A @-> B }":                `g:1:1: a graph of type "pag"`,
	"U [latnet]":                     `did you mean "latent"?`,
	"U -> A [latent]":                "g:1:9: an edge can't be latent",
	"S [selected]":                   "selection bias is not handled",
	"A -> B, C -> D":                 "g:1:7: a comma between two edges",
	`A -> "B`:                        "g:1:6: this quotation is never closed",
	"A [pos=":                        "g:1:8: expected a value",
	strings.Repeat("{", 500):         "nested more than 100 deep",
}

func TestParseSaysWhereAndWhy(t *testing.T) {
	for text, want := range unreadable {
		if _, err := Parse("g", text); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

// Any text is refused with a place, or gives a graph that can be asked anything.
func FuzzParse(f *testing.F) {
	for _, texts := range []map[string]string{readable, unreadable} {
		for text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		g, err := Parse("g", text)
		if err != nil {
			if all := fault.All(err); len(all) != 1 || !strings.HasPrefix(all[0].Where, "g:") {
				t.Fatalf("the error %v has no place", err)
			}
			return
		}
		if names := g.Observed(); len(names) > 1 {
			e := effect(t, text, names[0], names[1])
			if a := e.Answer(5); !a.Identified && len(a.AdjustmentSets)+len(a.FrontdoorSets) > 0 {
				t.Fatalf("not identified, yet %s", a)
			}
			e.Review(names[2:])
		}
	})
}

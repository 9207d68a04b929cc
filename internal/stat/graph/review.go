package graph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
)

// A Finding is one thing that the graph holds against a choice of covariates.
type Finding struct {
	// Kind is mediator, descendant, collider, backdoor, instrument, exclusion, relevance, bypass, latent or absent.
	Kind string `json:"kind"`
	// Biased says that the estimate is wrong if the graph is right. Other findings only call for care.
	Biased  bool   `json:"biased"`
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
}

func (f Finding) String() string {
	if f.Path == "" {
		return f.Message + "."
	}
	return f.Message + ": " + f.Path + "."
}

// maxPaths is the most open paths named between two nodes.
const maxPaths = 5

func join(names []string) string { return strings.Join(names, ", ") }

// covariates looks up names, and reports those on which the graph is silent or which it thinks unmeasured.
func (e *Effect) covariates(names []string) (set, []Finding) {
	z, absent := e.g.lookup(names)
	var findings []Finding
	if len(absent) > 0 {
		message := "The graph leaves out " + join(absent) + ", and so can't say whether adjusting is safe"
		findings = append(findings, Finding{Kind: "absent", Message: message})
	}
	if latent := e.g.named(z.minus(e.g.observed)); len(latent) > 0 {
		message := "The graph marks " + join(latent) + " as latent, but the covariates measure it"
		findings = append(findings, Finding{Kind: "latent", Message: message})
	}
	return z.without(e.x, e.y), findings
}

// Review checks covariates as an adjustment set. None of the findings is
// Biased exactly when those in the graph meet the adjustment criterion.
func (e *Effect) Review(covariates []string) []Finding {
	z, findings := e.covariates(covariates)
	findings = append(findings, e.consequences(z.and(e.forbidden))...)
	z = z.minus(e.forbidden)
	findings = append(findings, e.backdoor.leaks(e.x, e.y, z, "A backdoor path is open")...)
	cut := e.g.cut(e.g.set(e.x), e.g.every)
	for v := range z.minus(e.g.descendants(e.g.set(e.x))).all() {
		if p := e.g.openPath(v, e.x, z.without(v)); p != nil && cut.separated(v, e.y, z.without(v)) {
			message := e.g.names[v] + " is an instrument, given the other covariates, " +
				"so adjusting for it adds variance and amplifies any bias that is left"
			findings = append(findings, Finding{Kind: "instrument", Path: e.g.write(p), Message: message})
		}
	}
	return findings
}

// third returns a measured node for a role that neither the treatment nor the outcome can play.
func (e *Effect) third(role, name string) (int, error) {
	v, err := e.g.measured(role, name)
	if err == nil && (v == e.x || v == e.y) {
		err = fault.New("%q can't be the %s: it is the treatment or the outcome", name, role).Try("choose another node")
	}
	return v, err
}

// ReviewTiming checks only that the treatment affects no covariate. It suits a
// design that allows for hidden confounding in a way that a graph can't show.
func (e *Effect) ReviewTiming(covariates []string) []Finding {
	z, findings := e.covariates(covariates)
	return append(findings, e.consequences(z.and(e.g.descendants(e.g.set(e.x))))...)
}

// ReviewInstruments checks that each instrument is one, given the covariates and the other instruments.
func (e *Effect) ReviewInstruments(instruments, covariates []string) ([]Finding, error) {
	g := e.g
	findings := e.ReviewTiming(covariates)
	after := g.descendants(g.set(e.x))
	z, _ := g.lookup(covariates)
	z = z.minus(after).without(e.y)
	all, _ := g.lookup(instruments)
	cut := g.cut(g.set(e.x), g.every)
	for _, name := range instruments {
		v, err := e.third("instrument", name)
		if err != nil {
			return nil, err
		}
		if after.has(v) {
			message := "The treatment affects the instrument " + name
			findings = append(findings, Finding{"descendant", true, g.write(g.directedPath(e.x, v)), message})
			continue
		}
		if g.separated(v, e.x, z.without(v)) {
			message := "No open path joins the instrument " + name + " to the treatment"
			findings = append(findings, Finding{Kind: "relevance", Biased: true, Message: message})
		}
		given := z.or(all).minus(after).without(v, e.y)
		message := "The instrument " + name + " reaches the outcome other than through the treatment"
		for _, f := range cut.leaks(v, e.y, given, message) {
			findings = append(findings, Finding{"exclusion", true, f.Path, f.Message})
		}
	}
	return findings, nil
}

// ReviewMediator checks the frontdoor criterion within levels of the covariates.
func (e *Effect) ReviewMediator(mediator string, covariates []string) ([]Finding, error) {
	g := e.g
	m, err := e.third("mediator", mediator)
	if err != nil {
		return nil, err
	}
	z, _ := g.lookup(covariates)
	z = z.minus(g.descendants(g.set(e.x))).without(m, e.y)
	findings := e.ReviewTiming(covariates)
	past := g.cut(g.set(m), g.every)
	if p := past.directedPath(e.x, e.y); p != nil {
		message := "Part of the effect does not pass through " + mediator
		findings = append(findings, Finding{"bypass", true, g.write(p), message})
	}
	toMediator := g.cut(g.set(e.x), g.every).
		leaks(e.x, m, z, "A backdoor path from the treatment to the mediator is open")
	toOutcome := past.leaks(m, e.y, z.with(e.x), "A backdoor path from the mediator to the outcome is open")
	return append(append(findings, toMediator...), toOutcome...), nil
}

// consequences names covariates that the treatment affects.
func (e *Effect) consequences(z set) []Finding {
	g := e.g
	var findings []Finding
	for v := range z.all() {
		name, to := g.names[v], g.directedPath(e.x, v)
		f := Finding{Kind: "descendant", Biased: true, Path: g.write(to)}
		f.Message = name + " is affected by the treatment, so adjusting for it distorts the effect"
		if e.causal.has(v) {
			f.Kind, f.Path = "mediator", g.write(append(to, g.directedPath(v, e.y)[1:]...))
			f.Message = name + " is a mediator, so adjusting for it removes part of the effect"
		} else if from := g.directedPath(e.y, v); from != nil {
			f.Message = name + " is affected by the outcome, so adjusting for it distorts the effect"
			if side := g.cut(g.set(e.y), g.every).directedPath(e.x, v); side != nil {
				f.Kind, f.Path = "collider", g.write(side)
				for _, s := range slices.Backward(from[:len(from)-1]) {
					f.Path += " <- " + g.names[s.node]
				}
				f.Message = name + " is a collider, affected by both treatment and outcome, " +
					"so adjusting for it opens a path"
			}
		}
		findings = append(findings, f)
	}
	return findings
}

// leaks names up to maxPaths paths from x to y that are open given z, each with a first edge of its own.
func (g *Graph) leaks(x, y int, z set, message string) []Finding {
	var findings []Finding
	for rest := g; len(findings) < maxPaths; {
		p := rest.openPath(x, y, z)
		if p == nil {
			break
		}
		f := Finding{"backdoor", true, g.write(p), message}
		for i, s := range p {
			if !p.collider(i) {
				continue
			}
			f.Kind, f.Message = "collider", g.names[s.node]+" is a collider, so adjusting for it opens a path"
			if !z.has(s.node) {
				opener := g.names[g.descendants(g.set(s.node)).and(z).first()]
				f.Message = fmt.Sprintf("%s descends from the collider %s, so adjusting for it opens a path",
					opener, g.names[s.node])
			}
			break
		}
		findings, rest = append(findings, f), rest.dropEdge(x, p[1])
	}
	return findings
}

// dropEdge returns g without the edge by which a path leaves x.
func (g *Graph) dropEdge(x int, s step) *Graph {
	switch s.edge {
	case "->":
		return g.cut(g.set(x), g.set(s.node))
	case "<-":
		return g.cut(g.set(s.node), g.set(x))
	}
	out := *g
	out.spouses = slices.Clone(g.spouses)
	out.spouses[x], out.spouses[s.node] = g.spouses[x].without(s.node), g.spouses[s.node].without(x)
	return &out
}

package graph

// ReviewMediation checks the conditions for natural direct and indirect effects through the mediators, taken
// jointly (Pearl, 2001): covariates that the treatment does not affect block every backdoor path from the treatment
// to the outcome and to a mediator and, with the treatment, from a mediator to the outcome.
func (e *Effect) ReviewMediation(mediators, covariates []string) ([]Finding, error) {
	g := e.g
	all := g.set()
	for _, name := range mediators {
		m, err := e.third("mediator", name)
		if err != nil {
			return nil, err
		}
		all.add(m)
	}
	after := g.descendants(g.set(e.x))
	z, _ := g.lookup(covariates)
	z = z.minus(after).minus(all).without(e.y)
	untreated, past := g.cut(g.set(e.x), g.every), g.cut(all, g.every)
	findings := append(e.ReviewTiming(covariates), untreated.leaks(e.x, e.y, z, "A backdoor path is open")...)
	// What the treatment moves, and then moves both a mediator and the outcome, cannot be adjusted for.
	witnesses := after.and(past.ancestors(g.set(e.y))).and(past.ancestors(all)).minus(all).without(e.x, e.y)
	for v := range witnesses.all() {
		message := g.names[v] + " is affected by the treatment and affects both the mediator and the outcome, " +
			"which no adjustment mends; list it in `mediator` to take them jointly"
		findings = append(findings, Finding{"descendant", true, g.write(g.directedPath(e.x, v)), message})
	}
	for m := range all.all() {
		name := g.names[m]
		findings = append(findings,
			untreated.leaks(e.x, m, z, "A backdoor path from the treatment to the mediator "+name+" is open")...)
		findings = append(findings,
			past.leaks(m, e.y, z.with(e.x), "A backdoor path from the mediator "+name+" to the outcome is open")...)
	}
	if !all.meets(e.causal) {
		message := "No path from the treatment to the outcome passes through " + join(mediators)
		findings = append(findings, Finding{Kind: "relevance", Message: message})
	}
	return findings, nil
}

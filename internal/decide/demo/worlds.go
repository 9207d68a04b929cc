package demo

import (
	"math"

	"github.com/causal/causal/internal/base/num"
)

func subjects(s *sheet) {
	names, rates := []string{"plain", "question", "saving", "urgent"}, []float64{0.20, 0.22, 0.26, 0.15}
	s.line("subject,opened")
	for range 2000 {
		k := s.IntN(len(names))
		s.line("%s,%d", names[k], s.chance(rates[k]))
	}
}

// offers has a target that gives a discount to the four tenths with at most 3
// visits and free shipping to the rest: 20 + 1.5×4.5 + 5×0.3 + 0.4×4 + 0.6×3 = 31.65.
func offers(s *sheet) {
	names := []string{"none", "discount", "shipping"}
	s.line("customer,visits,member,offer,prob,spend,new_offer")
	for i := range 4000 {
		visits, member := s.IntN(10), s.chance(0.3)
		shares := [][]float64{{0.6, 0.2, 0.2}, {0.2, 0.5, 0.3}}[member]
		offer, target := s.pick(shares[:2]...), 2
		if visits <= 3 {
			target = 1
		}
		lift := []float64{0, 7 - 2*float64(visits), 3}[offer]
		spend := 20 + 1.5*float64(visits) + 5*float64(member) + lift + 6*s.NormFloat64()
		s.line("%d,%d,%d,%s,%v,%.2f,%s", i+1, visits, member, names[offer], shares[offer], spend, names[target])
	}
}

func calls(s *sheet) {
	plans := []string{"basic", "family", "plus"}
	s.line("customer,tenure,usage,plan,age,called,revenue")
	for i := range 12000 {
		tenure, usage, plan, age := 1+s.IntN(60), math.Round(300*s.Float64())/10, s.IntN(len(plans)), 18+s.IntN(60)
		called, effect := s.chance(num.Sigmoid(0.06*(usage-15)-0.3*float64(plan))), 5.0
		if tenure <= 24 && usage > 10 {
			effect = 60
		}
		revenue := 200 + 2*float64(tenure) + 6*usage + 40*float64(plan) + float64(called)*effect + 50*s.NormFloat64()
		s.line("%d,%d,%v,%s,%d,%d,%.2f", i+1, tenure, usage, plans[plan], age, called, revenue)
	}
}

// machines wear by one grade at a time. The log stops after 30 weeks, unless the machine is scrapped first.
func machines(s *sheet) {
	const run, service, replace, broken = 0, 1, 2, 3
	conditions, actions := []string{"new", "worn", "failing", "broken"}, []string{"run", "service", "replace"}
	output := []float64{100, 80, 50, 0}
	s.line("machine,week,condition,action,profit,scrapped")
	for machine := range 200 {
		for week, condition, scrapped := 1, 0, 0; week <= 30 && scrapped == 0; week++ {
			action, next := s.pick(0.7, 0.2), condition
			profit := []float64{output[condition], output[condition] - 30, -150}[action]
			switch {
			case action == run:
				next = min(broken, condition+s.chance(0.4))
			case action == service && condition < broken:
				next = max(0, condition-s.chance(0.8))
			case action == replace:
				next = 0
			}
			scrapped = s.chance(0.01)
			earned := profit + 10*s.NormFloat64()
			s.line("%d,%d,%s,%s,%.1f,%d", machine+1, week, conditions[condition], actions[action], earned, scrapped)
			condition = next
		}
	}
}

// pumps wear faster under load, and earn less as they wear. An overhaul costs 60, and undoes the wear.
func pumps(s *sheet) {
	s.line("machine,week,wear,load,action,profit,scrapped")
	for machine := range 300 {
		load, wear := math.Round(50+100*s.Float64())/100, 3*s.Float64()
		for week, scrapped := 1, 0; week <= 20 && scrapped == 0; week++ {
			action, profit, next := "run", 100-8*wear, wear+load*(0.5+s.Float64())
			if s.chance(0.15) == 1 {
				action, profit, next = "overhaul", profit-60, 0.5*s.Float64()
			}
			scrapped = s.chance(0.01)
			s.line("%d,%d,%.2f,%v,%s,%.1f,%d", machine+1, week, wear, load, action, profit+5*s.NormFloat64(), scrapped)
			wear = next
		}
	}
}

// claims has a label in its first 150 rows alone.
func claims(s *sheet) {
	s.line("claim,amount,days,items,fraud")
	for i := range 2000 {
		amount, days, items := s.IntN(1000), s.IntN(90), 1+s.IntN(6)
		fraud := ""
		if i < 150 {
			fraud = []string{"no", "yes"}[s.chance(0.02+0.9*num.Indicator(amount > 600 && days < 30))]
		}
		s.line("c%d,%d,%d,%d,%s", i+1, amount, days, items, fraud)
	}
}

// shops order 2 when they have under 2, or on half of the days at random. Each of 8 customers may come and buy one.
func shops(s *sheet) {
	seasons := []string{"slow", "busy"}
	s.line("shop,day,stock,season,order,profit,closed")
	for shop := range 200 {
		for day, stock, season := 1, 0, s.IntN(2); day <= 25; day++ {
			order, demand := 2*int(num.Indicator(stock < 2)), 0
			if s.chance(0.5) == 1 {
				order = 2 * s.IntN(5)
			}
			for range 8 {
				demand += s.chance(0.2 + 0.4*float64(season))
			}
			shelf := min(12, stock+order)
			sold := min(shelf, demand)
			profit := 10*sold - 4*order - 6*min(1, order) - (shelf - sold)
			s.line("%d,%d,%d,%s,%d,%d,0", shop+1, day, stock, seasons[season], order, profit)
			stock, season = shelf-sold, season^s.chance(0.1)
		}
	}
}

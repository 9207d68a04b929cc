package design

import "github.com/causal/causal/internal/num"

// experiment is adjustment with a propensity that the design fixes.
func experiment() Design {
	d := adjustment()
	d.Name, d.Keys = "experiment", []string{"control", "allocation", "heterogeneity"}
	d.Estimators = []string{"aiptw", "difference", "outcome", "iptw", "hajek", "tmle"}
	d.Validate, d.Bind, d.Describe = needTreatment, bindExperiment, describeExperiment
	return d
}

func bindExperiment(s Study) (Study, error) {
	defaults := []string{"aiptw", "difference"}
	if len(s.X) == 0 {
		defaults = defaults[1:]
	}
	s, err := bindArms(s, defaults...)
	if l := s.Spec.Learners.Treatment; err == nil && (l.Kind == "" || l.Kind == autoLearner) && len(l.Columns) == 0 {
		arms := s.Treatment.Column.Values()
		s.Shares = num.Map(len(s.Treatment.Arms), func(arm int) float64 {
			return num.MeanOf(s.Len(), s.Weights.Values(), func(i int) float64 { return indicator(int(arms[i]) == arm) })
		})
	}
	return s, err
}

func describeExperiment(s Study) Description {
	d := describeAdjustment(s)
	d.Assumptions = []string{"The arms were assigned at random.", noInterference}
	return d
}

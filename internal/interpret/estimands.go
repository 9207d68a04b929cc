package interpret

// The estimands of a time to an event.
const (
	RiskDifference = "risk_difference" // in the chance of the event by the horizon
	RMST           = "rmst"            // the difference in the mean time, up to the horizon, that is free of it
)

// Quantile is the estimand of a difference between the arms' quantiles.
const Quantile = "quantile"

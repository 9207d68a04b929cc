package cell

import (
	"math"
	"slices"
)

// MidnightsElsewhere tells whether times in UTC may all be the midnights of another zone. If so, it returns how many
// times of day they show: one, or two where summer time comes or goes. Otherwise it returns 0.
func MidnightsElsewhere(times []float64) int {
	const quarters, hour = 96, 4 // Zones lie whole quarters of an hour apart.
	var clocks []float64
	for _, t := range times {
		exact := (t - math.Floor(t)) * quarters
		clock := math.Round(exact)
		if math.Abs(exact-clock) > 1e-6 || len(clocks) > 2 {
			return 0
		}
		if !math.IsNaN(clock) && !slices.Contains(clocks, clock) {
			clocks = append(clocks, clock)
		}
	}
	if len(clocks) == 1 && clocks[0] != 0 {
		return 1
	}
	if len(clocks) != 2 || !slices.Contains([]float64{hour, quarters - hour}, math.Abs(clocks[0]-clocks[1])) {
		return 0
	}
	midnights := map[float64]float64{}
	for _, t := range times {
		if math.IsNaN(t) {
			continue
		}
		if other, seen := midnights[DayBegunAt(t)]; seen && other != t {
			return 0
		}
		midnights[DayBegunAt(t)] = t
	}
	return 2
}

// DayBegunAt returns the day that begins at a time in UTC, in the zone where it is then midnight.
func DayBegunAt(utc float64) float64 {
	const farthestEast = 13.5 / 24 // beyond New Zealand's summer, and short of Hawaii
	return math.Floor(utc + farthestEast)
}

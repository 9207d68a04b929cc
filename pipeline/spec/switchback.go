package spec

// A Switchback is an experiment whose arms take turns in time.
type Switchback struct {
	Period  string `key:"period" doc:"The column of the stretches of time that were each given an arm."`
	Unit    string `key:"unit" doc:"The column of the places, such as cities, that each have their own turns."`
	Time    string `key:"time" doc:"The column of each row's time; by default the periods give their own order."`
	Washout string `key:"washout" doc:"How much of each period's start to leave out, such as 10m, 2h or 1d; a number, if time is one."`
}

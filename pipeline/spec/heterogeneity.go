package spec

// Heterogeneity asks for whom the treatment works. In the file it is true, false or a map of options.
type Heterogeneity struct {
	Enabled    *bool    `key:"enabled" form:"short" doc:"Estimates each row's effect. Any other option implies it; false also leaves out a dose-response curve."`
	Covariates []string `key:"covariates" doc:"The covariates, by name or glob, along which the effect may vary; by default all."`
	Groups     int      `key:"groups" min:"2" max:"20" doc:"How many groups the rows are sorted into; by default 5."`
}

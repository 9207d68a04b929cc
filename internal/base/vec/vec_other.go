//go:build !amd64 || purego

package vec

var (
	mul        = mulPlain
	dots       = dotsPlain
	gate       = gatePlain
	squareplus = squareplusPlain
	times      = timesPlain
	blend      = blendPlain
	adam       = adamPlain
)

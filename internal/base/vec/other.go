//go:build !(amd64 || arm64) || purego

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

// Command gen writes the assembly of the package that its -pkg flag names. It is a module
// of its own so that the product does not depend on the assembler. `go generate` runs it.
//
// The plain Go function of the same name defines what each kernel does, and checks its arguments.
package main

import (
	"flag"

	"github.com/mmcloughlin/avo/build"
)

var kernels = map[string][]func(){
	"kernel": {
		histogram, histogramKeep, histogramKept,
		accumulate, subtract, addShifted, bestCut, routeRange, routeTable, rows, pack, squared, logistic,
	},
	"fma": {
		standardise, standardiseBytes, narrow, extremes, combine,
		func() { products(8, 1) }, func() { products(4, 3) },
		scale, decay,
	},
	"vec": {tallTile, func() { tile(4) }, func() { tile(1) }, dots, gate, squareplus, times, blend, adam},
}

func main() {
	flag.Parse()
	build.ConstraintExpr("amd64,!purego")
	for _, emit := range kernels[flag.Lookup("pkg").Value.String()] {
		emit()
	}
	build.Generate()
}

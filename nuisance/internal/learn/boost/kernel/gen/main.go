// Command gen writes the AVX2 kernels. It is a module of its own so that the
// product does not depend on the assembler. Run `go generate` in the parent folder.
//
// The plain Go kernel of the same name defines what each one does, and checks its arguments.
package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("amd64,!purego")
	histogram()
	accumulate()
	subtract()
	addShifted()
	bestCut()
	routeRange()
	routeTable()
	rows()
	pack()
	logistic()
	Generate()
}

func function(name, signature string) {
	TEXT(name+"AVX2", NOSPLIT, signature)
	Pragma("noescape")
}

func finish() {
	VZEROUPPER()
	RET()
}

func base(slice string) reg.Register   { return Load(Param(slice).Base(), GP64()) }
func length(slice string) reg.Register { return Load(Param(slice).Len(), GP64()) }
func value(name string) reg.Register   { return Load(Param(name), GP64()) }

// at addresses element i of an array whose elements have the given size.
func at(array, i reg.Register, size uint8) Mem { return Mem{Base: array, Index: i, Scale: size} }

// loop emits body for i = 0, step, ... below n.
func loop(name string, n reg.Register, step uint8, body func(i reg.GPVirtual)) {
	i := GP64()
	XORQ(i, i)
	JMP(LabelRef(name + "_test"))
	Label(name)
	body(i)
	ADDQ(U8(step), i)
	Label(name + "_test")
	CMPQ(i, n)
	JLT(LabelRef(name))
}

func zero() reg.VecVirtual {
	v := YMM()
	VPXOR(v, v, v)
	return v
}

// spread returns a vector with the 64 bits of r in each lane.
func spread(r reg.Register) reg.VecVirtual {
	v := YMM()
	VMOVQ(r, v.AsX())
	VPBROADCASTQ(v.AsX(), v)
	return v
}

func constant(bits uint64) reg.VecVirtual {
	r := GP64()
	MOVQ(U64(bits), r)
	return spread(r)
}

func constant32(bits uint32) reg.VecVirtual { return constant(uint64(bits)<<32 | uint64(bits)) }
func float(x float32) reg.VecVirtual        { return constant32(math.Float32bits(x)) }

// broadcast returns a vector with the 32 bits at m in each lane.
func broadcast(m Mem) reg.VecVirtual {
	v := YMM()
	VBROADCASTSS(m, v)
	return v
}

func load(m Mem) reg.VecVirtual {
	v := YMM()
	VMOVDQU(m, v)
	return v
}

// op returns the result of a three-operand instruction, as a new vector: op(VSUBPS, a, b) is a - b.
func op[F func(...Op) | func(Op, Op, Op)](instruction F, a, b Op) reg.VecVirtual {
	v := YMM()
	switch emit := any(instruction).(type) {
	case func(...Op):
		emit(b, a, v)
	case func(Op, Op, Op):
		emit(b, a, v)
	}
	return v
}

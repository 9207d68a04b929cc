package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func function(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func finish() {
	VZEROUPPER()
	RET()
}

func base(slice string) reg.Register   { return Load(Param(slice).Base(), GP64()) }
func length(slice string) reg.Register { return Load(Param(slice).Len(), GP64()) }
func value(name string) reg.Register   { return Load(Param(name), GP64()) }

// argument addresses a parameter where it lies on the stack.
func argument(name string) Mem {
	place, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return place.Addr
}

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

func zeros(n int) (vectors []reg.VecVirtual) {
	for range n {
		vectors = append(vectors, zero())
	}
	return vectors
}

func zero() reg.VecVirtual {
	v := YMM()
	VXORPS(v, v, v)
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

// broadcast64 is broadcast for 64 bits.
func broadcast64(m Mem) reg.VecVirtual {
	v := YMM()
	VBROADCASTSD(m, v)
	return v
}

func load(m Mem) reg.VecVirtual {
	v := YMM()
	VMOVUPS(m, v)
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

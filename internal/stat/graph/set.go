package graph

import (
	"iter"
	"math/bits"
	"slices"
)

// A set holds nodes by number. All the sets of one graph have the same length.
type set []uint64

func (s set) has(v int) bool { return s[v>>6]>>(v&63)&1 != 0 }
func (s set) add(v int)      { s[v>>6] |= 1 << (v & 63) }
func (s set) remove(v int)   { s[v>>6] &^= 1 << (v & 63) }

func (s set) addAll(t set) {
	for i, word := range t {
		s[i] |= word
	}
}

func (s set) with(nodes ...int) set {
	out := slices.Clone(s)
	for _, v := range nodes {
		out.add(v)
	}
	return out
}

func (s set) without(nodes ...int) set {
	out := slices.Clone(s)
	for _, v := range nodes {
		out.remove(v)
	}
	return out
}

func (s set) or(t set) set {
	out := slices.Clone(s)
	out.addAll(t)
	return out
}

func (s set) and(t set) set {
	out := slices.Clone(s)
	for i, word := range t {
		out[i] &= word
	}
	return out
}

func (s set) minus(t set) set {
	out := slices.Clone(s)
	for i, word := range t {
		out[i] &^= word
	}
	return out
}

func (s set) meets(t set) bool {
	for i, word := range t {
		if s[i]&word != 0 {
			return true
		}
	}
	return false
}

func (s set) size() int {
	n := 0
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// all yields the members in increasing order.
func (s set) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// first returns the least member, or -1.
func (s set) first() int {
	for v := range s.all() {
		return v
	}
	return -1
}

// key identifies the set in a map.
func (s set) key() string {
	key := make([]byte, 0, 16)
	for v := range s.all() {
		key = append(key, byte(v), byte(v>>8), byte(v>>16))
	}
	return string(key)
}

// closure returns from, and whatever can be reached from it by steps along next into within.
func closure(from set, next []set, within set) set {
	seen, todo := slices.Clone(from), slices.Clone(from)
	for v := todo.first(); v >= 0; v = todo.first() {
		todo.remove(v)
		for i, word := range next[v] {
			fresh := word & within[i] &^ seen[i]
			seen[i] |= fresh
			todo[i] |= fresh
		}
	}
	return seen
}

// neighbours returns the nodes outside of that are one step along next from it.
func neighbours(of set, next []set) set {
	out := make(set, len(of))
	for v := range of.all() {
		out.addAll(next[v])
	}
	return out.minus(of)
}

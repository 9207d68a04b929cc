package boost

import "slices"

// A digit is a feature's part of a byte of the matrix. The more rows there are,
// the longer the tail of a count. Its last value therefore stands for any rare
// bins above it too, so that two counts still share a byte.
type digit struct {
	feature int
	base    int     // the number of its values
	tail    []int32 // the rows whose bin is above them
}

// newDigit takes a feature's number of bins, and the bin of each training row.
func newDigit(feature, bins int, codes []uint8) digit {
	const halfByte, rare = 16, 1 << 15
	whole := digit{feature: feature, base: bins}
	if bins <= halfByte {
		return whole
	}
	var tail []int32
	for row, code := range codes {
		if code >= halfByte {
			if tail = append(tail, int32(row)); len(tail) > len(codes)/rare {
				return whole
			}
		}
	}
	return digit{feature, halfByte, tail}
}

// spread turns the running sums of a digit's values, over some rows in order, into those of its feature's bins.
func (d digit) spread(sums []int64, codes []uint8, rows []int32, packed []int64) {
	last := d.base - 1
	for b := d.base; b < len(sums); b++ {
		sums[b] = sums[last]
	}
	for _, row := range d.tail {
		if _, summed := slices.BinarySearch(rows, row); summed {
			for b := last; b < int(codes[row]); b++ {
				sums[b] -= packed[row]
			}
		}
	}
}

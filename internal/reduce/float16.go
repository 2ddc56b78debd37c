package reduce

import "math"

// A float16 is an IEEE binary16. Its arithmetic goes through float32, which is wide
// enough that rounding twice gives the same as rounding once.
type float16 uint16

const (
	float16Sign     = 0x8000
	float16Infinity = 0x7c00
	float16NaN      = 0x7e00
	float16Shift    = 23 - 10 // the fraction bits that float32 has over float16
)

func (h float16) widen() float32 {
	sign, magnitude := uint32(h&float16Sign)<<16, uint32(h&^float16Sign)<<float16Shift
	if h&float16Infinity == float16Infinity {
		return math.Float32frombits(sign | 0x7f800000 | magnitude)
	}
	return math.Float32frombits(sign|magnitude) * 0x1p112 // corrects the exponent's bias, also of subnormals
}

// narrow rounds to the nearest float16, and ties to even.
func narrow(x float32) float16 {
	sign, magnitude := float16(math.Float32bits(x)>>16&float16Sign), math.Float32bits(x)&^(1<<31)
	switch size := math.Float32frombits(magnitude); {
	case isNaN(x):
		return sign | float16NaN
	case size >= 0x1p16:
		return sign | float16Infinity
	case size < 0x1p-14:
		return sign | float16(math.RoundToEven(float64(size)*0x1p24))
	}
	rounding := 1<<(float16Shift-1) - 1 + magnitude>>float16Shift&1
	return sign | float16((magnitude-112<<23+rounding)>>float16Shift)
}

func float16Loops() loops {
	return loops{
		Sum:  loopOf(func(a, b float16) float16 { return narrow(a.widen() + b.widen()) }),
		Prod: loopOf(func(a, b float16) float16 { return narrow(a.widen() * b.widen()) }),
		Min:  loopOf(func(a, b float16) float16 { return narrow(min(a.widen(), b.widen())) }),
		Max:  loopOf(func(a, b float16) float16 { return narrow(max(a.widen(), b.widen())) }),
	}
}

// complex32Prod's products are exact in float32, so fusing would change nothing.
func complex32Prod(l, r [2]float16) [2]float16 {
	a, b, x, y := l[0].widen(), l[1].widen(), r[0].widen(), r[1].widen()
	return [2]float16{narrow(a*x - b*y), narrow(a*y + b*x)}
}

package reduce

import "github.com/covey-mpi/covey/internal/datatype"

// define returns a predefined operation, whose Apply is nil if Go has no loop for it.
func define(code Code, kind datatype.Kind, set instructionSet) *Op {
	op := &Op{Code: code, Kind: kind, Unit: kind.Size()}
	switch code {
	case Replace:
		op.Apply = replace
	case NoOp:
		op.Apply = keep
	case MinLoc, MaxLoc:
		op.Unit, op.Apply = pairLoop(code, kind)
	default:
		kind = computedAs(code, kind)
		if op.Kernel = kernelOf(code, kind); op.Kernel != 0 {
			op.Apply = op.Kernel.loop(set)
		} else {
			op.Apply = loopsOn(kind)[code]
		}
	}
	return op
}

// computedAs returns the simplest kind on whose elements code gives the same bits.
func computedAs(code Code, kind datatype.Kind) datatype.Kind {
	unsigned, isInteger := map[datatype.Kind]datatype.Kind{
		datatype.Int8: datatype.Uint8, datatype.Uint8: datatype.Uint8,
		datatype.Int16: datatype.Uint16, datatype.Uint16: datatype.Uint16,
		datatype.Int32: datatype.Uint32, datatype.Uint32: datatype.Uint32,
		datatype.Int64: datatype.Uint64, datatype.Uint64: datatype.Uint64,
		datatype.Int128: datatype.Uint128, datatype.Uint128: datatype.Uint128,
	}[kind]
	switch {
	case code >= BitAnd && code <= BitXor && (isInteger || kind == datatype.Untyped),
		code >= LogicalAnd && code <= LogicalXor && kind == datatype.Bool:
		return datatype.Uint8
	case isInteger && code != Min && code != Max:
		return unsigned
	case code == Sum && kind == datatype.Complex32:
		return datatype.Float16
	case code == Sum && kind == datatype.Complex64:
		return datatype.Float32
	case code == Sum && kind == datatype.Complex128:
		return datatype.Float64
	}
	return kind
}

// loops holds the operations on one kind, by their codes.
type loops [BitXor + 1]loop

// loopsOn returns the operations on a kind that has no kernels.
func loopsOn(kind datatype.Kind) loops {
	switch kind {
	case datatype.Complex64:
		return loops{Prod: complexProd[float32]}
	case datatype.Complex128:
		return loops{Prod: complexProd[float64]}
	case datatype.Int128:
		return int128Loops(1 << 63)
	case datatype.Uint128:
		return int128Loops(0)
	case datatype.Float16:
		return float16Loops()
	case datatype.Complex32:
		return loops{Prod: loopOf(complex32Prod)}
	}
	return loops{}
}

package plan

import (
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/reduce"
)

// A Header sums up what all ranks of a collective must agree on. It travels with all
// data, and is compared on arrival. A number too large for its field is stored as the
// largest that fits.
//
// A rank that has failed sends an error header in place of its remaining data, so that
// nobody waits for it.
type Header uint64

type field struct{ shift, bits uint8 }

func (f field) put(n int) Header { return Header(min(n, 1<<f.bits-1)) << f.shift }
func (f field) of(h Header) int  { return int(h >> f.shift & (1<<f.bits - 1)) }

const sizeBits = 33

// MaxExactSize is the largest size that a header tells from all others.
const MaxExactSize = 1<<sizeBits - 2

var (
	kindField    = field{59, 5}
	opField      = field{55, 4}
	rootField    = field{41, 14}
	elementField = field{sizeBits, 8}
	sizeField    = field{0, sizeBits}
)

// NewHeader returns the header that says only which collective was called.
func NewHeader(kind Kind) Header { return kindField.put(int(kind)) }

// WithRoot adds the root.
func (h Header) WithRoot(root int) Header { return h | rootField.put(root) }

// WithOp adds the operation.
func (h Header) WithOp(code reduce.Code) Header { return h | opField.put(int(code)) }

// WithData adds the type of the elements and their size in bytes.
func (h Header) WithData(element datatype.Kind, size int) Header {
	return h | elementField.put(elementCode(element)) | sizeField.put(size)
}

// An error header has errorKind as its kind, and then these fields.
const errorKind = 31

var (
	declinedField = field{56, 1}
	classField    = field{48, 8}
	reporterField = field{24, 24}
	peerField     = field{0, 24}
)

// ErrorHeader says that a rank met an error in dealing with a peer, which may be itself.
func ErrorHeader(class errclass.Class, reporter, peer int) Header {
	return kindField.put(errorKind) | classField.put(int(class)) | reporterField.put(reporter) | peerField.put(peer)
}

// DeclinedHeader is the error header of a rank which has heard that another declined the call.
func DeclinedHeader(class errclass.Class, reporter int) Header {
	return ErrorHeader(class, reporter, reporter) | declinedField.put(1)
}

// IsError reports whether h is an error header.
func (h Header) IsError() bool { return kindField.of(h) == errorKind }

// IsDeclined reports whether h came from [DeclinedHeader].
func (h Header) IsDeclined() bool { return h.IsError() && declinedField.of(h) != 0 }

// Reporter returns the rank that met the error of an error header.
func (h Header) Reporter() int { return reporterField.of(h) }

// Err returns the error of an error header.
func (h Header) Err() error {
	class, reporter, peer := errclass.Class(classField.of(h)), h.Reporter(), peerField.of(h)
	switch {
	case class == errclass.ProcFinished:
		return class.Errorf("the call needs rank %d, which has finished", peer)
	case reporter == peer:
		return class.Errorf("the collective failed on rank %d: %v", reporter, class)
	case class == errclass.NotSame || class == errclass.Truncate || class == errclass.Type:
		return class.Errorf("rank %d and rank %d disagree about this collective: %v", reporter, peer, class)
	}
	return class.Errorf("the collective failed between rank %d and rank %d: %v", reporter, peer, class)
}

// elementCode folds the kinds of structs into what is left of eight bits.
func elementCode(k datatype.Kind) int {
	if k >= datatype.NumKinds {
		k = datatype.NumKinds + k%(256-datatype.NumKinds)
	}
	return int(k)
}

func elementName(code int) string {
	if k := datatype.Kind(code); k < datatype.NumKinds {
		return k.String()
	}
	return "structs"
}

// Mismatch returns the error between this rank's header and a peer's, if any.
func Mismatch(rank int, mine Header, peer int, theirs Header) error {
	differ := func(f field) bool { return f.of(mine) != f.of(theirs) }
	kind := Kind(kindField.of(mine))
	myElement, theirElement := elementField.of(mine), elementField.of(theirs)
	switch {
	case theirs.IsError():
		return theirs.Err()
	case differ(kindField):
		return errclass.NotSame.Errorf("rank %d called %v, but rank %d called %v", rank, kind, peer, Kind(kindField.of(theirs)))
	case differ(rootField):
		return errclass.NotSame.Errorf("rank %d called %v with root %d, but rank %d with root %d",
			rank, kind, rootField.of(mine), peer, rootField.of(theirs))
	case differ(opField):
		return errclass.NotSame.Errorf("rank %d called %v with %v, but rank %d with %v",
			rank, kind, reduce.Code(opField.of(mine)), peer, reduce.Code(opField.of(theirs)))
	case !datatype.Matches(datatype.Kind(theirElement), datatype.Kind(myElement)):
		return errclass.Type.Errorf("rank %d called %v on %s, but rank %d on %s",
			rank, kind, elementName(myElement), peer, elementName(theirElement))
	case differ(sizeField):
		return errclass.Truncate.Lengthf("rank %d called %v with %v, but rank %d with %d",
			rank, kind, errclass.Bytes(sizeField.of(mine)), peer, errclass.Bytes(sizeField.of(theirs)))
	}
	return nil
}

// WrongLength returns the error of a block whose two ends differ in size.
func WrongLength(kind Kind, receiver, expected, sender, sent int) error {
	return errclass.Truncate.Lengthf("in %v, rank %d expects %v, but rank %d sends %d",
		kind, receiver, errclass.Bytes(expected), sender, errclass.Bytes(sent))
}

// WrongType returns the error of a block whose two ends differ in their elements.
func WrongType(kind Kind, receiver int, expected datatype.Kind, sender int, sent datatype.Kind) error {
	return errclass.Type.Errorf("in %v, rank %d expects %v, but rank %d sends %v", kind, receiver, expected, sender, sent)
}

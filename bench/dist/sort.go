package main

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/dist"
)

type record struct {
	Key, ID uint64
	Weight  float64
}

type person struct {
	Name string
	ID   uint64
}

// A shape times a method of sorting on n elements of one kind.
type shape func(c *mpi.Comm, method string, n int, seed uint64) error

var shapes = map[string]shape{
	"structs":  records(func(_, random uint64) uint64 { return random }),
	"few-keys": records(func(_, random uint64) uint64 { return random % 100 }),
	"sorted":   records(func(index, _ uint64) uint64 { return index }),
	"nearly":   records(func(index, random uint64) uint64 { return index + random%1000 }),
	"names": shapeOf(
		func(index, random uint64) person { return person{strconv.FormatUint(random, 36), index} },
		func(a, b person) int { return strings.Compare(a.Name, b.Name) },
		func(p person) (key, id uint64) { return uint64(crc32.ChecksumIEEE([]byte(p.Name))), p.ID }),
}

func records(key func(index, random uint64) uint64) shape {
	return shapeOf(
		func(index, random uint64) record { return record{key(index, random), index, 1} },
		func(a, b record) int { return cmp.Compare(a.Key, b.Key) },
		func(r record) (key, id uint64) { return r.Key, r.ID })
}

// scramble returns a random number that depends only on a and b.
func scramble(a, b uint64) uint64 { return rand.NewPCG(a, b).Uint64() }

func shapeOf[T any](element func(index, random uint64) T, compare func(a, b T) int, parts func(T) (key, id uint64)) shape {
	return func(c *mpi.Comm, method string, n int, seed uint64) error {
		mine := mpi.Divide(n, c.Size(), c.Rank())
		s := make([]T, mine.Len())
		for i := range s {
			index := uint64(mine.Start + i)
			s[i] = element(index, scramble(seed, index))
		}
		return measure(c, func() (err error) {
			switch method {
			case "covey":
				s, err = dist.SortFunc(c, s, compare)
			case "unstable":
				slices.SortFunc(s, compare)
			case "stable":
				slices.SortStableFunc(s, compare)
			default:
				err = fmt.Errorf("there is no method %q", method)
			}
			return err
		}, func() (digest uint64) { // The order of equal keys does not count.
			for i, v := range s {
				key, id := parts(v)
				digest += scramble(key, uint64(mine.Start+i)) + scramble(id, key)
			}
			return digest
		})
	}
}

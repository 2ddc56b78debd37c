package bench

import (
	"github.com/covey-mpi/covey/mpi"
)

func (s *suite) next() int { return (s.rank + 1) % s.size }

// locked times rows while all of w is locked, and then checks this rank's elements and frees w.
func locked[T any](s *suite, w *mpi.Win[T], right func(local []T) bool, rows ...row) error {
	for _, step := range []func() error{w.LockAll, func() error { return s.measure(rows...) }, w.UnlockAll, s.c.Barrier} {
		if err := step(); err != nil {
			return err
		}
	}
	if !right(w.Local()) {
		return wrongData(rows[len(rows)-1].name)
	}
	return w.Free()
}

func (s *suite) fetchAddRow() error {
	if !s.wanted("fetch-add") || s.tooLong(1) {
		return nil
	}
	w, err := mpi.AllocWin[int64](s.c, 1)
	if err != nil {
		return err
	}
	next := s.next()
	fetchAdd := func() error {
		if _, err := w.FetchAndOp(1, next, 0, mpi.Sum); err != nil {
			return err
		}
		return w.Flush(next)
	}
	return locked(s, w, func(counter []int64) bool { return counter[0] > 0 }, row{name: "fetch-add", n: 1, call: fetchAdd, per: 1})
}

// accessRows has each rank read, and then overwrite, the window of the next.
func (s *suite) accessRows() error {
	if !s.named("get") && !s.named("put") {
		return nil
	}
	for _, n := range []int{1, 131072} {
		if s.tooLong(n) {
			break
		}
		w, err := mpi.AllocWin[float64](s.c, n)
		if err != nil {
			return err
		}
		fill(w.Local(), float64(s.rank+1))
		next, out, in := s.next(), s.out[:n], s.in[:n]
		get := func() error {
			if err := w.Get(in, next, 0); err != nil {
				return err
			}
			return w.Flush(next)
		}
		put := func() error {
			if err := w.Put(out, next, 0); err != nil {
				return err
			}
			return w.Flush(next)
		}
		overwritten := func(local []float64) bool {
			return !s.wanted("put") || local[n-1] == float64((s.rank+s.size-1)%s.size+1)
		}
		err = locked(s, w, overwritten,
			row{name: "get", n: n, call: get, per: 1, last: n - 1, expect: float64(next + 1)},
			row{name: "put", n: n, call: put, per: 1})
		if err != nil {
			return err
		}
	}
	return nil
}

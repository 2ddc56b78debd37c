// Package infos holds the C procedures for info objects.
package infos

import (
	"os"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
)

// An InfoKey is a string that is valid as a key.
type InfoKey = string

// AsInfoKey decodes a key.
func AsInfoKey(c *marshal.Call, p marshal.Param) InfoKey {
	key := ""
	if a := c.AsAddress(p); a.Real() {
		key = a.Text()
	}
	if key == "" || len(key) >= abi.MPI_MAX_INFO_KEY {
		c.Reject(p, errclass.InfoKey.Errorf("a key must have 1 to %d characters", abi.MPI_MAX_INFO_KEY-1))
	}
	return key
}

// InfoCreate is MPI_Info_create.
func InfoCreate(out marshal.OutHandle) { out.Set(marshal.Infos.Add(&marshal.Info{})) }

// InfoCreateEnv is MPI_Info_create_env.
func InfoCreateEnv(argc int, argv marshal.Address, out marshal.OutHandle) {
	args := os.Args
	if argc > 0 && argv != 0 {
		args = nil
		for _, a := range marshal.SliceAt[marshal.Address](argv, argc) {
			if !a.Real() {
				break
			}
			args = append(args, a.Text())
		}
	}
	out.Set(marshal.Infos.Add(marshal.DescribeEnvironment(args)))
}

// InfoDup is MPI_Info_dup.
func InfoDup(info marshal.RealInfo, out marshal.OutHandle) { out.Set(marshal.Infos.Add(info.Clone())) }

// InfoFree is MPI_Info_free.
func InfoFree(h marshal.OutHandle) error {
	if h.Get() == abi.MPI_INFO_ENV {
		return errclass.Info.Errorf("MPI_INFO_ENV cannot be freed")
	}
	if _, err := marshal.Infos.Lookup(h.Get()); err != nil {
		return err
	}
	marshal.Infos.Remove(h.Get())
	h.Set(abi.MPI_INFO_NULL)
	return nil
}

// InfoSet is MPI_Info_set.
func InfoSet(info marshal.RealInfo, key InfoKey, value string) error {
	if len(value) > abi.MPI_MAX_INFO_VAL {
		return errclass.InfoValue.Errorf("the value of %q is longer than MPI_MAX_INFO_VAL", key)
	}
	info.Set(key, value)
	return nil
}

// InfoDelete is MPI_Info_delete.
func InfoDelete(info marshal.RealInfo, key InfoKey) error { return info.Delete(key) }

// InfoGet is MPI_Info_get.
func InfoGet(info marshal.RealInfo, key InfoKey, room int, out marshal.OutString, found marshal.OutInt) error {
	if room < 0 {
		return errclass.Arg.Errorf("valuelen: %d is negative", room)
	}
	value, ok := info.Get(key)
	if found.SetBool(ok); ok {
		out.Set(value, room+1)
	}
	return nil
}

// InfoGetString is MPI_Info_get_string.
func InfoGetString(info marshal.RealInfo, key InfoKey, length marshal.OutInt, out marshal.Address, found marshal.OutInt) error {
	if room := length.Get(); room < 0 || room > 0 && out == 0 {
		return errclass.Arg.Errorf("value has no room for the %d bytes of buflen", room)
	}
	value, ok := info.Get(key)
	if found.SetBool(ok); ok {
		marshal.SetSized(out, length, value)
	}
	return nil
}

// InfoGetValuelen is MPI_Info_get_valuelen.
func InfoGetValuelen(info marshal.RealInfo, key InfoKey, length, found marshal.OutInt) {
	value, ok := info.Get(key)
	if found.SetBool(ok); ok {
		length.Set(len(value))
	}
}

// InfoGetNkeys is MPI_Info_get_nkeys.
func InfoGetNkeys(info marshal.RealInfo, count marshal.OutInt) { count.Set(len(info.Keys())) }

// InfoGetNthkey is MPI_Info_get_nthkey.
func InfoGetNthkey(info marshal.RealInfo, n int, key marshal.OutString) error {
	keys := info.Keys()
	if n < 0 || n >= len(keys) {
		return errclass.Arg.Errorf("n: there is no key %d among %d", n, len(keys))
	}
	key.Set(keys[n], abi.MPI_MAX_INFO_KEY)
	return nil
}

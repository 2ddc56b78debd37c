package agent

import (
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestEachSignalIsDeliveredOnce(t *testing.T) {
	const one, two = syscall.SIGUSR1, syscall.SIGUSR2
	type received struct {
		signal syscall.Signal
		by     route
	}
	for _, test := range []struct {
		copies []received
		want   []syscall.Signal
	}{
		{[]received{{one, viaAgent}}, []syscall.Signal{one}},
		{[]received{{one, viaLauncher}, {one, viaAgent}}, []syscall.Signal{one}},
		{[]received{{one, viaAgent}, {one, viaLauncher}, {one, direct}}, nil},
		{[]received{{one, direct}, {two, viaAgent}, {one, viaAgent}}, []syscall.Signal{two}},
		{[]received{{one, viaAgent}, {one, viaAgent}, {one, viaLauncher}, {one, viaLauncher}}, []syscall.Signal{one, one}},
	} {
		synctest.Test(t, func(t *testing.T) {
			delivered := make(chan syscall.Signal, len(test.copies))
			r := signalRelay{deliver: func(sig syscall.Signal) { delivered <- sig }}
			for _, c := range test.copies {
				r.receive(c.signal, c.by)
				time.Sleep(mergeWindow / 10)
			}
			time.Sleep(mergeWindow)
			var got []syscall.Signal
			for len(delivered) > 0 {
				got = append(got, <-delivered)
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("%v gave %v, want %v", test.copies, got, test.want)
			}
		})
	}
}

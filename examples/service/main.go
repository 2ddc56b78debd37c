// Service answers HTTP requests with the help of all ranks: it counts the primes below a
// number. At Ctrl-C it answers the requests that it has accepted, and then ends.
//
//	covey run -n 4 ./examples/service
//	curl localhost:8080/primes/1000000
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/big"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/covey-mpi/covey/mpi"
)

func main() {
	address := flag.String("listen", "localhost:8080", "where rank 0 listens")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := mpi.Run(ctx, func(ctx context.Context, c *mpi.Comm) error { return run(ctx, c, *address) })
	if stop(); err != nil {
		log.Fatal(err)
	}
}

const largest = 10_000_000

// A query asks for the number of primes below a limit. The zero value ends the service.
type query struct {
	limit  int
	answer chan<- int
}

// run is one rank. Only rank 0 looks at ctx, and the others stop when it tells them to.
func run(ctx context.Context, c *mpi.Comm, address string) error {
	queries := make(chan query)
	if c.Rank() == 0 {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		fmt.Println("listening on", listener.Addr())
		go serve(ctx, listener, queries)
	}
	for answered := 0; ; answered++ {
		var q query
		if c.Rank() == 0 {
			q = <-queries
		}
		limit, err := mpi.BcastValue(c, q.limit, 0)
		if err != nil {
			return err
		}
		if limit == 0 {
			if c.Rank() == 0 {
				fmt.Println("stopped after", answered, "requests")
			}
			return nil
		}
		total, err := mpi.ReduceValue(c, primesIn(mpi.Divide(limit, c.Size(), c.Rank())), mpi.Sum, 0)
		if err != nil {
			return err
		}
		if c.Rank() == 0 {
			q.answer <- total
		}
	}
}

// serve passes requests to one goroutine, since collectives need an order. It closes
// queries once ctx is done and all requests are answered.
func serve(ctx context.Context, listener net.Listener, queries chan<- query) {
	defer close(queries)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /primes/{limit}", func(w http.ResponseWriter, r *http.Request) {
		limit, err := strconv.Atoi(r.PathValue("limit"))
		if err != nil || limit < 1 || limit > largest {
			http.Error(w, fmt.Sprint("give a number from 1 to ", largest), http.StatusBadRequest)
			return
		}
		fmt.Println("counting below", limit)
		answer := make(chan int, 1)
		queries <- query{limit, answer}
		fmt.Fprintln(w, <-answer)
	})
	server := http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // It returns at the shutdown.
	<-ctx.Done()
	_ = server.Shutdown(context.WithoutCancel(ctx)) // With no deadline, it cannot fail.
}

func primesIn(numbers mpi.Range) (count int) {
	for n := numbers.Start; n < numbers.End; n++ {
		if big.NewInt(int64(n)).ProbablyPrime(0) { // It is exact for 64 bits.
			count++
		}
	}
	return count
}

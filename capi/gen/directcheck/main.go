// Command directcheck proves that the fast paths of capi/direct need nothing of
// the Go runtime. It disassembles all that they can reach in a linked binary.
//
//	directcheck [-objdump PROGRAM] BINARY ROOT
//
// It starts from every function whose name contains ROOT. It uses the objdump of
// GNU binutils, since Go's own misreads AVX instructions.
package main

import (
	"flag"
	"log"
	"strings"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("directcheck: ")
	objdump := flag.String("objdump", "objdump", "GNU objdump, for the binary's machine")
	if flag.Parse(); flag.NArg() != 2 {
		log.Fatal("usage: directcheck [-objdump PROGRAM] BINARY ROOT")
	}
	b, err := open(flag.Arg(0), *objdump)
	if err != nil {
		log.Fatal(err)
	}
	violations, err := b.check(flag.Arg(1))
	if err != nil {
		log.Fatal(err)
	}
	if len(violations) > 0 {
		log.Fatalf("direct calls need the Go runtime; see \"go doc ./capi/direct\"\n%s", strings.Join(violations, "\n"))
	}
}

// Covey-helper does for the covey command what a static program cannot: it loads the
// system's libraries. Only that command starts it.
package main

import (
	"fmt"
	"os"
)

// commands has each subcommand, which gets the remaining arguments.
var commands = map[string]func(args []string) error{
	"networks": listNetworks,
	"pmix":     servePMIx,
}

func main() {
	if len(os.Args) < 2 || commands[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "covey-helper: only the covey command of the same version starts this program; try covey --help")
		os.Exit(2)
	}
	if err := commands[os.Args[1]](os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "covey-helper:", err)
		os.Exit(1)
	}
}

package main

import (
	"cmp"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/transport/ofi"
	_ "github.com/covey-mpi/covey/internal/transport/ofi/libfabric" // It sets ofi.Load.
)

// listNetworks prints libfabric's devices, and what a job on several hosts would use.
func listNetworks([]string) error {
	s, err := settings.Load()
	if err != nil {
		return err
	}
	const severalRanks = 2
	library, chosen, problem := ofi.Select(&s, severalRanks, 0, false)
	if library != nil {
		if err := listDevices(library); err != nil {
			return err
		}
	}
	switch _, used := s.OFI(); {
	case used && problem != nil:
		fmt.Printf("\nA job on several hosts cannot start with --network %s: %v.\n", s.Network, problem)
	case used:
		fmt.Printf("\nBetween hosts, jobs use %v, which is not encrypted.\n", &chosen)
	case library == nil:
		fmt.Printf("\nBetween hosts, jobs use TCP. For --network ofi, Covey %v.\n", problem)
	case problem != nil:
		fmt.Println("\nBetween hosts, jobs use TCP. There is no RDMA adapter for --network ofi.")
	default:
		fmt.Printf("\nBetween hosts, jobs use TCP. With --network ofi they would use %v.\n", &chosen)
	}
	return nil
}

func listDevices(library ofi.Library) error {
	devices, err := library.Devices("")
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nPROVIDER (libfabric %s)\tDEVICE\tFABRIC\tPCI\tLINK\n", library.Version())
	listed := map[string]bool{} // A provider offers a device in several forms.
	for _, d := range devices {
		link := "-"
		if d.Down {
			link = "down"
		} else if d.Speed > 0 {
			link = fmt.Sprintf("%g Gb/s", float64(d.Speed)/1e9)
		}
		if row := fmt.Sprintf("%s\t%s\t%s\t%s\t%s\n", d.Provider, d.Domain, d.Fabric, cmp.Or(d.PCI, "-"), link); !listed[row] {
			listed[row] = true
			fmt.Fprint(table, row)
		}
	}
	return table.Flush()
}

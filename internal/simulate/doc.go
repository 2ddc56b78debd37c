// Package simulate holds the simulators of large jobs: startup runs the protocol by which ranks
// join and connect, and collective the plans of collectives. Its test runs one on the other.
package simulate

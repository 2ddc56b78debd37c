// Package collective predicts what a collective costs on a cluster that is not at hand.
//
// It has package algorithm write the real plan of every rank, and counts the lines, bytes,
// messages and connections in them (count.go). Those counts are exact. It then runs the plans
// against each other on a clock that charges [Costs] (clock.go), which also shows that they fit
// together. Times are only as good as the costs. They leave out rendezvous handshakes, waits
// for free slots, congestion in the switches and noise from the system.
package collective

// Package install installs Covey in each way that a user can, outside the checkout,
// and runs a job. It also runs the commands of the manual that need no other host.
// It builds everything anew, so it runs only when asked:
//
//	go test ./test/install -args -install
package install

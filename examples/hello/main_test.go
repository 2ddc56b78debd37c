package main

// With no launcher it is a job of one.
func Example() {
	main()
	// Output: rank 0 of 1: the ranks sum to 0
}

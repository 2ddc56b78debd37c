package group

// Parent returns the parent of any rank but 0 in the binomial tree of ranks.
func Parent(rank int) int { return rank & (rank - 1) }

// Children returns a rank's children in that tree: rank+1, rank+2, rank+4 and so on, up to its
// lowest bit. A subtree is a run of ranks, so few edges join different hosts.
func Children(rank, size int) (children []int) {
	for step := 1; rank&step == 0 && rank+step < size; step *= 2 {
		children = append(children, rank+step)
	}
	return children
}

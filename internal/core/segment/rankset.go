package segment

// A RankSet has a bit for each rank of a segment.
type RankSet [MaxRanks / 64]uint64

func bit(rank int) uint64 { return 1 << (uint(rank) % 64) }

// FirstRanks returns the set of the ranks below n.
func FirstRanks(n int) (set RankSet) {
	for i := range set {
		set[i] = 1<<max(n-64*i, 0) - 1
	}
	return set
}

// Has reports whether a rank is in the set.
func (s *RankSet) Has(rank int) bool { return s[rank/64]&bit(rank) != 0 }

// Add adds a rank.
func (s *RankSet) Add(rank int) { s[rank/64] |= bit(rank) }

// Remove removes a rank.
func (s *RankSet) Remove(rank int) { s[rank/64] &^= bit(rank) }

// AddAll adds the ranks of another set.
func (s *RankSet) AddAll(other *RankSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

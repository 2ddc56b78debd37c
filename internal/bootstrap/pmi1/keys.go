package pmi1

import (
	"strconv"
	"strings"
)

// rankKey gives each rank keys of its own, in PMI-1's one key-value space for the job.
func rankKey(rank int, key string) string { return "covey-" + key + "-" + strconv.Itoa(rank) }

func splitRankKey(name string) (rank int, key string, ok bool) {
	dash := strings.LastIndexByte(name, '-')
	rank, _ = strconv.Atoi(name[dash+1:]) // what is no number fails the comparison
	key = strings.TrimPrefix(name[:max(dash, 0)], "covey-")
	return rank, key, rankKey(rank, key) == name
}

// pieceKey is the key of one piece of a long value.
func pieceKey(key string, i int) string {
	if i == 0 {
		return key
	}
	return key + "~" + strconv.Itoa(i)
}

func splitPieceKey(name string) (key string, i int) {
	key, index, _ := strings.Cut(name, "~")
	i, _ = strconv.Atoi(index) // the first has none
	return key, max(i, 0)
}

package main

import (
	"bufio"
	"math"
	"math/rand/v2"
	"os"
	"slices"
)

const (
	vocabulary = 1_000_000
	lineWidth  = 72
)

// A language gives the weight of each word by its rank, from 1.
type language func(rank float64) float64

var languages = map[string]language{
	// Zipf's law holds for a core of some thousand words, and the rest fall off faster.
	"english":   func(rank float64) float64 { return min(1, math.Pow(8000/rank, 0.8)) / rank },
	"long-tail": func(rank float64) float64 { return 1 / rank },
}

// writeText prints at least size bytes of lines of words. Rare words are longer.
func (weight language) writeText(size int, seed uint64) error {
	r := rand.New(rand.NewPCG(seed, 0))
	words, sums, total := make([]string, vocabulary), make([]float64, vocabulary), 0.0
	for i := range words {
		word := make([]byte, 1+int(math.Log(float64(i+2))/2)+r.IntN(4))
		for j := range word {
			word[j] = 'a' + byte(r.IntN(26))
		}
		total += weight(float64(i + 1))
		words[i], sums[i] = string(word), total
	}
	// Each equal part of total has the first word that reaches it, which saves a search.
	const parts = 1 << 18
	firsts := make([]int, parts)
	for part := range firsts {
		firsts[part], _ = slices.BinarySearch(sums, float64(part)/parts*total)
	}
	out := bufio.NewWriterSize(os.Stdout, 1<<20)
	for line := []byte(nil); size > 0; size -= len(line) {
		for line = line[:0]; len(line) < lineWidth; line = append(line, ' ') {
			drawn := r.Float64()
			i := firsts[int(drawn*parts)]
			for sums[i] < drawn*total {
				i++
			}
			line = append(line, words[i]...)
		}
		line[len(line)-1] = '\n'
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}

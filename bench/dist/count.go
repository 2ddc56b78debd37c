package main

import (
	"bufio"
	"fmt"
	"hash/crc32"
	"os"
	"strings"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/dist"
)

type counter func(c *mpi.Comm, name string) (map[string]int, error)

var counters = map[string]counter{
	"covey": countOnRanks,
	"map":   countOnRanksInMap,
	"fields": countAlone(func(counts map[string]int, line string) {
		for _, word := range strings.Fields(line) {
			counts[word]++
		}
	}),
	"fieldsseq": countAlone(countLine),
}

func countLine(counts map[string]int, line string) {
	for word := range strings.FieldsSeq(line) {
		counts[word]++
	}
}

func add(a, b int) int { return a + b }

// countOnRanks is examples/wordcount, without the printing.
func countOnRanks(c *mpi.Comm, name string) (map[string]int, error) {
	var words dist.Counter
	for line, err := range dist.Lines(c, name) {
		if err != nil {
			return nil, err
		}
		words.AddFields(line)
	}
	return dist.ReduceByKey(c, words.Map(), add)
}

func countOnRanksInMap(c *mpi.Comm, name string) (map[string]int, error) {
	counts := map[string]int{}
	for line, err := range dist.Lines(c, name) {
		if err != nil {
			return nil, err
		}
		countLine(counts, line)
	}
	return dist.ReduceByKey(c, counts, add)
}

func countAlone(count func(counts map[string]int, line string)) counter {
	return func(_ *mpi.Comm, name string) (map[string]int, error) {
		f, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		counts, lines := map[string]int{}, bufio.NewScanner(f)
		for lines.Scan() {
			count(counts, lines.Text())
		}
		return counts, lines.Err()
	}
}

func timeCount(c *mpi.Comm, count counter, name string) error {
	var counts map[string]int
	return measure(c, func() (err error) {
		counts, err = count(c, name)
		return err
	}, func() (digest uint64) { // as in wordcount.py
		for word, n := range counts {
			digest += uint64(crc32.ChecksumIEEE(fmt.Append(nil, word, " ", n)))
		}
		return digest
	})
}

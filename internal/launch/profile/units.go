package profile

import (
	"fmt"
	"math"
	"strconv"
)

// scaled returns n to about three digits, in the largest of some units that it fills.
func scaled(n int64, step float64, units ...string) string {
	value := float64(n)
	for value >= step && len(units) > 1 {
		value, units = value/step, units[1:]
	}
	precision := 100.0
	for limit := 10.0; value >= limit && precision > 1; limit *= 10 {
		precision /= 10
	}
	return strconv.FormatFloat(math.Round(value*precision)/precision, 'f', -1, 64) + " " + units[0]
}

func duration(ns int64) string { return scaled(ns, 1000, "ns", "µs", "ms", "s") }

func size(bytes int64) string { return scaled(bytes, 1024, "B", "KiB", "MiB", "GiB", "TiB", "PiB") }

// count groups the digits of n in threes.
func count(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}

func percent(part, whole int64) string {
	return strconv.FormatFloat(100*float64(part)/float64(max(whole, 1)), 'f', 1, 64)
}

package profile

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strconv"

	"github.com/covey-mpi/covey/internal/observe/trace"
)

const (
	// maxTableRanks is the most ranks whose matrix is a table, with figures in its cells.
	maxTableRanks = 8
	listedPairs   = 8
	axisTicks     = 8
)

// A heatMap is the traffic matrix of one route, within the job of the command line.
type heatMap struct {
	Route              string
	Width              int // ranks to a row
	Total, Least, Most int64

	Labels   []string
	Rows     [][]cell
	Heaviest []cell
}

type cell struct {
	From, To string
	Bytes    int64
	heat     float64 // from 0 to 1
}

func newHeatMap(size int, ranks []*rank, route trace.Route) heatMap {
	m := heatMap{Route: routeNames[route], Width: trace.BinWidth(size), Least: math.MaxInt64}
	for first := 0; first < size; first += m.Width {
		label := strconv.Itoa(first)
		if last := min(first+m.Width, size) - 1; last > first {
			label += "–" + strconv.Itoa(last)
		}
		m.Labels = append(m.Labels, label)
	}
	for _, from := range m.Labels {
		row := make([]cell, len(m.Labels))
		for i, to := range m.Labels {
			row[i] = cell{From: from, To: to}
		}
		m.Rows = append(m.Rows, row)
	}
	for _, r := range ranks {
		if r.Job.Number > 0 {
			continue
		}
		own := r.Rank / m.Width
		for other := range m.Rows {
			m.Rows[own][other].Bytes += r.Traffic[route].To[other]
			m.Rows[other][own].Bytes += r.Traffic[route].From[other]
		}
	}
	m.scale()
	return m
}

// scale sets the heat by the logarithm, since traffic spans many powers of ten.
func (m *heatMap) scale() {
	var used []*cell
	for _, row := range m.Rows {
		for i := range row {
			if c := &row[i]; c.Bytes > 0 {
				used = append(used, c)
				m.Total, m.Least, m.Most = m.Total+c.Bytes, min(m.Least, c.Bytes), max(m.Most, c.Bytes)
			}
		}
	}
	m.Least = max(min(m.Least, m.Most/16), 1) // so that small differences look small
	for _, c := range used {
		if c.heat = 1; m.Most > m.Least {
			c.heat = math.Log(float64(c.Bytes)/float64(m.Least)) / math.Log(float64(m.Most)/float64(m.Least))
		}
	}
	slices.SortStableFunc(used, func(a, b *cell) int { return cmp.Compare(b.Bytes, a.Bytes) })
	for _, c := range used[:min(len(used), listedPairs)] {
		m.Heaviest = append(m.Heaviest, *c)
	}
}

func (c cell) color() color.RGBA {
	if c.Bytes == 0 {
		return color.RGBA{0xf4, 0xf5, 0xf7, 0xff}
	}
	mix := func(cold, hot float64) uint8 { return uint8(cold + c.heat*(hot-cold)) }
	return color.RGBA{mix(0xbf, 0x0b), mix(0xdb, 0x2f), mix(0xf2, 0x6b), 0xff}
}

// Color is the cell's background.
func (c cell) Color() string {
	rgb := c.color()
	return fmt.Sprintf("#%02x%02x%02x", rgb.R, rgb.G, rgb.B)
}

// Dark reports whether the cell needs light text.
func (c cell) Dark() bool { return c.heat > 0.5 }

// Tabled reports whether the matrix is small enough for figures.
func (m heatMap) Tabled() bool { return len(m.Rows) <= maxTableRanks }

// Picture returns the matrix with a pixel for each cell.
func (m heatMap) Picture() (template.URL, error) {
	picture := image.NewRGBA(image.Rect(0, 0, len(m.Rows), len(m.Rows)))
	for y, row := range m.Rows {
		for x, c := range row {
			picture.SetRGBA(x, y, c.color())
		}
	}
	var encoded bytes.Buffer
	err := png.Encode(&encoded, picture)
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(encoded.Bytes())), err
}

type tick struct {
	Rank    int
	Percent string
}

// Ticks returns the labels of the picture's axes.
func (m heatMap) Ticks() (ticks []tick) {
	rows := len(m.Rows)
	for row := 0; row < rows; row += (rows + axisTicks - 1) / axisTicks {
		ticks = append(ticks, tick{row * m.Width, percent(int64(2*row+1), int64(2*rows))})
	}
	return ticks
}

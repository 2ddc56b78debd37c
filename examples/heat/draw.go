package main

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"slices"
)

// draw writes a square grid as a PNG: red where it is above zero, and blue where below.
func draw(path string, grid []float64, size int) error {
	extreme := max(slices.Max(grid), -slices.Min(grid), math.SmallestNonzeroFloat64)
	picture := image.NewRGBA(image.Rect(0, 0, size, size))
	for i, t := range grid {
		fade := func(by float64) uint8 { return uint8(255 - by*math.Abs(t)/extreme) }
		shade := color.RGBA{fade(60), fade(220), fade(240), 255}
		if t < 0 {
			shade = color.RGBA{fade(240), fade(180), fade(60), 255}
		}
		picture.SetRGBA(i%size, i/size, shade)
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, picture); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o666)
}

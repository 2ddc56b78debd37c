// Package layers tests the shape of the module: what may import what.
package layers

//go:build !race

package window

// ShowOrder matters only to the race detector.
func (*Window) ShowOrder() {}

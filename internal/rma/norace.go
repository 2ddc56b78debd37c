//go:build !race

package rma

func (*Window) showOrder() {}

//go:build !linux

package network

func avoidPacing(int) {}

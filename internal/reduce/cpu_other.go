//go:build !amd64 && !arm64

package reduce

// instructionSets returns the empty set alone: this processor has no kernels.
func instructionSets() []instructionSet { return []instructionSet{nil} }

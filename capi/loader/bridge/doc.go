// Package bridge is the only cgo in capi: the entry points of the engine's
// library, and its calls back into C. It imports nothing of the project, so a
// change to a procedure never runs the C compiler.
package bridge

// Package messages holds the C procedures for point-to-point communication.
package messages

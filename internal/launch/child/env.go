package child

import (
	"slices"
	"strings"
)

// LastValues returns env with only the last entry of each name.
func LastValues(env []string) (unique []string) {
	seen := make(map[string]bool, len(env))
	for _, entry := range slices.Backward(env) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			seen[name], unique = true, append(unique, entry)
		}
	}
	slices.Reverse(unique)
	return unique
}

// Getenv returns the last value of a variable in env.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

package reduce

// instructionSets returns what this processor runs, the fastest first, and last an empty set.
func instructionSets() []instructionSet { return []instructionSet{neon, nil} }

package main

import (
	"errors"
	"flag"
	"strings"
	"testing"
)

func TestMistakesGetASuggestion(t *testing.T) {
	for line, want := range map[string]string{
		"covey rnu":                "did you mean run?",
		"covey --versio":           "did you mean --version?",
		"covey -n 4 ./a":           "did you mean covey run -n 4 ./a?",
		"covey xyzzy":              "try covey --help",
		"covey info --hlep":        "did you mean --help?",
		"covey run --timout 1 a":   "did you mean --timeout?",
		"mpiexec --timout 1 a":     "did you mean --timeout?",
		"mpiexec -n 2 --stdin 2 a": "the job has 2 ranks",
		"mpiexec -H localhost:1 --nooversubscribe -n 2 a": "room for 1 of 2 ranks",
		"mpirun.covey -hots x a":                          "did you mean -host?",
	} {
		words := strings.Fields(line)
		err := dispatch(words[0], words[1:])
		if _, isUsage := errors.AsType[usageError](err); !isUsage || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", line, err, want)
		}
	}
}

func TestHelpOnHelp(t *testing.T) {
	for _, topic := range []string{"help", "--help", "-h"} {
		if err := dispatch("covey", []string{"help", topic}); err != nil {
			t.Errorf("covey help %s: %v", topic, err)
		}
	}
}

func TestEveryCommandHasHelp(t *testing.T) {
	for _, c := range commands {
		if c.summary == "" {
			continue
		}
		if err := dispatch("covey", []string{"help", c.name}); err != nil && !errors.Is(err, flag.ErrHelp) {
			t.Errorf("covey %s --help: %v", c.name, err)
		}
	}
}

package hosts

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadText returns a text file of up to [MaxFile] bytes, with "\n" ending its lines.
func ReadText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), MaxFile+1))
	if len(text) > MaxFile {
		return "", fmt.Errorf("%s is larger than %d MiB", path, MaxFile>>20)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), err
}

// ReadFile reads a hostfile.
func ReadFile(path string) ([]Entry, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, fmt.Errorf("hostfile: %w", err)
	}
	entries, err := parseFile(text)
	if err != nil {
		return nil, fmt.Errorf("hostfile %s: %w", path, err)
	}
	return entries, nil
}

func parseFile(text string) ([]Entry, error) {
	var l list
	number := 0
	for line := range strings.Lines(text) {
		number++
		line, _, _ = strings.Cut(line, "#")
		if err := l.addLine(line); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	if len(l.entries) == 0 {
		return nil, errors.New("it names no host")
	}
	return l.entries, nil
}

// addLine reads "host slots=4 max_slots=8" or "host:4 user=me".
func (l *list) addLine(line string) error {
	line = strings.Join(strings.Fields(line), " ")
	for _, mark := range []string{"=", ","} {
		line = strings.ReplaceAll(strings.ReplaceAll(line, " "+mark, mark), mark+" ", mark)
	}
	items, attributes, _ := strings.Cut(line, " ")
	var given Entry
	var user string
	for attribute := range strings.FieldsSeq(attributes) {
		key, value, _ := strings.Cut(attribute, "=")
		var err error
		switch strings.ReplaceAll(strings.ToLower(key), "-", "_") {
		case "slots", "cpu", "count":
			given.Slots, err = parseCount(value)
		case "max_slots":
			given.Max, err = parseCount(value)
		case "user", "username":
			user = value + "@"
		case "ifhn": // Hydra's hint at an address; ranks try all of a host's addresses
		default:
			err = fmt.Errorf("cannot read %.40q: a line is HOST, HOST:N or HOST slots=N", attribute)
		}
		if err != nil {
			return err
		}
	}
	return l.addItems(items, given, user)
}

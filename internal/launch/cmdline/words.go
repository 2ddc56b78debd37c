package cmdline

import (
	"errors"
	"fmt"
	"strings"
)

// splitLines splits text into lines of words as a shell would, with quotes,
// backslashes and comments, but expands nothing.
func splitLines(text string) (lines [][]string, err error) {
	var line []string
	var word []byte
	var quote byte
	inWord := false
	text += "\n"
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && (quote == 0 || quote == '"' && strings.IndexByte("\"\\$\n", text[i+1]) >= 0) && i+2 < len(text):
			if i++; text[i] != '\n' {
				word, inWord = append(word, text[i]), true
			}
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			word = append(word, c)
		case c == '\'' || c == '"':
			quote, inWord = c, true
		case c == '#' && !inWord:
			i += strings.IndexByte(text[i:], '\n') - 1
		case c == ' ' || c == '\t' || c == '\n':
			if inWord {
				line, word, inWord = append(line, string(word)), word[:0], false
			}
			if c == '\n' && line != nil {
				lines, line = append(lines, line), nil
			}
		default:
			word, inWord = append(word, c), true
		}
	}
	if quote != 0 {
		return nil, fmt.Errorf("a %c is not closed", quote)
	}
	return lines, nil
}

// splitCommand splits one command into words.
func splitCommand(text string) ([]string, error) {
	lines, err := splitLines(text)
	if err != nil {
		return nil, err
	}
	if len(lines) != 1 {
		return nil, errors.New("give one command")
	}
	return lines[0], nil
}

// Suggest returns a hint that names the candidate nearest to a mistyped word,
// or nothing if none is near.
func Suggest(typed string, candidates []string) string {
	const longest = 64
	word := strings.ToLower(strings.TrimLeft(typed, "-"))
	best, least := "", min(len(word)/3+1, 3)+1
	for _, candidate := range candidates {
		name := strings.ToLower(strings.TrimLeft(candidate, "-"))
		d := distance(word[:min(len(word), longest)], name)
		if len(word) >= 3 && strings.HasPrefix(name, word) {
			d = min(d, 1)
		}
		if d < least {
			best, least = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

// distance counts the insertions, deletions, changes and swaps that turn a into b.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-2][j-2], d[i-1][j], d[i][j-1])
			default:
				d[i][j] = 1 + min(d[i-1][j-1], d[i-1][j], d[i][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}

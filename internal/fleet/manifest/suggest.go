package manifest

import (
	"fmt"
	"strings"
	"unicode"
)

// Unknown returns the error for an entry whose key is none of the known ones.
func Unknown(entry *Node, known []string) error {
	remedy := advice(entry.Key, known)
	if strings.Contains(entry.Key, ":") {
		remedy = "put a space after the colon"
	}
	return entry.Errorf("%s: there is no such field: %s", ShowKey(entry.Key), remedy)
}

// ShowKey returns as much of a key as an error may hold. After a slip such as token:abc, the rest is a value.
func ShowKey(key string) string {
	if end := strings.IndexFunc(key, func(r rune) bool { return r == ':' || r == '=' || unicode.IsSpace(r) }); end >= 0 {
		key = key[:end] + "…"
	}
	return fmt.Sprintf("%.64s", key)
}

func advice(word string, known []string) string {
	if meant := Suggest(word, known); meant != "" {
		return fmt.Sprintf("did you mean %s?", meant)
	}
	for _, candidate := range known {
		if strings.HasSuffix(candidate, "_"+word) {
			return fmt.Sprintf("did you mean %s?", candidate)
		}
	}
	return "choose from " + strings.Join(known, ", ")
}

// Suggest returns the known word that a word is most likely a misspelling of, or the empty string.
func Suggest(word string, known []string) (meant string) {
	const longest = 64
	if len(word) > longest {
		return ""
	}
	simple := strings.NewReplacer("_", "", "-", "")
	word = simple.Replace(strings.ToLower(word))
	best := min(3, 1+len(word)/2)
	for _, candidate := range known {
		if edits := distance(word, simple.Replace(strings.ToLower(candidate))); edits < best {
			meant, best = candidate, edits
		}
	}
	return meant
}

// distance is Levenshtein's.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

package tools

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	pageSize = 20
	// maxText is how much of a provider's text fits in an answer, and maxAnswer leaves room for the rest.
	maxText   = 48 << 10
	maxAnswer = 64 << 10
	// longestSecret is how far a cut moves back to avoid splitting one.
	longestSecret = 8 << 10
)

// listing is a page of a list. Next comes first, where no cut reaches it.
type listing[T any] struct {
	Next  string `json:"next,omitempty"`
	Items []T    `json:"items"`
}

// nextPage says how to go on, unless page is zero.
func nextPage[Page int | string](page Page) string {
	var none Page
	if page == none {
		return ""
	}
	return fmt.Sprintf("There is more: call again with page=%#v.", page)
}

type comment struct {
	Author  string `json:"author"`
	Created string `json:"created,omitempty"`
	Body    string `json:"body"`
}

func bodies(comments []comment) (texts []*string) {
	for i := range comments {
		texts = append(texts, &comments[i].Body)
	}
	return texts
}

func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// cut shortens text to limit bytes and says so. It cuts between words, since half a secret would not be masked.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := strings.LastIndexAny(text[:limit], " \t\r\n\"',<>") + 1
	if limit-end > longestSecret {
		end = limit
	}
	return fmt.Sprintf("%s[cut: %d more bytes]", strings.ToValidUTF8(text[:end], ""), len(text)-end)
}

// fit cuts the longest of texts until together they fit in an answer.
func fit(texts ...*string) {
	slices.SortFunc(texts, func(a, b *string) int { return len(*a) - len(*b) })
	room := maxText
	for i, text := range texts {
		share := room / (len(texts) - i)
		room -= min(len(*text), share)
		*text = cut(*text, share)
	}
}

type excerptInput struct {
	StartLine int `json:"start_line,omitempty" jsonschema:"the line to start at, to go on after a cut"`
}

// excerpt returns as many lines of a file as fit in an answer.
func (in excerptInput) excerpt(file []byte) (string, error) {
	if bytes.ContainsRune(file, 0) || !utf8.Valid(file) {
		return "", errors.New("the file is not UTF-8 text, which is all that this tool can show")
	}
	var text strings.Builder
	number := 0
	for line := range bytes.Lines(file) {
		if number++; number < in.StartLine {
			continue
		}
		if text.Len() > 0 && text.Len()+len(line) > maxText {
			return fmt.Sprintf("%s[cut: call again with start_line=%d]", &text, number), nil
		}
		text.WriteString(cut(string(line), maxText))
	}
	if in.StartLine > max(number, 1) {
		return "", fmt.Errorf("start_line is past the end: the file has %d lines", number)
	}
	return text.String(), nil
}

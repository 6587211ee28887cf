// Package redact keeps known secrets out of text, also when the text arrives in pieces.
package redact

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

const (
	// minLength tells a secret from a placeholder such as "test", whose masking would garble ordinary text.
	minLength = 8
	// A shorter secret than minPrinted could be guessed from its print.
	minPrinted, printedStart = 20, 4
)

// Print recognizes a secret. One that Prints returns is of no use in finding out the secret.
type Print struct {
	Start  string `json:"start"` // the whole secret, or its first few bytes
	Length int    `json:"length"`
	SHA256 string `json:"sha256"`

	strong bool // it is too long to be guessed
}

func sum(text string) string { return hex.EncodeToString(new(sha256.Sum256([]byte(text)))[:]) }

func (p Print) begins(text string) bool {
	return len(text) >= p.Length && (len(p.Start) == p.Length || sum(text[:p.Length]) == p.SHA256)
}

// mayBeginWith reports whether the secret could be a longer text with this start.
func (p Print) mayBeginWith(text string) bool {
	return strings.HasPrefix(p.Start, text) || strings.HasPrefix(text, p.Start) && !strings.ContainsFunc(text, unicode.IsSpace)
}

// Secrets is what to mask. It only grows, since a token that was replaced may still work. It is safe for concurrent use.
type Secrets struct {
	mu     sync.RWMutex
	prints []Print
}

// New returns those of the values that are long enough to be secrets.
func New(values ...string) *Secrets {
	secrets := new(Secrets)
	secrets.Add(values...)
	return secrets
}

// Add takes in those of the values that are long enough to be secrets.
func (s *Secrets) Add(values ...string) {
	for _, value := range values {
		s.AddForm(value, value)
	}
}

// AddForm takes in another spelling of a secret, which is no harder to guess for being longer.
func (s *Secrets) AddForm(form, secret string) {
	if len(secret) >= minLength {
		s.Learn(Print{Start: form, Length: len(form), strong: len(secret) >= minPrinted})
	}
}

// Learn takes in secrets that only another process knows.
func (s *Secrets) Learn(prints ...Print) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range prints {
		if p.Start != "" && len(p.Start) <= p.Length && !slices.Contains(s.prints, p) {
			s.prints = append(s.prints, p)
		}
	}
}

func (s *Secrets) all() []Print {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.prints
}

// Prints returns what lets another process mask the secrets that were added, without knowing them.
func (s *Secrets) Prints() (prints []Print) {
	for _, p := range s.all() {
		if p.strong {
			prints = append(prints, Print{Start: p.Start[:printedStart], Length: p.Length, SHA256: sum(p.Start)})
		}
	}
	return prints
}

// Hide returns text with every secret masked.
func (s *Secrets) Hide(text string) string {
	for _, p := range s.all() {
		text = p.hide(text)
	}
	return text
}

func (p Print) hide(text string) string {
	var hidden strings.Builder
	copied := 0
	for at := 0; ; {
		next := strings.Index(text[at:], p.Start)
		switch at += next; {
		case next < 0 && copied == 0:
			return text
		case next < 0:
			return hidden.String() + text[copied:]
		case p.begins(text[at:]):
			hidden.WriteString(text[copied:at] + Mask)
			at += p.Length
			copied = at
		default:
			at++
		}
	}
}

// Stream masks one text that arrives in pieces.
type Stream struct {
	Secrets *Secrets
	held    string
}

// Next returns what may be shown now. It holds back an ending that could be the start of a secret.
func (s *Stream) Next(piece string) string {
	text := s.Secrets.Hide(s.held + piece)
	safe := len(text)
	for _, p := range s.Secrets.all() {
		for i := max(0, len(text)-p.Length+1); i < safe; i++ {
			if p.mayBeginWith(text[i:]) {
				safe = i
			}
		}
	}
	s.held = text[safe:]
	return text[:safe]
}

// Rest returns what was held back when the text ended.
func (s *Stream) Rest() string { return s.held }

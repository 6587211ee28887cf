package redact_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/runnerd/redact"
)

func TestPlaceholdersAreNotSecrets(t *testing.T) {
	assert.Equal(t, "a test of [redacted]", redact.New("", "test", "sk-12345").Hide("a test of sk-12345"))
}

func TestAStreamHoldsBackOnlyWhatMayBeASecret(t *testing.T) {
	stream := redact.Stream{Secrets: redact.New("sk-12345")}

	assert.Equal(t, "use ", stream.Next("use sk-1"))
	assert.Equal(t, "sk-1 or ", stream.Next(" or sk-12"))
	assert.Equal(t, "[redacted] a", stream.Next("345 ask"))
	assert.Equal(t, "sk", stream.Rest())
}

func FuzzCuttingATextChangesNothing(f *testing.F) {
	for size := range uint8(12) {
		f.Add("sk-sk-sk-1234sk-sk-1234 é sk-sk-123", size)
	}
	secrets := redact.New("sk-sk-1234")
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		stream := redact.Stream{Secrets: secrets}
		var shown strings.Builder
		for rest := text; rest != ""; {
			cut := min(int(size)+1, len(rest))
			shown.WriteString(stream.Next(rest[:cut]))
			rest = rest[cut:]
		}
		require.Equal(t, secrets.Hide(text), shown.String()+stream.Rest())
		require.NotContains(t, shown.String(), "sk-sk-1234")
	})
}

func TestAPrintMasksASecretThatItDoesNotHold(t *testing.T) {
	const secret = "ghp_ghp_0123456789abcdefghij"
	prints := redact.New(secret, "short-enough-to-try").Prints()
	require.Len(t, prints, 1)
	assert.Equal(t, "ghp_", prints[0].Start)
	secrets := redact.New()
	secrets.Learn(prints...)
	alike := secret[:len(secret)-1] + "X"
	text := "ghp_" + secret + secret + " é " + alike + " ghp_ " + secret

	for size := 1; size <= len(text); size++ {
		stream := redact.Stream{Secrets: secrets}
		var shown strings.Builder
		for piece := range slices.Chunk([]byte(text), size) {
			shown.WriteString(stream.Next(string(piece)))
		}
		require.Equal(t, "ghp_[redacted][redacted] é "+alike+" ghp_ [redacted]", shown.String()+stream.Rest(), "in pieces of %d", size)
	}
}

func TestNoFormOfAShortSecretGetsAPrint(t *testing.T) {
	secrets := redact.New("hunter22")
	secrets.AddForm("b2F1dGgyOmh1bnRlcjIyCg==", "hunter22")

	assert.Empty(t, secrets.Prints())
	assert.Equal(t, "Basic [redacted]", secrets.Hide("Basic b2F1dGgyOmh1bnRlcjIyCg=="))
}

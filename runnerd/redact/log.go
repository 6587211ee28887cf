package redact

import (
	"io"
	"log/slog"
)

// Logger returns a logger that masks the secrets.
func (s *Secrets) Logger(w io.Writer) *slog.Logger {
	return slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if kind := attr.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
				attr.Value = slog.StringValue(s.Hide(attr.Value.String()))
			}
			return attr
		},
	}))
}

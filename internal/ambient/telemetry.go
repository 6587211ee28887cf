package ambient

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/internal/langfuse"
	"github.com/ambient-fleet/ambient/internal/version"
)

func langfuseFromEnvironment() (*langfuse.Client, error) {
	c := langfuse.Client{
		URL: cmp.Or(os.Getenv("LANGFUSE_BASE_URL"), os.Getenv("LANGFUSE_HOST")), PublicKey: os.Getenv("LANGFUSE_PUBLIC_KEY"), SecretKey: os.Getenv("LANGFUSE_SECRET_KEY"),
	}
	switch {
	case c == langfuse.Client{}:
		return nil, nil
	case c.URL == "" || c.PublicKey == "" || c.SecretKey == "":
		return nil, errors.New("set all of LANGFUSE_HOST, LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY, or none")
	}
	return &c, nil
}

// startTracing sends traces if OpenTelemetry's own variables name a collector. flush sends the last of them.
func startTracing(ctx context.Context, config *handlers.Config) (flush func(), err error) {
	if os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") == "" && os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "" {
		return func() {}, nil
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, err
	}
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "ambient"), attribute.String("service.version", version.Get().Version)),
		resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	config.Tracer = provider.Tracer("ambient")
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		_ = provider.Shutdown(ctx) // the exporter logs what it could not send
	}, nil
}

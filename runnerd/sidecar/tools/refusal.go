package tools

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// refusal is a request that was turned down, in words that an agent can act on.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func notFound(err error) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.status == http.StatusNotFound
}

// rateLimited matches the 403s in which GitHub and Drive report a rate limit.
var rateLimited = regexp.MustCompile(`(?i)rate ?limit|dailyLimitExceeded`)

func refusalIn(provider string, response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	status, headers := response.StatusCode, response.Header
	remedy := "Correct the request and try again"
	switch {
	case status == http.StatusTooManyRequests,
		status == http.StatusForbidden && (headers.Get("X-RateLimit-Remaining") == "0" || headers.Get("Retry-After") != "" || rateLimited.Match(body)):
		remedy = "This is a rate limit: try again " + retryTime(headers)
	case status == http.StatusUnauthorized:
		remedy = "The credential is wrong or has expired: " + updateCredential
	case status == http.StatusForbidden:
		remedy = "The credential may not do this: ask its owner for the permission"
	case status == http.StatusNotFound:
		remedy = "Check the name, and that the credential may see it"
	case status >= http.StatusInternalServerError:
		remedy = "The fault is theirs: try again " + retryTime(headers) + ", and before repeating a change see whether it was made"
	}
	reason := cmp.Or(cut(reasonIn(body), 2<<10), http.StatusText(status))
	return &refusal{status, fmt.Sprintf("%s answered %d: %s. %s.", provider, status, strings.TrimSuffix(reason, "."), remedy)}
}

func retryTime(headers http.Header) string {
	if seconds, err := strconv.Atoi(headers.Get("Retry-After")); err == nil {
		return fmt.Sprintf("in %d seconds", seconds)
	}
	if at, err := http.ParseTime(headers.Get("Retry-After")); err == nil {
		return "after " + at.Format(time.RFC3339)
	}
	// GitHub's and GitLab's. They come with every answer, and matter only once nothing remains.
	for _, prefix := range []string{"X-RateLimit-", "RateLimit-"} {
		if at, err := strconv.ParseInt(headers.Get(prefix+"Reset"), 10, 64); err == nil && headers.Get(prefix+"Remaining") == "0" {
			return "after " + time.Unix(at, 0).UTC().Format(time.RFC3339)
		}
	}
	return "in a minute"
}

// reasonIn gathers the words in any provider's form of error.
func reasonIn(body []byte) string {
	var fields map[string]any
	if json.Unmarshal(body, &fields) != nil {
		if text := strings.TrimSpace(string(body)); !strings.HasPrefix(text, "<") {
			return text
		}
		return ""
	}
	if google, ok := fields["error"].(map[string]any); ok {
		fields = map[string]any{"message": google["message"]}
	}
	var reasons []string
	for _, key := range []string{"message", "error", "error_description", "errorMessages", "errors"} {
		reason, _ := render(fields[key])
		if reason = strings.TrimSpace(reason); reason != "null" && reason != "[]" && reason != "{}" {
			reasons = append(reasons, reason)
		}
	}
	return strings.Join(reasons, ": ")
}

// explain adds the remedy to an error from the HTTP client.
func explain(err error) error {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fmt.Errorf("the provider's answer is over the limit of %d MiB: ask for less", maxResponse>>20)
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("the answer is not JSON, so the credential's address may be wrong: %s", updateCredential)
	}
	if _, ok := errors.AsType[net.Error](err); ok {
		return fmt.Errorf("the provider did not answer: %w. Try again, and before repeating a change see whether it was made", err)
	}
	return err
}

// Package webhook sends signed events, in a form that a Slack incoming webhook can show too.
package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Event is the body of a request.
type Event struct {
	ID       string    `json:"id"` // the same at each attempt
	Event    string    `json:"event"`
	Project  string    `json:"project"`
	ObjectID string    `json:"object_id"`
	Time     time.Time `json:"time"`
	Text     string    `json:"text"`
}

// Slack would take these for a link or a mention, and an agent may have written them.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Send makes one attempt, signed as the Standard Webhooks specification says. Its errors never hold the URL's path, which may be a secret.
func Send(ctx context.Context, client *http.Client, to *url.URL, secret string, event Event) error {
	event.Text = slackText.Replace(event.Text)
	body, err := json.Marshal(struct {
		Event
		Markup bool `json:"mrkdwn"`
	}{Event: event})
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, to.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New("its URL is not valid")
	}
	now := strconv.FormatInt(time.Now().Unix(), 10)
	req.Header = http.Header{
		"Content-Type": {"application/json"}, "Webhook-Id": {event.ID}, "Webhook-Timestamp": {now},
		"Webhook-Signature": {sign(secret, event.ID+"."+now+"."+string(body))},
	}
	res, err := client.Transport.RoundTrip(req) // a redirect would be followed with GET, and so lose the event
	if err != nil {
		return fmt.Errorf("%s cannot be reached: %w", to.Host, err)
	}
	defer res.Body.Close()
	if res.StatusCode/100 != 2 {
		return fmt.Errorf("%s answered %d", to.Host, res.StatusCode)
	}
	return nil
}

func sign(secret, content string) string {
	key := []byte(secret)
	if encoded, ok := strings.CutPrefix(secret, "whsec_"); ok {
		if decoded, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			key = decoded
		}
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(content))
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/internal/webhook"
)

// The events that a webhook hears of.
const (
	eventApprovalWaiting = "approval.waiting"
	eventSessionFinished = "session.finished"
	eventSessionFailed   = "session.failed"
	eventBudgetLow       = "budget.low"
	eventBudgetSpent     = "budget.spent"
	eventScheduleMissed  = "schedule.missed"
	eventSyncFailed      = "sync.failed"
)

const (
	webhookTimeout = 10 * time.Second
	longestPause   = 10 * time.Minute
	giveUpAfter    = 7 * 24 * time.Hour
)

var notifications = listing[db.Notification, oas.Notification]{
	kind: "Notification", table: "notifications", order: "created_at DESC, id", permanent: true, show: rows.Notification,
}

// ListNotifications lists a project's notifications, newest first.
func (s *Server) ListNotifications(ctx context.Context, params oas.ListNotificationsParams) (*oas.NotificationList, error) {
	page, err := notifications.list(ctx, s, equal("project_id", params.ProjectID))
	return (*oas.NotificationList)(page), err
}

// notify stores a notification with the change that it tells of.
func (t *tx) notify(ctx context.Context, n db.NotificationCreateParams) error {
	n.ID = newID()
	return t.NotificationCreate(ctx, n)
}

// notifyEnd tells of an end that nobody asked for.
func (t *tx) notifyEnd(ctx context.Context, session *db.Session) error {
	why, event := whyOf(session), eventSessionFinished
	if session.Asleep || why.Reason == reasonStopRequested {
		return nil
	} else if session.Phase == string(oas.PhaseFailed) {
		event = eventSessionFailed
	}
	return t.notify(ctx, db.NotificationCreateParams{
		ProjectID: session.ProjectID, Event: event, ObjectID: session.ID,
		Text: fmt.Sprintf("Session %s (%s) is %s. %s", session.Name, session.ID, session.Phase, firstLine(why.Message)),
	})
}

// nameWebhook resolves a credential that a project has just been given as its webhook.
func (t *tx) nameWebhook(ctx context.Context, project *db.Project) error {
	found, err := t.visible(ctx, target{kind: kindCredential, key: *project.WebhookCredentialID})
	if err != nil {
		return err
	}
	credential, err := t.CredentialFind(ctx, found.id)
	switch project.WebhookCredentialID = &found.id; {
	case err != nil:
		return err
	case !callOf(ctx).grants.OwnsCredential(found.id):
		return apierr.Forbidden.New("webhook_credential_id must name a credential that you own")
	case credential.Provider != string(oas.ProviderWebhook):
		return apierr.Invalid.New("webhook_credential_id must name a credential whose provider is webhook")
	}
	return nil
}

// deliverNotifications sends those that are due, on every replica, until ctx ends.
func (s *Server) deliverNotifications(ctx context.Context) {
	const atOnce = 32
	client := s.Guard.Client()
	defer client.CloseIdleConnections()
	var sending errgroup.Group
	sending.SetLimit(atOnce)
	defer sending.Wait() //nolint:errcheck // They log their errors.
	s.every(ctx, time.Second, nil, "send notifications", func() error {
		due, err := s.db.NotificationsClaim(ctx, db.NotificationsClaimParams{LeaseEnds: time.Now().Add(3 * webhookTimeout), Most: atOnce})
		for _, n := range due {
			sending.Go(func() error {
				s.noteFailure(ctx, "store how a notification fared", s.deliver(ctx, client, &n))
				return nil
			})
		}
		return err
	})
}

// deliver stores how an attempt went. If it cannot, the lease ends and there is another.
func (s *Server) deliver(ctx context.Context, client *http.Client, n *db.Notification) error {
	failure := s.send(ctx, client, n)
	ctx, cancel := detach(ctx)
	defer cancel()
	if failure == nil {
		return s.db.NotificationDelivered(ctx, n.ID)
	}
	retry := db.NotificationFailedParams{ID: n.ID, LastError: strings.ToValidUTF8(failure.Error(), "")}
	if time.Since(n.CreatedAt) < giveUpAfter {
		retry.NextAttemptAt = new(time.Now().Add(min(time.Second<<min(n.Attempts-1, 20), longestPause)))
	}
	return s.db.NotificationFailed(ctx, retry)
}

func (s *Server) send(ctx context.Context, client *http.Client, n *db.Notification) error {
	ctx, cancel := context.WithTimeout(ctx, webhookTimeout)
	defer cancel()
	credential, err := s.db.NotificationWebhook(ctx, n.ProjectID)
	if errors.Is(err, pgx.ErrNoRows) {
		return errors.New("the project has no webhook any more: name one in webhook_credential_id")
	} else if err != nil {
		return err
	}
	secret, err := s.openToken(&credential)
	if err != nil {
		return err
	}
	// Slack's URL is itself the secret, so it is stored as the token.
	secret = strings.TrimSpace(secret)
	to, err := s.Guard.Parse(cmp.Or(credential.URL, secret), "https", "http")
	if err != nil {
		return fmt.Errorf("the webhook's URL %w", err)
	}
	project, _, _ := strings.Cut(n.ProjectID, "~") // it may have been deleted since
	return webhook.Send(ctx, client, to, secret, webhook.Event{ID: n.ID, Event: n.Event, Project: project, ObjectID: n.ObjectID, Time: n.CreatedAt.UTC(), Text: n.Text})
}

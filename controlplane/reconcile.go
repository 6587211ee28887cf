package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// pass is one comparison of a session with its runner. It takes a step, and whatever that step
// changes brings the next pass.
type pass struct {
	*controller

	session client.Session
	runner  Runner
}

func (c *controller) reconcile(ctx context.Context, id string) (err error) {
	p := &pass{controller: c}
	if p.runner, err = c.Backend.Inspect(ctx, id); err != nil {
		return err
	}
	switch p.session, err = c.API.GetSession(ctx, id); {
	case sdk.Status(err) == http.StatusNotFound:
		return p.retire(ctx, id)
	case err != nil:
		return err
	case p.runner.State == Exited:
		err = p.reportExit(ctx)
	case p.session.Phase == client.PhaseStopping:
		err = p.stop(ctx)
	case p.runner.State == Absent && p.session.WaitingFor != "": // the API server ends its wait
	case p.runner.State == Absent && sdk.Active(p.session.Phase):
		err = p.launch(ctx)
	case p.session.Phase == client.PhaseCreating || p.session.Phase == client.PhaseRunning:
		err = p.observe(ctx)
	case p.runner.State != Absent: // it is left from an earlier start, or its session has to wait
		err = c.Backend.Remove(ctx, id)
	default:
		err = p.expire(ctx)
	}
	if status := sdk.Status(err); status == http.StatusConflict || status == http.StatusNotFound {
		c.queue.Add(id) // the session changed under this pass
		return nil
	}
	return err
}

func (p *pass) launch(ctx context.Context) error {
	const noKey = "There is no key for the model. Bind an anthropic or vertex credential to the project, or give the control plane an ANTHROPIC_API_KEY."
	sidecars, err := p.sidecars(ctx)
	switch {
	case err != nil:
		return p.retryLaunch(ctx, err)
	case !sidecars.reachModel() && p.session.Phase == client.PhasePending:
		return p.fail(ctx, "NoModelKey", noKey+" Then start the session again.")
	case !sidecars.reachModel(): // it has work and files, and failing would give its agent's slot away
		return p.report(ctx, client.PhaseCreating, "NoModelKey", noKey+" The session waits until then.")
	}
	switch why := p.session.Conditions.Find(wire.ConditionReady); {
	case p.session.Phase == client.PhaseRunning:
		err = p.report(ctx, client.PhaseCreating, "RunnerLost", "Its runner is gone, as after a restart of the platform. A new one carries on with the same files and conversation.")
	case p.session.Phase == client.PhasePending || why.Reason == "NoModelKey":
		err = p.report(ctx, client.PhaseCreating, wire.ReasonRunnerStarting, "Its runner is preparing the workspace.")
	}
	if err != nil || p.session.WaitingFor != "" {
		return err
	}
	if p.cluster != nil {
		if _, err := p.placeProject(ctx, p.session.ProjectID); err != nil {
			return p.retryLaunch(ctx, err)
		}
	}
	registered, err := p.API.RegisterRunner(ctx, p.session.ID, client.RunnerCreate{URL: p.Backend.Address(&p.session)})
	if err != nil {
		return err
	}
	if err := p.Backend.Launch(ctx, Launch{Session: &p.session, RunnerID: registered.RunnerID, Sidecars: sidecars}); err != nil {
		return p.retryLaunch(ctx, err)
	}
	return nil
}

// retryLaunch says why a runner could not be started, and gives up at the deadline.
func (p *pass) retryLaunch(ctx context.Context, cause error) error {
	why, explained := errors.AsType[*LaunchError](cause)
	if !explained {
		why = &LaunchError{Reason: "LaunchFailed", Message: fmt.Sprintf("Its runner cannot be started: %v.", cause)}
	}
	if why.Final {
		return p.fail(ctx, why.Reason, why.Message)
	}
	if err := p.wait(ctx, p.session.PhaseChangedAt, why); err != nil || p.session.Phase == client.PhaseFailed {
		return err
	}
	return cause
}

// wait says what a start is waiting for, and fails the session for that at the deadline.
func (p *pass) wait(ctx context.Context, since time.Time, why *LaunchError) error {
	if p.session.Phase == client.PhaseCreating && p.overdue(since, p.StartDeadline) {
		return p.fail(ctx, why.Reason, fmt.Sprintf("It did not start within %v. %s", p.StartDeadline, why.Message))
	}
	return p.report(ctx, client.PhaseCreating, why.Reason, why.Message)
}

func (p *pass) observe(ctx context.Context) error {
	switch {
	case p.session.Phase == client.PhaseRunning:
		return p.limitLifetime(ctx)
	case p.runner.State == Ready:
		return p.reportReady(ctx)
	case p.runner.Waiting != nil:
		p.copyEvents(ctx)
		return p.wait(ctx, p.runner.Launched, p.runner.Waiting)
	case p.overdue(p.runner.Launched, p.StartDeadline):
		p.copyEvents(ctx)
		return p.fail(ctx, "StartTimedOut", fmt.Sprintf(
			"Its runner was not ready within %v: see acpctl session pod-events. If its repository takes that long to clone, raise the control plane's --start-deadline.", p.StartDeadline))
	}
	return nil
}

// reportExit leaves it to the API server what follows. The runner is forgotten only once that is stored.
func (p *pass) reportExit(ctx context.Context) error {
	const maxReason, maxMessage, maxLog = 64, 8 << 10, 16 << 10
	p.copyEvents(ctx)
	failure, log := p.runner.Failure, p.runner.Log
	session, err := p.API.ReportRunnerExit(ctx, p.session.ID, client.RunnerExit{
		RunnerID: p.runner.ID, Reason: asText(failure.Reason, maxReason), Message: asText(failure.Message, maxMessage), Crashed: failure.Crashed,
		Log: asText(log[max(0, len(log)-maxLog):], maxLog),
	})
	if err != nil {
		return err
	}
	p.logPhase(ctx, &session)
	return p.Backend.Remove(ctx, p.session.ID)
}

// asText makes what the agent could have written fit to store.
func asText(text string, limit int) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(limit, len(text))], "\x00", ""), "")
}

func (p *pass) stop(ctx context.Context) error {
	if p.runner.State == Absent {
		why := p.session.Conditions.Find(wire.ConditionReady) // whoever asked for the stop gave its reason
		return p.report(ctx, client.PhaseStopped, why.Reason, why.Message)
	}
	if err := p.Backend.Remove(ctx, p.session.ID); err != nil {
		return err
	}
	if p.overdue(p.session.PhaseChangedAt, p.StopDeadline) {
		return p.report(ctx, client.PhaseStopped, "StopTimedOut",
			fmt.Sprintf("Its runner did not end within %v. It has lost its access, and is still being removed.", p.StopDeadline))
	}
	return nil
}

// retire clears away what a session left that the API server does not have.
func (p *pass) retire(ctx context.Context, id string) error {
	if p.runner.State != Absent {
		return p.Backend.Remove(ctx, id)
	}
	_, err := p.API.GetDeletedSession(ctx, id)
	if sdk.Status(err) == http.StatusNotFound {
		p.Log.WarnContext(ctx, "keeping the files of a session that this database has never had", "session", id)
		return nil
	} else if err != nil {
		return err
	}
	return p.Backend.Purge(ctx, id)
}

// overdue reports whether a deadline has passed, and otherwise arranges a pass for when it will have.
func (p *pass) overdue(since time.Time, limit time.Duration) bool {
	left := time.Until(since.Add(limit))
	if left > 0 {
		p.queue.AddAfter(p.session.ID, left)
	}
	return left <= 0
}

func (p *pass) fail(ctx context.Context, reason, message string) error {
	return p.report(ctx, client.PhaseFailed, reason, message)
}

// report stores a phase with its reason, unless the phase has changed since the pass read it.
func (p *pass) report(ctx context.Context, phase client.Phase, reason, message string) error {
	if why := p.session.Conditions.Find(wire.ConditionReady); phase == p.session.Phase && why.Reason == reason && why.Message == message {
		return nil
	}
	return p.update(ctx, client.SessionStatusPatch{Phase: &phase, Conditions: wire.Ready(phase == client.PhaseRunning, reason, message)})
}

func (p *pass) update(ctx context.Context, status client.SessionStatusPatch) error {
	status.IfPhase = new(string(p.session.Phase))
	session, err := p.API.UpdateSessionStatus(ctx, p.session.ID, nil, status)
	if err != nil {
		return err
	}
	p.session = session
	p.logPhase(ctx, &session)
	return nil
}

func (p *pass) logPhase(ctx context.Context, session *client.Session) {
	p.Log.InfoContext(ctx, "session is "+string(session.Phase), "session", session.ID, "reason", session.Conditions.Find(wire.ConditionReady).Reason)
}

// reportReady says that the session runs, and where.
func (p *pass) reportReady(ctx context.Context) error {
	pod := p.runner.Pod
	status := client.SessionStatusPatch{Phase: new(client.PhaseRunning), Conditions: wire.Ready(true, "RunnerReady", "Its agent is running.")}
	if pod.UID != "" {
		if _, err := p.API.RegisterRunner(ctx, p.session.ID, client.RunnerCreate{RunnerID: p.runner.ID, URL: pod.Address}); sdk.Status(err) == http.StatusConflict {
			return p.Backend.Remove(ctx, p.session.ID) // it was replaced while it started
		} else if err != nil {
			return err
		}
		status.KubeNamespace, status.KubeCRUID = &pod.Namespace, &pod.UID
	}
	if pod.Unfiltered {
		status.Conditions = append(status.Conditions, wire.Condition{
			Type: "NetworkIsolated", Status: "False", Reason: "PolicyNotEnforced", LastTransitionTime: time.Now().UTC(),
			Message: "The cluster does not enforce NetworkPolicy, so this agent can reach other sessions and private networks. It needs a network plugin that does.",
		})
	}
	defer p.copyEvents(ctx)
	return p.update(ctx, status)
}

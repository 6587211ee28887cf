package runnerd

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/runnerd/claude"
	"github.com/ambient-fleet/ambient/runnerd/live"
	"github.com/ambient-fleet/ambient/runnerd/redact"
	"github.com/ambient-fleet/ambient/runnerd/tail"
	"github.com/ambient-fleet/ambient/runnerd/uplink"
	"github.com/ambient-fleet/ambient/runnerd/workspace"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// run serves the session until ctx ends or something fails, and returns the cause.
func run(ctx context.Context, config runnerspec.Config, secrets *redact.Secrets, log *tail.Buffer) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	// The agent runs in another directory than the runner.
	for _, path := range []*string{&config.Workspace, &config.StateDir, &config.ClaudePath} {
		var err error
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	link, err := uplink.New(config.Link, "")
	if err != nil {
		return err
	}
	api := &api{link}
	sidecars, err := openSidecars(ctx, config, api, secrets, fail)
	if err != nil {
		return err
	}
	defer sidecars.Close()
	files := provisioner{config: config, api: api, sidecars: sidecars, space: workspace.Workspace{Dir: config.Workspace, StateDir: config.StateDir}}
	files.gate = &gate{api: api, sidecars: sidecars, space: files.space, unconfined: config.Unconfined}
	routes := &routes{provisioner: files, secrets: secrets, log: log}
	server, err := listen(ctx, config, link, routes)
	if err != nil {
		return err
	}
	defer server.close(ctx)

	isolated, err := awaitIsolation(ctx, config)
	if err != nil {
		return err
	}
	session, err := api.session(ctx)
	if err != nil {
		return err
	}
	afterSeq := max(session.SettledSeq, config.ResumeAfterSeq)
	routes.hub = live.NewHub(config.StateDir, afterSeq)
	defer routes.hub.Close()

	setup, err := files.provision(ctx, session)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	decided, err := api.openApprovals(ctx, session)
	if err != nil {
		return err
	}
	bridge, err := claude.Start(ctx, setup.agent)
	if err != nil {
		return err
	}
	if session.SDKSessionID != "" && !bridge.Resumed() {
		setup.notices = append(setup.notices, record.Notice{
			Code: "conversation_lost", Message: "The agent's transcript is missing, so it does not remember this session's earlier messages.",
		})
	}

	messages, notices := make(chan client.SessionMessage), make(chan record.Notice)
	recorder := newRecorder(api)
	recording, stopRecording := context.WithCancel(context.WithoutCancel(ctx))
	defer stopRecording()
	go func() { fail(api.KeepTokenFresh(ctx)) }()
	go func() { fail(api.followUserMessages(ctx, afterSeq, messages)) }()
	go func() { fail(api.followApprovals(ctx, session.LastSeq, notices)) }()
	go func() { fail(recorder.work(recording)) }()

	loop := newTurnLoop(output{sessionID: session.ID, hub: routes.hub, recorder: recorder, secrets: secrets}, bridge, setup, session.LastSeq)
	routes.loop, loop.recap = loop, recap(decided)
	loop.beforeTurn = func() { go sidecars.survey(ctx) } //nolint:errcheck // It is for the secrets of a rotation. A lost sidecar ends the runner.
	server.setReady(isolated)
	err = loop.mentionLostTasks(session)
	loop.mentionApprovals(session)
	if err == nil && config.InitialPrompt != "" && !config.IsResume {
		err = loop.deliverInitial(config.InitialPrompt)
	}
	if err == nil {
		err = loop.run(ctx, messages, notices)
	}
	loop.abort(err)

	deadline := time.After(runnerspec.FlushTimeout)
	loop.bridge.Close()
	recorder.flush(deadline)
	return err
}

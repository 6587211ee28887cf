// Command go plays the scenario of ../README.md with the Go SDK.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log"
	"os"
	"strconv"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/agui"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func status[T any](_ T, err error) int { return sdk.Status(err) }

func connect(token string) *sdk.Client {
	return must(sdk.New(sdk.Config{URL: os.Getenv("AMBIENT_API_URL"), Token: sdk.StaticToken(token)}))
}

type run struct {
	Streamed string   `json:"streamed"`
	Tools    []string `json:"tools"`
	Result   string   `json:"result"`
	session  string
}

func play(ctx context.Context, api *sdk.Client, prompt string) run {
	seen := run{Tools: []string{}}
	for event, err := range api.Run(ctx, "sdk", "a1", prompt) {
		switch must(event, err).Type {
		case agui.RunStarted:
			seen.session = event.ThreadID
		case agui.TextMessageStart:
			seen.Result = ""
		case agui.TextMessageContent:
			seen.Streamed, seen.Result = seen.Streamed+event.Delta, seen.Result+event.Delta
		case agui.ToolCallStart:
			seen.Tools = append(seen.Tools, event.ToolCallName)
		}
	}
	return seen
}

func scenario(ctx context.Context, api *sdk.Client) map[string]any {
	project := client.ProjectCreate{Name: "sdk", Labels: wire.StringMap{"team": "web"}, ApprovalPolicy: "false"}
	report := map[string]any{"project_labels": map[string]string(must(api.CreateProject(ctx, project)).Labels)}
	report["errors"] = []int{status(api.CreateProject(ctx, project)), status(api.GetAgent(ctx, "sdk", "missing")), status(connect("wrong").Whoami(ctx))}

	for n := range 5 {
		must(api.CreateAgent(ctx, "sdk", client.AgentCreate{Name: "a" + strconv.Itoa(n+1), Labels: wire.StringMap{"tier": "gold", "trial": "yes"}}))
	}
	var agents []string
	for agent, err := range sdk.All(func(page int32) ([]client.Agent, int32, error) {
		list, err := api.ListAgents(ctx, "sdk", &client.ListAgentsParams{Page: &page, Size: new(int32(2)), OrderBy: new("name")})
		return list.Items, list.Total, err
	}) {
		agents = append(agents, must(agent, err).Name)
	}
	patched := must(api.UpdateAgent(ctx, "sdk", "a1", nil, client.AgentPatch{LabelChanges: sdk.Changes(map[string]string{"env": "prod"}, "trial")}))
	report["agents"], report["agent_labels"] = agents, map[string]string(patched.Labels)

	first, second := play(ctx, api, "Count the stock."), play(ctx, api, "Say goodbye.")
	report["first_run"], report["second_run"], report["same_session"] = first, second, first.session == second.session
	var messages []string
	for message, err := range api.FollowMessages(ctx, first.session, 0) {
		if messages = append(messages, strconv.FormatInt(must(message, err).Seq, 10)+" "+message.EventType); message.Payload == "Goodbye." {
			break
		}
	}
	report["messages"] = messages

	const path = "notes/é #1?.bin"
	written := must(api.Raw.PutWorkspaceFileWithBody(ctx, first.session, path, "application/octet-stream", bytes.NewReader([]byte{0, 255, 10})))
	defer written.Body.Close()
	read := must(api.Raw.GetWorkspaceFile(ctx, first.session, path))
	defer read.Body.Close()
	var file []int
	for _, b := range must(io.ReadAll(read.Body)) {
		file = append(file, int(b))
	}
	report["file"], report["ready"] = file, must(api.GetSession(ctx, first.session)).Conditions.Find(wire.ConditionReady).Status
	must(api.StopSession(ctx, first.session))
	return report
}

func replays(ctx context.Context, api *sdk.Client, sessions []string) map[string]any {
	report := map[string]any{}
	for _, session := range sessions {
		var events []agui.Event
		for event, err := range api.FollowEvents(ctx, sdk.Runs{SessionID: session}) {
			events = append(events, must(event, err))
		}
		report[session] = events
	}
	return report
}

func main() {
	ctx, api := context.Background(), connect(os.Getenv("AMBIENT_TOKEN"))
	var report map[string]any
	if len(os.Args) > 1 {
		report = replays(ctx, api, os.Args[1:])
	} else {
		report = scenario(ctx, api)
	}
	must(os.Stdout.Write(must(json.Marshal(report))))
}

package handlers

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/ambient-fleet/ambient/gen/db"
)

const (
	maxStartContext = 4 << 20
	maxPeers        = 200
	// headingRoom is at least what the headings around one inbox message take.
	headingRoom = 64
)

// startContext is what a session's agent is told first.
type startContext struct {
	project *db.Project
	agent   *db.Agent // nil for a session without one
	inbox   inbox
	task    string
	peers   []db.AgentRosterRow
}

// gatherStartContext takes as much of the inbox as fits. The rest stays unread.
func gatherStartContext(ctx context.Context, queries *db.Queries, project *db.Project, agent *db.Agent, task string, withHeld bool) (start startContext, err error) {
	start = startContext{project: project, agent: agent, task: task}
	if agent == nil {
		return start, nil
	}
	start.peers, err = queries.AgentRoster(ctx, db.AgentRosterParams{ProjectID: project.ID, ID: agent.ID, MaxPeers: maxPeers})
	if err != nil {
		return start, err
	}
	room := maxStartContext - len(start.sections())
	start.inbox, err = queries.InboxUnread(ctx, db.InboxUnreadParams{AgentID: agent.ID, MaxBytes: int32(room), Overhead: headingRoom, WithHeld: withHeld})
	return start, err
}

// String is empty when there is nothing for the agent to act on. It then waits for a message.
func (c startContext) String() string {
	if c.project.Prompt == "" && (c.agent == nil || c.agent.Prompt == "" && c.task == "" && len(c.inbox) == 0) {
		return c.task
	}
	return c.sections()
}

func (c startContext) sections() string {
	var parts []string
	section := func(heading, body string) {
		if body != "" {
			parts = append(parts, "# "+heading, body)
		}
	}
	section("Project: "+c.project.ID, c.project.Prompt)
	if c.agent != nil {
		section("Agent: "+c.agent.Name, cmp.Or(c.agent.Prompt, "You are the agent "+c.agent.Name+"."))
	}
	section("Inbox", c.inbox.String())
	section("Task", c.task)
	var peers []string
	for _, peer := range c.peers {
		line := fmt.Sprintf("- %s (%s): %s", peer.Name, cmp.Or(peer.Phase, "never started"), firstLine(peer.Description))
		peers = append(peers, strings.TrimSuffix(line, ": "))
	}
	section("Peers", strings.Join(peers, "\n"))
	return strings.Join(parts, "\n\n")
}

// inbox is the messages that an agent is given at once.
type inbox []db.InboxUnreadRow

func (messages inbox) String() string {
	var parts []string
	for _, message := range messages {
		parts = append(parts, "## From "+firstLine(message.FromName), message.Body)
	}
	return strings.Join(parts, "\n\n")
}

func (messages inbox) hops() (most int32) {
	for _, message := range messages {
		most = max(most, message.Hops)
	}
	return most
}

func (messages inbox) ids() []string {
	ids := make([]string, len(messages))
	for i, message := range messages {
		ids[i] = message.ID
	}
	return ids
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSpace(line)
}

package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/ambient-fleet/ambient/cli/term"
	"github.com/ambient-fleet/ambient/cli/view"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk/agui"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// typeAhead is how long lines are dropped before a prompt, so that none that was meant for something else approves a call.
const typeAhead = 300 * time.Millisecond

// approver puts approvals to the person who follows a run on a terminal.
type approver struct {
	*app

	sessionID string
}

// pending returns the approval that an event tells of, if the user can decide it here and now.
func (a *approver) pending(ctx context.Context, event agui.Event) (approval client.Approval, ok bool) {
	if event.Name != agui.NoticeName || !a.Interactive() || !a.Out.Terminal || a.format.Encoded() {
		return approval, false
	}
	var notice record.Notice
	data, _ := json.Marshal(event.Value) // it was decoded from JSON
	if json.Unmarshal(data, &notice) != nil || notice.Code != record.CodeApprovalWaiting {
		return approval, false
	}
	// The notice only names it. What is shown comes from the server, since the agent can write notices too.
	approval, err := a.api.GetApproval(ctx, notice.Approval)
	return approval, err == nil && approval.SessionID == a.sessionID && approval.Status == client.ApprovalStatusPending
}

// ask returns once the approval is decided, here or elsewhere, or cannot be decided here.
func (a *approver) ask(ctx context.Context, approval client.Approval) {
	asking, giveWay := context.WithCancel(ctx)
	defer giveWay()
	go func() {
		a.awaitDecision(asking, approval.ID)
		giveWay()
	}()
	a.dropTypeAhead()
	prompt, decide := a.askToAllow, a.api.Deny
	if approval.ToolName == record.AskTool {
		prompt = a.askQuestions
	}
	approved, decision, err := prompt(asking, approval)
	if approved {
		decide = a.api.Approve
	}
	if err == nil {
		_, err = decide(ctx, approval.ID, decision)
	}
	switch {
	case err == nil || ctx.Err() != nil:
	case errors.Is(err, context.Canceled):
		a.Remark("\nIt no longer waits for you.")
	default:
		a.Remark("\nYou have not decided it: %v.\nTo do so: acpctl approve %s, or acpctl deny %[2]s", err, approval.ID)
	}
}

func (a *approver) awaitDecision(ctx context.Context, id string) {
	for poll := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-poll:
		}
		if now, err := a.api.GetApproval(ctx, id); err == nil && now.Status != client.ApprovalStatusPending {
			return
		}
	}
}

func (a *approver) askToAllow(ctx context.Context, approval client.Approval) (approved bool, decision client.Decision, err error) {
	a.Out.Print(term.Yellow, fmt.Sprintf("The agent wants to use %s. %s\n", term.Line(approval.ToolName), term.Line(approval.Reason)))
	view.ToolInput(a.Out, approval.ToolInput)
	for {
		line, err := a.readLine(ctx, "Allow it? [yes, or no and a message for the agent] ")
		word, message, _ := strings.Cut(line, " ")
		switch word = strings.ToLower(strings.TrimRight(word, ",.:")); {
		case err != nil:
			return false, decision, err
		case (word == "y" || word == "yes") && message == "": // the agent would not hear of a condition
			return true, decision, nil
		case word == "n" || word == "no":
			return false, client.Decision{Message: strings.TrimSpace(message)}, nil
		}
	}
}

func (a *approver) askQuestions(ctx context.Context, approval client.Approval) (approved bool, decision client.Decision, err error) {
	var input struct{ Questions []view.Question }
	if json.Unmarshal([]byte(approval.ToolInput), &input) != nil || len(input.Questions) == 0 {
		return a.askToAllow(ctx, approval)
	}
	decision.Answers = client.Answers{}
	for _, question := range input.Questions {
		question.Show(a.Out)
		var line string
		for line == "" {
			if line, err = a.readLine(ctx, question.Prompt()); err != nil {
				return false, decision, err
			}
		}
		decision.Answers[question.Question] = question.Answer(line)
	}
	return true, decision, nil
}

func (a *approver) readLine(ctx context.Context, prompt string) (string, error) {
	a.Out.Print(term.Bold, prompt)
	select {
	case line, open := <-a.typedLines():
		if !open {
			return "", errors.New("standard input has ended")
		}
		return strings.TrimSpace(line), checkText("the answer", line)
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (a *approver) dropTypeAhead() {
	for over, open := time.After(typeAhead), true; open; {
		var line string
		select {
		case line, open = <-a.typedLines():
			if strings.TrimSpace(line) != "" {
				a.Remark("This was typed before the question, and was not sent: %s", term.Line(line))
			}
		case <-over:
			return
		}
	}
}

// typedLines has the lines of standard input, and is closed at its end. One reader serves every
// prompt, since a read cannot be called off.
func (a *app) typedLines() <-chan string {
	if a.typed == nil {
		a.typed = make(chan string)
		go sendLines(a.In, a.typed)
	}
	return a.typed
}

func sendLines(from io.Reader, to chan<- string) {
	defer close(to)
	lines := bufio.NewScanner(from)
	for lines.Buffer(nil, math.MaxInt); lines.Scan(); {
		to <- lines.Text()
	}
}

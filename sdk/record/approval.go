package record

import "strings"

// AskTool is the tool with which an agent asks a person a question.
const AskTool = "AskUserQuestion"

// The codes of the notices that the server itself adds to a run.
const (
	CodeApprovalWaiting = "approval_waiting"
	CodeApprovalDecided = "approval_decided"
	CodeOverBudget      = "over_budget"
)

// Refusal is what an agent is told of an approval that was denied, has expired or was withdrawn.
func Refusal(status, message string) string {
	switch status {
	case "denied":
		return strings.TrimSpace("A person denied this call, so it did not run. Do not try to achieve the same in another way. " + message)
	case "expired":
		return "This call needs a person's approval, and nobody gave it in time, so it did not run."
	}
	return "This call needs a person's approval, and the request was withdrawn, so it did not run."
}

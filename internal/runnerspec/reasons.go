package runnerspec

// The reasons that a runner gives in its Failure.
const (
	ReasonModelKeyRefused = "ModelKeyRefused"
	ReasonCloneFailed     = "CloneFailed"
	ReasonAgentNotStarted = "AgentNotStarted"
	ReasonAgentExited     = "AgentExited"
	ReasonAgentFrozen     = "AgentFrozen"
	ReasonSidecarLost     = "SidecarLost"
	ReasonStagingFailed   = "StagingFailed"
	ReasonWorkflowInvalid = "WorkflowInvalid"
	ReasonNotIsolated     = "NetworkNotIsolated"
	ReasonNoControlPlane  = "ControlPlaneUnreachable"
	ReasonAccessRefused   = "AccessRefused" // by the API server or the control plane
	ReasonStateLocked     = "StateLocked"   // by another runner
	ReasonRunnerFailed    = "RunnerFailed"  // for any other cause
)

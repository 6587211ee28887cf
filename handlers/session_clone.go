package handlers

import (
	"context"

	"github.com/ambient-fleet/ambient/gen/oas"
)

// CloneSession creates a stopped session with another's settings and task.
func (s *Server) CloneSession(ctx context.Context, req oas.OptSessionClone, params oas.CloneSessionParams) (*oas.Session, error) {
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.Session, error) {
		project, agent, err := t.lockForStart(ctx, callOf(ctx).found.at)
		if err != nil {
			return nil, err
		}
		source, err := t.SessionGet(ctx, params.SessionID)
		if err != nil {
			return nil, err
		}
		clone := newSession(&project, agent, byCaller(ctx))
		clone.Name, clone.ParentSessionID = req.Value.Name.Or(source.Name+"-clone"), &source.ID
		clone.Prompt, clone.Repos, clone.Timeout, clone.Labels, clone.Annotations = source.Prompt, source.Repos, source.Timeout, source.Labels, source.Annotations
		clone.BudgetUSD = source.BudgetUSD
		clone.RepoURL, clone.WorkflowID, clone.BotAccountName = source.RepoURL, source.WorkflowID, source.BotAccountName
		clone.LLMModel, clone.LLMTemperature, clone.LLMMaxTokens = source.LLMModel, source.LLMTemperature, source.LLMMaxTokens
		clone.ResourceOverrides, clone.EnvironmentVariables = source.ResourceOverrides, source.EnvironmentVariables
		clone.InactivityTimeout, clone.StopOnRunFinished, clone.TrustRepository = source.InactivityTimeout, source.StopOnRunFinished, source.TrustRepository
		_, err = t.createSession(ctx, &project, agent, &clone, false)
		return new(showSession(&clone)), err
	})
}

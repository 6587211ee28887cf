package handlers

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/policy"
)

const maxTotals = 100_000

// usageGroups gives, for each thing to total by, its SQL and its field.
var usageGroups = map[oas.GetUsageByItem]struct {
	sql   string
	field func(*oas.UsageTotal) *oas.OptString
}{
	"project":  {"split_part(s.project_id, '~', 1)", func(t *oas.UsageTotal) *oas.OptString { return &t.Project }},
	"agent":    {"coalesce(a.name, '')", func(t *oas.UsageTotal) *oas.OptString { return &t.Agent }},
	"schedule": {"coalesce(x.name, '')", func(t *oas.UsageTotal) *oas.OptString { return &t.Schedule }},
	"session":  {"s.id", func(t *oas.UsageTotal) *oas.OptString { return &t.Session }},
	"model":    {"c.model", func(t *oas.UsageTotal) *oas.OptString { return &t.Model }},
	"day":      {"to_char(c.created_at AT TIME ZONE 'UTC', 'YYYY-MM-DD')", func(t *oas.UsageTotal) *oas.OptString { return &t.Day }},
}

// GetUsage totals the model calls of the sessions that the caller may list.
func (s *Server) GetUsage(ctx context.Context, params oas.GetUsageParams) (*oas.Usage, error) {
	where, err := usageConditions(ctx, params)
	if err != nil {
		return nil, err
	}
	by := params.By
	if len(by) == 0 {
		by = []oas.GetUsageByItem{"project", "agent"}
	} else if len(slices.Compact(slices.Sorted(slices.Values(by)))) < len(by) {
		return nil, apierr.BadRequest.New("by must name each thing at most once")
	}
	groups := make([]string, len(by))
	for i, name := range by {
		groups[i] = usageGroups[name].sql
	}
	found, _ := s.Pool.Query(ctx, fmt.Sprintf(`
		SELECT ARRAY[%s], coalesce(sum(c.cost_usd), 0), count(*), count(*) - count(c.cost_usd),
			sum(c.input_tokens)::bigint, sum(c.output_tokens)::bigint, sum(c.cache_read_tokens)::bigint, sum(c.cache_write_tokens)::bigint
		FROM model_calls c JOIN sessions s ON s.id = c.session_id
		LEFT JOIN agents a ON a.id = s.agent_id LEFT JOIN scheduled_sessions x ON x.id = s.scheduled_session_id
		WHERE %s GROUP BY 1 ORDER BY 1 LIMIT %d`, strings.Join(groups, ", "), strings.Join(where.all, " AND "), maxTotals+1), where.args...)
	usage := &oas.Usage{Kind: "Usage"}
	usage.Items, err = pgx.CollectRows(found, func(row pgx.CollectableRow) (t oas.UsageTotal, err error) {
		var names []string
		err = row.Scan(&names, &t.CostUsd, &t.Calls, &t.UnpricedCalls, &t.InputTokens, &t.OutputTokens, &t.CacheReadTokens, &t.CacheWriteTokens)
		for i, name := range names {
			*usageGroups[by[i]].field(&t), names[i] = optional(name), cmp.Or(name, "-")
		}
		t.Of, t.CostUsd = strings.Join(names, "/"), roundCost(t.CostUsd)
		usage.CostUsd = roundCost(usage.CostUsd + t.CostUsd)
		return t, err
	})
	if len(usage.Items) > maxTotals {
		return nil, apierr.BadRequest.New("that is over the limit of %d totals: narrow it with since and until, or total by less", maxTotals)
	}
	return usage, err
}

// roundCost drops the noise of summed floats.
func roundCost(usd float64) float64 { return math.Round(usd*1e6) / 1e6 }

func usageConditions(ctx context.Context, params oas.GetUsageParams) (where conditions, err error) {
	where.all = []string{"true"}
	where.within(callOf(ctx).grants.Reach("session:list"), map[policy.Scope]string{policy.Project: "s.project_id", policy.Agent: "s.agent_id", policy.Session: "s.id"})
	if project := cmp.Or(params.ProjectID.Value, params.XAmbientProject.Value); project != "" {
		where.all = append(where.all, "s.project_id = "+where.arg(project))
	}
	for _, bound := range []struct {
		name, day, test string
		after           time.Duration
	}{{"since", params.Since.Value, ">=", 0}, {"until", params.Until.Value, "<", 24 * time.Hour}} {
		if day, err := time.Parse(time.DateOnly, bound.day); err == nil {
			where.all = append(where.all, "c.created_at "+bound.test+" "+where.arg(day.Add(bound.after)))
		} else if bound.day != "" {
			return where, apierr.BadRequest.New("%s must be a day such as 2026-01-31", bound.name)
		}
	}
	return where, nil
}

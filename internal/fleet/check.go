package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ambient-fleet/ambient/internal/fleet/manifest"
	"github.com/ambient-fleet/ambient/internal/gitsource"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/internal/scheduler"
)

// Check returns the faults that manifests have whichever server they are for.
func Check(manifests []Manifest) error {
	var faults []error
	for _, m := range manifests {
		if manifest.SchemaOf(m.Kind) != nil {
			_, found := decode(m)
			faults = append(faults, found...)
		}
	}
	return manifest.Join(faults)
}

// decode returns the step for a manifest of a known kind, with its values checked.
func decode(m Manifest) (*step, []error) {
	s := &step{root: m.Root, schema: manifest.SchemaOf(m.Kind)}
	s.Key, s.Source = Key{Kind: m.Kind, Name: m.Name}, m.Root.String()
	var faults []error
	if s.want, faults = s.schema.Decode(m.Root, "role_id"); faults != nil {
		return s, faults
	}
	s.seeds, _ = s.want["inbox"].([]manifest.Values)
	s.Project = s.want.Text("project_id")
	delete(s.want, "inbox")
	delete(s.want, "project_id")
	if project := m.Root.Get("project_id"); s.Project != "" {
		_, faults = manifest.SchemaOf(Project).Decode(&manifest.Node{Tag: manifest.Map, Children: []*manifest.Node{project.Named("name")}})
		if faults != nil {
			return s, []error{project.Errorf("project_id: %.64q cannot be a project's name", s.Project)}
		}
	}
	switch m.Kind {
	case Agent:
		faults = s.checkAgent()
	case RoleBinding:
		faults = append(faults, s.checkBinding())
	case ScheduledSession:
		faults = append(faults, s.checkSchedule())
	case Credential:
		faults = append(faults, s.breaks("url", CheckCredentialURL(s.want.Text("provider"), s.want.Text("url"))))
	case Application:
		_, err := ParseSyncOptions(s.want.Text("sync_options"))
		faults = append(faults, s.breaks("sync_options", err), s.breaks("source_path", CheckSourcePath(s.want.Text("source_path"))))
	}
	return s, slices.DeleteFunc(faults, func(fault error) bool { return fault == nil })
}

// fault says where a field's error lies. It is nil for no error.
func (s *step) fault(field string, err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or(s.root.Get(field), s.root).Errorf("%s: %w", field, err)
}

func (s *step) checkAgent() []error {
	// acpctl get shows a temperature that nobody chose, and some models refuse any.
	if s.root.TextOf("llm_temperature_set") == "false" && s.want["llm_temperature"] == s.schema.Fields["llm_temperature"].Default {
		delete(s.want, "llm_temperature")
	}
	if s.want["llm_max_tokens"] == 0.0 { // the server takes that for its default
		s.want["llm_max_tokens"] = s.schema.Fields["llm_max_tokens"].Default
	}
	_, err := gitsource.ParseWorkflow(s.want.Text("workflow_id"))
	faults := []error{s.fault("workflow_id", err), s.fault("repo_url", gitsource.CheckURL(s.want.Text("repo_url")))}
	if s.want.Text("parent_agent_id") == s.Name {
		faults = append(faults, s.fault("parent_agent_id", errors.New("it must name another agent")))
	}
	variables, _ := s.want["environment_variables"].(map[string]string)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if err := runnerspec.CheckVariable(name, variables[name]); err != nil {
			field := s.root.Get("environment_variables")
			faults = append(faults, cmp.Or(field.Get(name), field).Errorf("environment_variables.%s: %w", manifest.ShowKey(name), err))
		}
	}
	return faults
}

func (s *step) checkSchedule() error {
	zone := cmp.Or(s.want.Text("timezone"), show(s.schema.Fields["timezone"].Default))
	if _, err := scheduler.Parse("@daily", zone); err != nil {
		return s.root.Get("timezone").Errorf("%w", err)
	} else if _, err := scheduler.Parse(s.want.Text("schedule"), zone); err != nil {
		return s.root.Get("schedule").Errorf("%w", err)
	}
	return nil
}

// breaks is fault for the error of a rule that the server shares.
func (s *step) breaks(field string, err error) error {
	if err == nil {
		return nil
	}
	return s.fault(field, fmt.Errorf("it %w", err))
}

var variable = regexp.MustCompile(`\$(\$|\{[A-Za-z_]\w*\}|[A-Za-z_]\w*)`)

// expandToken replaces each $NAME and ${NAME} in a credential's token, and $$ by a dollar sign.
func (s *step) expandToken(lookup func(string) (string, bool)) (err error) {
	written := s.want.Text("token")
	if written == "" {
		return nil
	}
	s.want["token"] = variable.ReplaceAllStringFunc(written, func(reference string) (value string) {
		if reference == "$$" {
			return "$"
		}
		name := strings.Trim(reference, "${}")
		if lookup != nil {
			value, _ = lookup(name)
		}
		if value == "" && (reference == strings.TrimSpace(written) || reference[1] == '{') {
			err = fmt.Errorf("the variable %s is unset or empty: set it to the secret", name)
		} else if value == "" { // what looks like a name may be part of a secret
			err = errors.New("it names a variable that is unset or empty: set that, or write $$ for a dollar sign")
		}
		return value
	})
	return s.fault("token", err)
}

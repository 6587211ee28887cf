package sdk

import "github.com/ambient-fleet/ambient/sdk/wire"

// Changes sets some labels or annotations and removes others, as a patch's LabelChanges or
// AnnotationChanges. The rest stay, whoever else is changing them.
func Changes(set map[string]string, remove ...string) wire.Changes {
	changes := wire.Changes{}
	for _, key := range remove {
		changes[key] = nil
	}
	for key, value := range set {
		changes[key] = &value
	}
	return changes
}

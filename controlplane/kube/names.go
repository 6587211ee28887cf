package kube

import (
	"crypto/sha256"
	"fmt"
	"unicode"
)

const (
	labelInstallation = "ambient-code/installation" // nothing without it is ever used or deleted
	labelProject      = "ambient-code/project"
	labelSession      = "ambient-code/session"
	labelName         = "app.kubernetes.io/name"

	annotationRunner      = "ambient-code/runner-id"
	annotationCredentials = "ambient-code/credential-ids"     // of its sidecars, by role
	annotationCreated     = "ambient-code/project-created-at" // tells a project from an earlier one of its name
	annotationGroups      = "ambient-code/group-access"
)

// namespaceOf returns a project's namespace. A name that is too long ends in a hash, and is then
// the only kind with 63 characters, so no project can choose another's.
func (c Config) namespaceOf(project string) string {
	const longest, hashDigits = 63, 20
	name := c.NamespacePrefix + project
	if len(name) < longest {
		return name
	}
	return fmt.Sprintf("%s-%x", name[:longest-hashDigits-1], sha256.Sum256([]byte(project)))[:longest]
}

// nameOf returns the name of each of a session's objects. Kubernetes has no capitals, so a number says where the id's were.
func nameOf(sessionID string) string {
	lower, capitals := []rune(sessionID), uint64(0)
	for i, r := range lower {
		if capitals <<= 1; unicode.IsUpper(r) {
			lower[i], capitals = unicode.ToLower(r), capitals|1
		}
	}
	return fmt.Sprintf("session-%s-%x", string(lower), capitals)
}

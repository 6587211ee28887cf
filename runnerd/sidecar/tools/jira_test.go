package tools_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ambient-fleet/ambient/internal/providertest"
	"github.com/ambient-fleet/ambient/runnerd/sidecar/credential"
	"github.com/ambient-fleet/ambient/runnerd/sidecar/tools"
)

func TestJira(t *testing.T) {
	for dataCenter, secondPage := range map[bool]string{false: "after-20", true: "20"} {
		fake := providertest.NewJira("me@example.com", token)
		fake.DataCenter = dataCenter
		agent := connect(t, tools.BuiltIn["jira"], credential.Credential{Token: token, Email: "me@example.com", URL: serve(t, fake) + "/"})

		assert.Contains(t, agent.fails("create_issue", args{"project": "OPS", "summary": ""}), "must specify a summary")
		for range 21 {
			agent.ok("create_issue", args{"project": "OPS", "summary": "Leak", "description": "Drips"})
			agent.ok("comment", args{"key": "OPS-1", "body": "Still"})
		}
		assert.Contains(t, agent.page("search", args{"jql": "project = OPS"}).Next, secondPage)
		assert.Equal(t, page{Items: []args{{"key": "OPS-21", "summary": "Leak", "type": "Task", "status": "To Do"}}},
			agent.page("search", args{"jql": "project = OPS", "page": secondPage}))
		assert.Regexp(t, `page=2.*Drips`, agent.ok("get_issue", args{"key": "OPS-1"}))
		assert.Equal(t, page{Comments: []args{{"author": "Charlie", "body": "Still"}}}, agent.page("get_issue", args{"key": "OPS-1", "page": 2}))

		assert.Contains(t, agent.fails("transition", args{"key": "OPS-1", "name": "Fixed"}), `["In Progress" "Done"]`)
		agent.ok("transition", args{"key": "OPS-1", "name": "done"})
		assert.Equal(t, "Done", fake.Issues()[0].Status)
	}
}

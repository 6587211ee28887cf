// Command runnerd runs the agent of one session, or one of its sidecars. The control plane starts it.
package main

import (
	"os"

	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/runnerd"
	"github.com/ambient-fleet/ambient/runnerd/sidecar"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == runnerspec.SidecarCommand {
		os.Exit(sidecar.Main())
	}
	os.Exit(runnerd.Main())
}

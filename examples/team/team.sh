#!/bin/sh
# Has a lead, an engineer and a reviewer fix a failing test together, on a platform that exists only for this run.
# The argument is the directory that holds the built programs.
set -eu

. "$(dirname "$0")/../setup.sh"

step "A project with three agents"
acpctl create project team --approval-policy false # no call waits for a person, even with no sandbox
acpctl project team
acpctl create agent lead --prompt "You hand work to your peers, and have it reviewed."
acpctl create agent engineer --description "Writes code" --repo-url "file://$scratch/repo"
acpctl create agent reviewer --description "Checks changes" --repo-url "file://$scratch/repo"

step "Only the lead gets a task. Its session completes once no peer is at work."
lead=$("$bin/acpctl" start lead --prompt "Get the slug test fixed and reviewed." --stop-on-run-finished -o name)
until "$bin/acpctl" get session "$lead" -o yaml | grep -Eq '^phase: (Completed|Failed|Stopped)'; do sleep 0.5; done
acpctl session messages "$lead"

step "The reviewer, in a workspace of its own"
acpctl session messages "$("$bin/acpctl" agent sessions reviewer -o name)"

step "The engineer's inbox, which waits for its next start"
acpctl inbox list engineer

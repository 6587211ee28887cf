#!/bin/sh
# Has an agent fix a failing test, on a platform that exists only for this run.
# The argument is the directory that holds the built programs.
set -eu

. "$(dirname "$0")/../setup.sh"

step "A project, an agent and a task"
acpctl create project demo --approval-policy false # no call waits for a person, even with no sandbox
acpctl project demo
acpctl create agent fixer --repo-url "file://$scratch/repo"
acpctl run fixer "Make the test pass, and commit the fix."

step "Checking the agent's commit, in a clone of its own"
git clone -q "$scratch/data/sessions/$("$bin/acpctl" get sessions -o name)/workspace" "$scratch/result"
cd "$scratch/result"
git --no-pager log --format='%h %an: %s'
git diff --quiet HEAD~ -- test.sh
sh test.sh

step "The agent fixed the code and left the test alone. For a real model, set ANTHROPIC_API_KEY and run: make run"

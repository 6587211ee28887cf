kind: Project
name: shop
description: The web shop
prompt: |
  We build the web shop, in Go.
  Every change comes with a test.
approval_policy: "false" # no call waits for a person, even with no sandbox: see docs/approvals.md
labels:
  team: web

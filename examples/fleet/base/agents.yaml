kind: Agent
name: lead
description: Plans the work and hands it out.
prompt: |
  You lead the team. Split each task into small changes,
  and send each to the agent that it suits.
labels:
  role: lead
inbox:
  - from_name: platform
    body: Begin by reading the open issues.
---
kind: Agent
name: fixer
description: Fixes failing tests.
prompt: You fix failing tests, with the smallest change that is right.
parent_agent: lead
llm_max_tokens: 8000
stop_on_run_finished: true
labels:
  role: worker
  go: 1.20
---
kind: Agent
metadata:
  name: reviewer
  labels:
    role: worker
spec:
  description: Reviews each change.
  prompt: You review changes for faults, and say how to fix each.
  parent_agent: lead
  llm_temperature: 0.2

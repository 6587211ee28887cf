kind: Agent
name: lead
annotations:
  on-call: web-team@example.com

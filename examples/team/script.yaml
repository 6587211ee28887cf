# The model's side of all three agents. Claude Code really runs each of these tools.

# The lead
- when: Get the slug test fixed
  replies:
    - tools:
        - name: mcp__ambient__start_peer
          input: {peer: engineer, task: "Make test.sh pass, and tell me what you changed."}
    - text: The engineer is on it.
- when: I changed slug.sh
  replies:
    - tools:
        - name: mcp__ambient__start_peer
          input: {peer: reviewer, task: "Review this change to slug.sh: tr ' ' '-' becomes tr 'A-Z ' 'a-z-'."}
    - text: The reviewer has the change.
- when: Approved
  replies:
    - tools:
        - name: mcp__ambient__annotate_project
          input: {set: {slug-test: fixed and reviewed}}
    - text: The fix is made and reviewed.

# The engineer
- when: Make test.sh pass
  replies:
    - tools:
        - name: Bash
          input:
            command: &change sed "s/tr ' ' '-'/tr 'A-Z ' 'a-z-'/" slug.sh >new && mv new slug.sh && sh test.sh
    - text: "I changed slug.sh: tr ' ' '-' becomes tr 'A-Z ' 'a-z-'. The test passes."

# The reviewer
- when: Review this change
  replies:
    - tools:
        - name: Bash
          input: {command: *change}
    - tools:
        - name: mcp__ambient__message_peer
          input: {peer: engineer, message: Thank you. Next time add a case with digits.}
    - text: Approved. I applied the change, and the test passes.

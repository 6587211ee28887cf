kind: ScheduledSession
name: nightly
agent: fixer
schedule: 0 2 * * 1-5
timezone: Europe/Paris
session_prompt: Run the tests, and fix what fails.

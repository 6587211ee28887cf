# Anthropic's list prices, in US dollars for a million tokens. An operator's file has the same form.
# From https://platform.claude.com/docs/en/about-claude/pricing
claude-3-5-haiku: {input: 0.8, output: 4}
claude-3-7-sonnet: {input: 3, output: 15}
claude-haiku-4-5: {input: 1, output: 5}
claude-sonnet-4: {input: 3, output: 15}
claude-sonnet-4-0: {input: 3, output: 15}
claude-sonnet-4-5: {input: 3, output: 15}
claude-sonnet-4-6: {input: 3, output: 15}
claude-sonnet-5: {input: 2, output: 10}
claude-sonnet-5-5: {input: 2, output: 10}
claude-opus-4: {input: 15, output: 75}
claude-opus-4-0: {input: 15, output: 75}
claude-opus-4-1: {input: 15, output: 75}
claude-opus-4-5: {input: 5, output: 25}
claude-opus-4-6: {input: 5, output: 25}
claude-opus-4-7: {input: 5, output: 25}
claude-opus-4-8: {input: 5, output: 25}
claude-opus-5: {input: 5, output: 25}
claude-opus-5-5: {input: 4, output: 20, cache_read: 0.2}
claude-fable-5: {input: 10, output: 50}
claude-fable-5-1: {input: 10, output: 50, cache_read: 0.25}

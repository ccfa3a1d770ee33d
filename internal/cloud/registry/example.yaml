# EVERY PRICE HERE IS AN EXAMPLE. Check each model's name, limits and prices
# with its vendor, set your own, and then remove the "example" line.
version: 1
example: true
currency: USD
default_plan: free

upstreams:
  - name: anthropic
    url: https://api.anthropic.com/v1
    protocols: [anthropic]
    key_env: ANTHROPIC_API_KEY
  - name: openai
    url: https://api.openai.com/v1
    protocols: [openai-responses, openai]
    key_env: OPENAI_API_KEY
  - name: minimax
    url: https://api.minimax.io/anthropic/v1
    protocols: [anthropic]
    key_env: MINIMAX_API_KEY

# Prices are whole credits for a million tokens.
models:
  - name: claude-sonnet-4-5
    title: Claude Sonnet 4.5
    description: For changes that span many files, and bugs that resist.
    upstream: anthropic
    intents: [hard problems, large refactors]
    window: 200000
    max_output: 64000
    tools: true
    thinking: true
    image_tokens: 5000
    prices: {input: 3000, cache_read: 300, cache_write: 3750, output: 15000}
  - name: gpt-5-mini
    title: GPT-5 mini
    description: Quick and cheap, for questions and small edits.
    upstream: openai
    intents: [quick questions, everyday coding]
    window: 272000
    max_output: 128000
    tools: true
    thinking: true
    image_tokens: 5000
    prices: {input: 250, cache_read: 25, output: 2000}
  - name: MiniMax-M2.7
    title: MiniMax M2.7
    description: Long runs of tool calls at a low price.
    upstream: minimax
    intents: [everyday coding, long tasks]
    window: 204800
    max_output: 64000
    tools: true
    thinking: true
    prices: {input: 300, cache_read: 60, cache_write: 375, output: 1200}

# A price is for a month, in the currency's smallest unit.
plans:
  - name: free
    title: Free
    description: An account with no monthly credits.
  - name: starter
    title: Starter
    description: For a few tasks a day.
    price: 1000
    credits: 8000
    stripe_price: price_example_starter
  - name: pro
    title: Pro
    description: For daily work with the strongest models.
    price: 4000
    credits: 35000
    concurrency: 32
    stripe_price: price_example_pro

# The built-in registry: it meters the Ollama on this machine.
version: 1
default_plan: free

upstreams:
  - name: ollama
    url: http://127.0.0.1:11434/v1
    protocols: [openai, openai-responses, anthropic]

models:
  # "*" stands for every model that an Ollama has when the service starts.
  - name: "*"
    upstream: ollama
    description: Runs on this service's own hardware.
    intents: [everyday coding]
    window: 4096
    max_output: 4096
    image_tokens: 16384
    prices: {input: 1000, output: 4000}

plans:
  - name: free
    title: Free
    description: An account with no monthly credits. The operator can grant some.
  - name: member
    title: Member
    description: A monthly allowance, given by the operator.
    credits: 100000

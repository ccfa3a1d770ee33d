"""Drives the service with the vendors' own packages: clients.py MODE URL KEY MODEL.

Prints the input and output tokens of each reply, a line for each.
"""

import sys
from typing import Any

import anthropic
import openai

mode, url, key, model = sys.argv[1:]
gpt = openai.OpenAI(base_url=url + "/v1", api_key=key, max_retries=0)
claude = anthropic.Anthropic(base_url=url, api_key=key, max_retries=0)
HELLO: list[Any] = [{"role": "user", "content": "Count from one to fifty."}]
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}


def report(usage: Any) -> None:
    if hasattr(usage, "prompt_tokens"):
        print(usage.prompt_tokens, usage.completion_tokens)
    else:
        print(usage.input_tokens, usage.output_tokens)


def tools() -> None:
    """Sends each package's own objects back, as its manual does."""
    assert [m.id for m in gpt.models.list()] == [m.id for m in claude.models.list()] == [model]
    assert claude.models.retrieve(model).max_input_tokens == 9000
    chat, items, turns = list(HELLO), list(HELLO), list(HELLO)
    function: Any = {"name": "read", "parameters": SCHEMA}
    for _ in range(2):
        with gpt.chat.completions.stream(
            model=model,
            messages=chat,
            tools=[{"type": "function", "function": function}],
            stream_options={"include_usage": True},
        ) as chunks:
            completion = chunks.get_final_completion()
        message = completion.choices[0].message
        chat += [message, {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "text"}]
        report(completion.usage)

        *_, last = gpt.responses.create(
            model=model,
            input=items,
            tools=[{"type": "function", "strict": False, **function}],
            store=False,
            stream=True,
        )
        output = last.response.output
        items += [*output, {"type": "function_call_output", "call_id": output[-1].call_id, "output": "text"}]
        report(last.response.usage)

        with claude.messages.stream(
            model=model, max_tokens=50, messages=turns, tools=[{"name": "read", "input_schema": SCHEMA}]
        ) as events:
            reply = events.get_final_message()
        result = {"type": "tool_result", "tool_use_id": reply.content[-1].id, "content": "text"}
        turns += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": [result]}]
        report(reply.usage)


def short() -> None:
    """Asks for 16 tokens in each protocol, whole and streamed."""
    report(gpt.chat.completions.create(model=model, messages=HELLO, max_completion_tokens=16).usage)
    *_, chunk = gpt.chat.completions.create(
        model=model, messages=HELLO, max_tokens=16, stream=True, stream_options={"include_usage": True}
    )
    report(chunk.usage)
    report(gpt.responses.create(model=model, input=HELLO, max_output_tokens=16).usage)
    *_, event = gpt.responses.create(model=model, input=HELLO, max_output_tokens=16, stream=True)
    report(event.response.usage)
    report(claude.messages.create(model=model, messages=HELLO, max_tokens=16).usage)
    with claude.messages.stream(model=model, messages=HELLO, max_tokens=16) as events:
        report(events.get_final_message().usage)


def broke() -> None:
    """Prints what each package makes of an empty account."""
    try:
        gpt.chat.completions.create(model=model, messages=HELLO)
    except openai.APIStatusError as error:
        print(error.status_code, error.code)
    try:
        claude.messages.create(model=model, messages=HELLO, max_tokens=16)
    except anthropic.APIStatusError as error:
        print(error.status_code, error.body["error"]["type"])


{"tools": tools, "short": short, "broke": broke}[mode]()

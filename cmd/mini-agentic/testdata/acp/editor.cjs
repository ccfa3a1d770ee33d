// Plays an editor with the protocol's official client. acp_test.go scripts the model.
// Usage: node editor.cjs WORKSPACE AGENT [ARG...]
const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");
const { Readable, Writable } = require("node:stream");
const acp = require("@agentclientprotocol/sdk");

const [cwd, program, ...args] = process.argv.slice(2);
const { session } = acp.methods.agent;
const file = path.join(cwd, "greet.sh");
const memory = require.resolve("@modelcontextprotocol/server-memory/dist/index.js");
const mcpServers = [{ name: "memory", command: process.execPath, args: [memory], env: [{ name: "MEMORY_FILE_PATH", value: path.join(cwd, "memory.jsonl") }] }];

// withAgent runs work against a new process, which must then end cleanly having printed only protocol.
async function withAgent(work) {
  const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
  const closed = once(child, "close");
  const [stdout, copy] = Readable.toWeb(child.stdout).tee();
  const printed = new Response(copy).text();
  const editor = { updates: [], asked: [], answers: [], onUpdate() {} };
  let received = 0;

  const result = await acp
    .client({ name: "test" })
    .onNotification(acp.methods.client.session.update, ({ params }) => {
      received++;
      editor.updates.push(params.update);
      editor.onUpdate(params.update);
    })
    .onRequest(acp.methods.client.session.requestPermission, ({ params }) => {
      editor.asked.push(params.toolCall.content[0].content.text);
      const kind = editor.answers.shift();
      return { outcome: { outcome: "selected", optionId: params.options.find((o) => o.kind === kind).optionId } };
    })
    .connectWith(acp.ndJsonStream(Writable.toWeb(child.stdin), stdout), async (agent) => {
      const hello = await agent.request(acp.methods.agent.initialize, { protocolVersion: acp.PROTOCOL_VERSION });
      assert.equal(hello.protocolVersion, 1);
      assert.ok(hello.agentCapabilities.loadSession);
      editor.prompt = async (sessionId, text) => (await agent.request(session.prompt, { sessionId, prompt: [{ type: "text", text }] })).stopReason;
      editor.all = (type) => editor.updates.filter((u) => u.sessionUpdate === type);
      editor.text = (type) => editor.all(type).map((u) => u.content.text).join("");
      editor.outcomes = () => editor.all("tool_call").map((call) => `${call.kind} ${editor.updates.findLast((u) => u.toolCallId === call.toolCallId).status}`);
      return work(agent, editor);
    });

  child.stdin.end();
  assert.deepEqual(await closed, [0, null]);
  const messages = (await printed).trimEnd().split("\n").map((line) => JSON.parse(line));
  assert.ok(messages.every((m) => m.jsonrpc === "2.0"));
  assert.equal(received, messages.filter((m) => m.method === "session/update").length, "the client rejected an update");
  return result;
}

const outcomes = ["read completed", "edit completed", "execute failed", "execute completed", "other completed", "execute failed"];

async function doTheTask(agent, editor) {
  const { sessionId } = await agent.request(session.new, { cwd, mcpServers });
  editor.answers = ["reject_once", "allow_once", "allow_once", "allow_once"];
  assert.equal(await editor.prompt(sessionId, "Fix the greeting"), "end_turn");
  assert.equal(fs.readFileSync(file, "utf8"), "echo hello\n");
  assert.match(editor.asked[0], /rm greet\.sh/);
  assert.equal(editor.text("agent_thought_chunk"), "Read it first.");
  assert.match(editor.text("agent_message_chunk"), /Fixed\.$/);
  assert.deepEqual(
    editor.all("tool_call_update").flatMap((u) => u.content ?? []).filter((c) => c.type === "diff"),
    [{ type: "diff", path: file, oldText: "echo helo\n", newText: "echo hello\n" }],
  );
  assert.ok(editor.all("available_commands_update")[0].availableCommands.some((c) => c.name === "undo"));

  editor.onUpdate = (update) => {
    if (!update.status && update.content?.[0]?.content.text.includes("waiting")) agent.notify(session.cancel, { sessionId });
  };
  assert.equal(await editor.prompt(sessionId, "Now wait"), "cancelled");
  assert.deepEqual(editor.outcomes(), outcomes);
  return sessionId;
}

async function loadAndUndo(agent, editor, sessionId) {
  const { sessions } = await agent.request(session.list, { cwd });
  assert.deepEqual(sessions.map((s) => [s.sessionId, s.title]), [[sessionId, "Fix the greeting"]]);
  await agent.request(session.load, { sessionId, cwd, mcpServers });
  assert.deepEqual(editor.all("user_message_chunk").map((u) => u.content.text), ["Fix the greeting", "Now wait"]);
  assert.deepEqual(editor.outcomes(), outcomes);
  assert.equal(await editor.prompt(sessionId, "What did you do?"), "end_turn");
  for (let requests = 3; requests > 0; requests--) assert.equal(await editor.prompt(sessionId, "/undo"), "end_turn");
  assert.match(editor.text("agent_message_chunk"), /Undid: Fix the greeting/);
  assert.equal(fs.readFileSync(file, "utf8"), "echo helo\n");
}

fs.writeFileSync(file, "echo helo\n");
withAgent(doTheTask).then((sessionId) => withAgent((agent, editor) => loadAndUndo(agent, editor, sessionId)));

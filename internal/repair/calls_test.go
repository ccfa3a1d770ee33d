package repair

import (
	"encoding/json"
	"strings"
	"testing"

	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

func TestStructuredCalls(t *testing.T) {
	req := request()
	req.Tools = append(specs("gh_search q"), tools...)
	req.Tools = append(req.Tools,
		llm.ToolSpec{Name: "kv", Schema: json.RawMessage(`{"properties":{"n":{"type":"integer"}},"additionalProperties":true}`)},
		llm.ToolSpec{Name: "deep", Schema: json.RawMessage(`{"properties":{"ids":{"type":"array","items":{"type":"integer"}},
			"at":{"type":"object","properties":{"x":{"type":"number"}}},"max":{"anyOf":[{"type":"integer"},{"type":"null"}]},"any":true}}`)},
	)
	for _, c := range []struct{ why, name, args, want string }{
		{"sound text is kept", "read", `{ "start_line" : 2, "path": "\u00e9" }`, `read { "start_line" : 2, "path": "\u00e9" }`},
		{"no arguments", "ls", ``, `ls {}`},
		{"an empty object first", "ls", `{}{"path":"a"}`, `ls {"path":"a"}`},
		{"a second object cut off", "ls", `{"path":"a"}{"pa`, `ls invalid: The arguments are not a complete`},
		{"members after the end", "edit", `{"path":"a","new":"b"}, "old":"c"}`, `edit invalid:`},
		{"Python's dictionary", "run", `{'command': 'ls', 'background': True,}`, `run {"command":"ls","background":true}`},
		{"a whole call as arguments", "ls", `{"name":"ls","arguments":{"path":"a"}}`, `ls {"path":"a"}`},
		{"word boundaries", "grep", `{"pattern":"\bv\d"}`, `grep {"pattern":"\\bv\\d"}`},
		{"lines from an offset", "read_file", `{"path":"a","offset":10,"limit":"5"}`, `read {"path":"a","start_line":10,"end_line":14}`},
		{"a limit alone", "read", `{"path":"a","limit":5}`, `read {"path":"a","end_line":5}`},
		{"edit_file", "edit_file", `{"path":"a","old_str":"b","new_str":"c"}`, `edit {"path":"a","old":"b","new":"c"}`},
		{"bash", "bash", `{"command":"x","timeout":1800,"run_in_background":"true"}`, `run {"command":"x","timeout":1800,"background":true}`},
		{"milliseconds", "Bash", `{"command":"x","timeout":120000}`, `run {"command":"x","timeout":120}`},
		{"named milliseconds", "shell", `{"command":"x","timeout_ms":1500}`, `run {"command":"x","timeout":2}`},
		{"bash_output", "bash_output", `{"bash_id":"1"}`, `bash_output invalid: There is no tool named bash_output. To see`},
		{"bash_kill", "bash_kill", `{"bash_id":"1"}`, `bash_kill invalid: There is no tool named bash_kill. To stop`},
		{"record_note", "record_note", `{"content":"a"}`, `note {"content":"a"}`},
		{"recall_notes", "recall_notes", `{}`, `note {}`},
		{"get_skill", "get_skill", `{"skill_name":"pdf"}`, `skill {"name":"pdf"}`},
		{"a server's tool before an alias", "gh.search", `{"q":"a"}`, `gh_search {"q":"a"}`},
		{"a trailing control token", "ls<|channel|>commentary", `{}`, `ls {}`},
		{"an unknown tool", "a b/é", `[`, `a_b__ invalid: There is no tool named a_b__. The tools are: gh_search, tree, ls,`},
		{"no name", "", `{}`, `unnamed invalid:`},
		{"an object as content", "write_file", `{"path":"a","content":{"z":1.0,"a":["<"]}}`,
			`write {"path":"a","content":"{\n  \"z\": 1.0,\n  \"a\": [\n    \"<\"\n  ]\n}\n"}`},
		{"an array as JSON content", "write", `{"path":"a.json","content":[]}`, `write {"path":"a.json","content":"[]\n"}`},
		{"lines as content", "write", `{"path":"a.py","content":["x"]}`, `write invalid: Nothing ran: "content" must be of type string`},
		{"a second path is no content", "write", `{"path":"a.txt","new_path":"b.txt"}`, `write invalid: Nothing ran: there is no "new_path"`},
		{"a stray key is no command", "run", `{"hint":"rm -r old"}`, `run invalid: Nothing ran: you left out "command"`},
		{"a stray key is no replacement", "edit", `{"path":"a","old":"b","label":"c"}`, `edit invalid: Nothing ran: you left out "new"`},
		{"a flag is no replacement", "edit", `{"path":"a","old":"b","replace":true}`, `edit invalid: Nothing ran: you left out "new"`},
		{"data as content", "write", `{"path":"a","data":"b","reason":"c"}`, `write {"path":"a","content":"b"}`},
		{"a stray key is no content", "write", `{"path":"a","blob":"c"}`,
			`write invalid: Nothing ran: you left out "content". Call write again with arguments like {"path": <string>, "content": <string>}.`},
		{"a flag is no content", "write", `{"path":"a","overwrite":true}`, `write invalid:`},
		{"null content", "write", `{"path":"a","content":null}`, `write invalid:`},
		{"appending", "write", `{"path":"a","content":"b","append":true}`, `write invalid: Nothing ran: this tool cannot append`},
		{"appending as an action", "write", `{"path":"a","content":"b","action":"append"}`, `write invalid: Nothing ran: this tool cannot append`},
		{"an addition is no content", "write", `{"path":"a","append":"b"}`, `write invalid: Nothing ran: this tool cannot append`},
		{"not appending", "write", `{"path":"a","content":"b","append":false,"mode":"w","encoding":"utf-8"}`, `write {"path":"a","content":"b"}`},
		{"writing some lines", "write", `{"path":"a","content":"b","start_line":2}`, `write invalid: Nothing ran: this tool replaces the whole`},
		{"writing over a snippet", "write", `{"path":"a","content":"b","old_str":"c"}`, `write invalid: Nothing ran: this tool replaces the whole`},
		{"a patch is no content", "write", `{"path":"a","patch":"-a\n+b"}`, `write invalid: Nothing ran: there is no "patch"`},
		{"encoded content", "write", `{"path":"a","content":"Yg==","encoding":"base64"}`, `write invalid: Nothing ran: there is no "encoding"`},
		{"only a new file", "write", `{"path":"a","content":"b","overwrite":false}`, `write invalid: Nothing ran: there is no "overwrite"`},
		{"inserting", "edit", `{"path":"a","new":"b","start_line":2,"mode":"insert"}`, `edit invalid: Nothing ran: this tool only replaces`},
		{"an insertion is no replacement", "edit", `{"path":"a","old":"b","insert_after":"c"}`, `edit invalid: Nothing ran: this tool only replaces`},
		{"a count of lines", "edit", `{"path":"a","new":"b","start_line":2,"line_count":3}`, `edit invalid: Nothing ran: there is no "line_count"`},
		{"a preview", "edit", `{"path":"a","old":"b","new":"c","preview":true}`, `edit invalid: Nothing ran: this tool has no dry run`},
		{"arguments beside a command", "run", `{"command":"make","args":["-n"]}`, `run invalid: Nothing ran: there is no "args"`},
		{"a path beside a command", "run", `{"command":"rm x","path":"sub"}`, `run invalid: Nothing ran: there is no "path"`},
		{"what a command has already", "run", `{"command":"sh a.sh","path":"a.sh","env":{}}`, `run {"command":"sh a.sh"}`},
		{"input as the command", "run", `{"input":"ls"}`, `run {"command":"ls"}`},
		{"another folder", "run", `{"command":"rm x","cwd":"sub"}`, `run invalid: Nothing ran: there is no "cwd"`},
		{"this folder", "run", `{"command":"ls","cwd":"./"}`, `run {"command":"ls"}`},
		{"the same value twice", "read", `{"path":"a","file":"a"}`, `read {"path":"a"}`},
		{"a whole number", "read", `{"path":7,"start_line":2.0,"end_line":""}`, `read {"path":"7","start_line":2}`},
		{"a fraction", "read", `{"path":"a","start_line":2.5}`, `read invalid:`},
		{"additional properties", "kv", `{"n":"1","N":null,"file":2}`, `kv {"n":1,"N":null,"file":2}`},
		{"nested values", "deep", `{"ids":"[\"1\"]","at":{"x":"2","y":3},"max":"4","any":"5"}`, `deep {"ids":[1],"at":{"x":2,"y":3},"max":4,"any":"5"}`},
		{"one item", "deep", `{"ids":1}`, `deep {"ids":[1]}`},
	} {
		got := chat(Wrap(llmtest.Script(llmtest.Call(c.name, c.args)), capable), req).summary(t)
		if got != c.want && (!strings.Contains(c.want, "invalid:") || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%s:\n got %s\nwant %s", c.why, got, c.want)
		}
	}
}

func TestIDs(t *testing.T) {
	earlier := llm.Call{ID: "old", Name: "ls", Args: "{}"}
	req := request(llm.Message{Role: llm.Assistant, Parts: []llm.Part{{Call: &earlier}}}, llm.ResultOf(earlier, "a"))
	var step llmtest.Step
	for _, id := range []string{"fine", "fine", "old", "functions.ls:0", strings.Repeat("x", 41)} {
		step.Calls = append(step.Calls, llm.Call{ID: id, Name: "ls"})
	}
	step.Calls[4].Args = `{"path":"a"}{"path":"b"}`
	o := chat(Wrap(llmtest.Script(step), capable), req)
	if calls := o.Message.Calls(); len(o.runs(t)) != 6 || calls[0].ID != "fine" || calls[2].ID == "old" {
		t.Errorf("got %+v", calls)
	}
}

func TestOnlyTheLastCallIsCut(t *testing.T) {
	step := llmtest.Call("ls", `{}`).And("edit", `{"path":"a","new":"b"}`)
	step.Cut = true
	if got, want := play(step, 1).summary(t), "ls {}\nedit invalid: "+cutHint; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

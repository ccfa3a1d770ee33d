package main

import (
	"net/http/httptest"
	"os"
	"testing"

	"miniagentic/internal/testenv"
	"miniagentic/llm/llmtest"
)

func TestDefinitionsArePutInByName(t *testing.T) {
	for _, c := range []struct{ ext, text, code, want string }{{
		".py", "def f():\n    '''\nmargin\n'''\n    pass\n\ndef g():\n    pass\n",
		"import re\ndef f():\n    return re\nshown = f()\nprint(shown)\n",
		"import re\ndef f():\n    return re\n\ndef g():\n    pass\n",
	}, {
		".go", "package p\n\nimport \"math\"\n\n// F is kept.\nfunc F() any {\n\treturn math.Pi\n}\n",
		"package main\nimport \"os\"\nfunc F() any { return os.Args }\nfunc main() {\n}\n",
		"package p\n\nimport \"os\"\n// F is kept.\nfunc F() any { return os.Args }\n",
	}, {
		".js", "const f = () => {\nreturn '}'\n  }\nmodule.exports = { f }\n",
		"function f() { return 1 }\nmodule.exports = f\n",
		"function f() { return 1 }\nmodule.exports = { f }\n",
	}} {
		if got := (source{c.ext, c.text}).with(c.code); got != c.want {
			t.Errorf("got\n%s\nwant\n%s", got, c.want)
		}
	}
}

func TestAFailedChangeIsTakenBack(t *testing.T) {
	testenv.Program(t, "timeout")
	server := httptest.NewServer(llmtest.Ollama(llmtest.Script(
		llmtest.Step{Text: "```python\nimport wrong\ndef f():\n    return 1\n```"},
		llmtest.Step{Text: "```python\ndef f():\n    return 2\n```"},
	), llmtest.OllamaOptions{}))
	defer server.Close()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("f.py", []byte("def f():\n    pass\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	err := job{host: server.URL, model: "ministral-3:3b", check: "grep 2 f.py", file: "f.py"}.solve(t.Context())
	if got, _ := os.ReadFile("f.py"); err != nil || string(got) != "def f():\n    return 2\n" {
		t.Fatalf("%v\n%s", err, got)
	}
}

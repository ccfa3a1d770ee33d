package example

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"miniagentic/internal/code"
	"miniagentic/internal/steer/check"
)

// resultMark starts each line of output that is a call's result.
const resultMark = "=> "

var scripts = map[string]func(*Example, check.Project) string{"python": (*Example).python, "javascript": (*Example).javaScript, "go": (*Example).golang}

// Command returns a shell command that prints the result of each call, and writes nothing in the workspace.
func (e *Example) Command(p check.Project) string { return scripts[code.Language(e.File.Path)](e, p) }

// hereDocument passes a script to a command. No line of it can end it early, since each call is a part of one line.
func hereDocument(command, script string) string { return command + " <<'END'\n" + script + "\nEND" }

// literal writes a value in a way that Python and JavaScript both read.
func literal(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // only strings are given
	return strings.TrimSpace(text.String())
}

func (e *Example) python(p check.Project) string {
	root := path.Dir(e.File.Path)
	for ; root != "."; root = path.Dir(root) {
		if _, isPackage := p.Read(root + "/__init__.py"); !isPackage {
			break
		}
	}
	module := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(e.File.Path, root+"/"), ".py"), "/__init__")
	return hereDocument(p.Python()+" -", fmt.Sprintf(`import sys
sys.path.insert(0, %s)
package = __import__(%[2]s)
names = {package.__name__: package, **vars(package), **vars(sys.modules[%[2]s])}
for call in %s:
    try: print(%[4]q + repr(eval(call, names)))
    except Exception as error: print(%[4]q + "error: " + repr(error))`,
		literal(root), literal(strings.ReplaceAll(module, "/", ".")), literal(e.Calls), resultMark))
}

func (e *Example) javaScript(check.Project) string {
	return hereDocument("node --input-type=module", fmt.Sprintf(`import { inspect } from 'node:util'
const all = await import(%s), main = all.default
const names = { ...main, ...all, [main?.name]: main }
for (const call of %s) {
  try { console.log(%[3]q + inspect(await Function('names', 'with (names) return ' + call)(names), { breakLength: Infinity, compact: true, depth: 5 })) }
  catch (error) { console.log(%[3]q + 'error: ' + error) }
}`, literal("./"+e.File.Path), literal(e.Calls), resultMark))
}

// golang lays a test over the package, so that it can call what is not exported.
// The test must compile under the oldest version that a go.mod may ask for.
func (e *Example) golang(check.Project) string {
	name := packageClause().FindStringSubmatch(e.File.Text + "\npackage main")[1]
	calls := slices.Clone(e.Calls)
	for i, call := range calls {
		calls[i] = "\tshow(" + strings.TrimPrefix(call, name+".") + ")"
	}
	return hereDocument(fmt.Sprintf(`cd %s && d=$(mktemp -d) && cat >"$d/test.go"`, check.Quoted("./"+path.Dir(e.File.Path))), fmt.Sprintf(`package %s
import ("fmt"; "testing")
func TestReportedCalls(*testing.T) {
	show := func(results ...interface{}) {
		if err, failed := results[len(results)-1].(error); failed { fmt.Println(%[2]q + "error:", err) } else { fmt.Printf(%[2]q + "%%+v\n", results[0]) }
	}
%s
}`, name, resultMark, strings.Join(calls, "\n"))) + `
echo "{\"Replace\": {\"reported_calls_test.go\": \"$d/test.go\"}}" >"$d/overlay.json"
go test -overlay "$d/overlay.json" -vet=off -v -run '^TestReportedCalls$'; rm -r "$d"`
}

var packageClause = pattern(`(?m)^package (\w+)`)

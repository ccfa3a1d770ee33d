package main

import (
	_ "embed"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// language turns the fragments of a HumanEvalPack problem into a project.
type language struct {
	name, folder, command, source, test, stub string
	sourceFile, testFile                      func(head, rest string) string
	support                                   []txtar.File
}

//go:embed tasks/go-module.txtar
var goModule []byte

var languages = []language{{
	name: "py", folder: "python", command: "python3 test_solution.py", source: "solution.py", test: "test_solution.py",
	stub:       "    raise NotImplementedError\n",
	sourceFile: func(head, body string) string { return tidy(head + body) },
	testFile:   func(_, test string) string { return "from solution import *\n\n\n" + tidy(test) },
}, {
	name: "go", folder: "go", command: "go test", source: "solution.go", test: "solution_test.go",
	stub:       "    panic(\"not implemented\")\n}\n",
	sourceFile: func(head, body string) string { return goFile(goImports.ReplaceAllString(head, "") + body) },
	testFile:   func(_, test string) string { return goFile(test) },
	support:    txtar.Parse(goModule).Files,
}, {
	name: "js", folder: "js", command: "node solution.test.js", source: "solution.js", test: "solution.test.js",
	stub: "  throw new Error('not implemented')\n}\n",
	sourceFile: func(head, body string) string {
		return tidy(head+body) + "\nmodule.exports = " + jsExports(head) + "\n"
	},
	testFile: func(head, test string) string {
		// console.assert only prints, and lets the process succeed.
		return "const assert = require('node:assert')\nconst " + jsExports(head) + " = require('./solution')\n\n" +
			tidy(strings.ReplaceAll(test, "console.assert(", "assert("))
	},
}}

var (
	goImports  = regexp.MustCompile(`(?m)^import\s*(\([^)]*\)|".*")`)
	goComment  = regexp.MustCompile(`//.*`)
	jsFunction = regexp.MustCompile(`(?m)^(?:const|function) (\w+)`)
)

// goFile imports what code uses. The data's own lists often have too much or too little to compile.
func goFile(code string) string {
	bare, imports := goComment.ReplaceAllString(code, ""), ""
	for name := range strings.FieldsSeq("bytes crypto/md5 fmt math math/rand regexp sort strconv strings testing time unicode github.com/stretchr/testify/assert") {
		if strings.Contains(bare, path.Base(name)+".") {
			imports += fmt.Sprintf("    %q\n", name)
		}
	}
	if imports != "" {
		imports = "import (\n" + imports + ")\n\n"
	}
	return "package solution\n\n" + imports + tidy(code)
}

func jsExports(head string) string {
	var names []string
	for _, match := range jsFunction.FindAllStringSubmatch(head, -1) {
		names = append(names, match[1])
	}
	return "{ " + strings.Join(names, ", ") + " }"
}

func tidy(code string) string { return strings.TrimSpace(code) + "\n" }

package vocabulary

// Example is a made-up request, carried out.
type Example struct {
	Request string
	Steps   []Step
	Answer  string
}

// Step is a call and its result.
type Step struct{ Tool, Args, Result string }

// Examples open a conversation under the text protocol.
// A model that is lost copies the last example, so that one changes nothing.
// Without the edit, it reads a file and then only claims the change.
var Examples = []Example{
	{"Run git status", []Step{
		{"run", `{"command": "git status"}`, "exit_code=0\nnothing to commit"},
	}, "There is nothing to commit."},
	{"Make area in shapes.py use the height", []Step{
		{"read", `{"path": "shapes.py"}`, "1|def area(w, h):\n2|    return w * w"},
		{"edit", `{"path": "shapes.py", "old": "return w * w", "new": "return w * h"}`, "Edited shapes.py. It now reads:\n1|def area(w, h):\n2|    return w * h"},
	}, "area now uses the height."},
	{"Which colour is set in app.ini?", []Step{
		{"read", `{"path": "app.ini"}`, "1|colour = red"},
	}, "The colour is red."},
}

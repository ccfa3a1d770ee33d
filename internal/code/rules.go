package code

import "regexp"

// role is what a statement is to the file.
type role int

const (
	other role = iota
	definition
	importing
	// wrapper is a block whose statements count as the file's own: an IIFE, a
	// module, a Python if or try, or a group of Go declarations.
	wrapper
)

// rule classifies the statements whose skeleton it matches. The groups name,
// owner and variant of the pattern fill the fields of those names.
type rule struct {
	match func() *regexp.Regexp
	role  role
	kind  Kind
	// class is set if the body holds members, and method if only a class may hold the statement.
	class, method bool
}

func is(r role, expr string) rule { return rule{match: pattern(expr), role: r} }

func defines(kind Kind, expr string) rule {
	return rule{match: pattern(expr), role: definition, kind: kind}
}

func definesClass(expr string) rule {
	return rule{match: pattern(expr), role: definition, kind: Type, class: true}
}

func definesMethod(expr string) rule {
	return rule{match: pattern(expr), role: definition, kind: Function, method: true}
}

var pythonRules = []rule{
	defines(Function, `^(?:async )?def (?P<name>NAME)`),
	definesClass(`^class (?P<name>NAME)`),
	is(importing, `^(?:import|from) `),
	is(other, `^if \(?(?:__name__|" == __name__)`),
	is(wrapper, `^(?:if|elif|else|try|except|finally|with)\b`),
	defines(Type, `^type (?P<name>NAME)(?:\[\])? ?=`),
	defines(Value, `^(?P<name>NAME)(?:(?:, ?NAME)* ?=[^=]| ?: ?[\w"][^ ]*(?: \| [^ ]+)*(?:$| ?=))`),
}

var goRules = []rule{
	defines(Function, `^func ?(?:\(\) ?)?(?P<name>NAME) ?[(\[]`),
	is(importing, `^import\b`),
	is(wrapper, `^(?:const|var|type) ?\(\)`),
	defines(Type, `^type (?P<name>NAME)`),
	defines(Value, `^(?:const|var) (?P<name>NAME)`),
}

const (
	exported      = `^(?:export )?(?:default )?(?:declare )?`
	functionValue = ` ?= ?(?:async ?)?(?:function\b|(?:<.*> ?)?\(\) ?(?::[^=]+)?=>|NAME ?=>)`
	annotation    = `[?!]?(?: ?:(?:[^=]|=>)+?)?`
	memberStart   = `^(?:(?:public|protected|private|static|override|readonly|abstract|declare|async|accessor) )*`
	methodStart   = memberStart + `(?:(?P<variant>get|set) )?(?:\* ?)?#?(?P<name>NAME|\[\])\?? ?(?:<.*>)?\(\)`
)

var scriptRules = []rule{
	defines(Function, exported+`(?:async )?function(?: ?\* ?| )(?P<name>NAME)`),
	definesClass(exported + `(?:abstract )?class (?P<name>NAME)`),
	is(importing, `^import[ {*"]|^(?:(?:const|let|var) (?:NAME|\{\}) ?= ?)?require\(\)(?:\.NAME)*;?$|^export .*\bfrom ?"`),
	is(wrapper, `^(?:(?:(?:const|let|var) )?[\w.$]+ ?= ?)?\(\)(?:\.call|\.apply)? ?(?:\(\))?;?$|^(?:[!+~]|void )function\b|^define\(\)|`+exported+`(?:namespace|module) [\w."]+ ?\{`),
	defines(Function, exported+`(?:const|let|var) (?P<name>NAME)`+annotation+functionValue),
	definesClass(`^(?:export )?(?:(?:const|let|var) NAME|module\.exports) ?= ?class (?P<name>NAME) ?(?:extends|\{)`),
	definesClass(exported + `(?:const|let|var) (?P<name>NAME) ?= ?class\b`),
	defines(Function, `^module\.exports ?= ?(?:async )?function(?: ?\* ?| )(?P<name>NAME)`),
	defines(Value, `^(?P<name>module\.exports) ?=[^=]`),
	defines(Function, `^(?:(?:module\.)?exports|(?P<owner>NAME)(?:\.prototype)?)\.(?P<name>NAME)`+functionValue),
	defines(Value, `^(?:module\.)?(?P<variant>exports)\.(?P<name>NAME) ?=[^=]`),
	defines(Type, exported+`(?:interface|type|(?:const )?enum) (?P<name>NAME)`),
	defines(Value, exported+`(?:const|let|var) (?P<name>NAME)`),
	defines(Function, `^export (?P<name>default) (?:async )?(?:function\b|\(\) ?=>)`),
	is(other, `^(?:if|for|while|switch|catch|with|function|async function)\b`),
	definesMethod(methodStart + ` ?(?::.+)?\{\}[,;]?$`),
	definesMethod(memberStart + `#?(?P<name>NAME)` + functionValue),
}

var scriptMemberRules = []rule{
	defines(Function, methodStart),
	defines(Function, memberStart+`#?(?P<name>NAME)`+annotation+functionValue),
	defines(Function, `^(?:async )?function (?P<name>NAME)`),
	defines(Value, memberStart+`#?(?P<name>NAME)[?!]? ?(?:[:=;]|$)`),
}

const visibility = `^(?:pub ?(?:\(\) )?)?(?:(?:default|const|async|unsafe|extern|") )*?`

var rustRules = []rule{
	defines(Function, visibility+`fn (?:r#)?(?P<name>NAME)`),
	is(importing, visibility+`(?:use|extern crate) `),
	definesClass(visibility + `(?P<variant>impl)\b`),
	definesClass(visibility + `trait (?P<name>NAME)`),
	defines(Type, visibility+`(?:struct|enum|union|type) (?P<name>NAME)`),
	defines(Value, visibility+`(?:const|static) (?:mut )?(?P<name>NAME)`),
	defines(Function, `^macro_rules! ?(?P<name>NAME)`),
	is(wrapper, visibility+`mod (?P<name>NAME) ?\{`),
}

var javaRules = []rule{
	is(importing, `^import `),
	is(other, `^(?:package|return|throw|new|assert|if|else|for|while|switch|try|do)\b`),
	definesClass(`^(?:[a-z-]+ )*(?:class|@?interface|(?P<variant>enum)|record) (?P<name>NAME)`),
	definesMethod(`^(?:[^=(]*[ >])?(?P<name>NAME) ?\(\)(?: ?throws [^{]+)? ?\{\}`),
	definesMethod(`^[^=(]*[\w>\]] (?P<name>NAME) ?\(\)(?: ?(?:throws|default) .+)?;`),
	defines(Value, `^[^=(]*[\w>\]] (?P<name>NAME)(?:\[\])* ?[=;]`),
}

var cRules = []rule{
	is(importing, `^# ?include\b`),
	defines(Function, `^# ?define (?P<name>NAME)\(`),
	defines(Value, `^# ?define (?P<name>NAME)`),
	is(other, `^(?:#|(?:return|if|else|for|while|switch|do)\b)`),
	is(wrapper, `^extern " ?\{`),
	defines(Type, `^typedef [^(]*?(?P<name>NAME)(?:\[\])*(?: ?\(\))?(?:,.*)? ?;`),
	defines(Type, `^(?:struct|union|enum) (?P<name>NAME) ?\{`),
	defines(Function, `^[^=]*[ *](?P<name>NAME) ?\(\) ?\{\}`),
	defines(Value, `^[^=(]*[\w*] ?[ *](?P<name>NAME) ?(?:\[\])* ?[=;]`),
}

var shellRules = []rule{
	defines(Function, `^function (?P<name>[\w:.-]+)`),
	defines(Function, `^(?P<name>[\w:.-]+) ?\(\) ?[{(]`),
	is(importing, `^(?:source|\.) `),
	defines(Value, `^(?:(?:export|readonly|declare)(?: -\w+)* )?(?P<name>\w+)=[^ ]*$`),
}

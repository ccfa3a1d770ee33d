package intent

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// This file holds all that is known of how people word a request.

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var verbs = [...]string{
	Fix: "fix repair correct debug resolve solve mend corrige corrigez répare réparez 修复 修正 解决",
	Change: "add implement write create make change set update modify extend finish complete fill replace rewrite give let " +
		"ajoute ajoutez implémente implémentez écris écrivez crée créez modifie modifiez changez passe mets mettez " +
		"添加 增加 实现 编写 写一个 创建 新建 修改 改为 改成 设置",
	Rename: "rename renomme renommez 重命名",
	Other: "run execute commit push tell explain show list describe summarise summarize review delete remove move copy install " +
		"document mention bump format find look read check say lance exécute supprime explique dis 运行 删除 解释 提交 告诉",
}

const (
	// fillers may stand between the start of a clause and its verb.
	fillers = "please also then now just first finally next can could would you i want need to go ahead and puis ensuite peux tu"
	// joiners start a clause.
	joiners = "and then et puis"
	// askers start a question, in which a verb is no order.
	askers = "what why which where who when how is are does did should explain describe tell review summarise summarize " +
		"quel quelle quels quelles qui où pourquoi comment combien que qu est explique"
	chineseAskers = "什么 多少 哪 吗 如何 怎么 是否 解释"
)

var (
	symptom = pattern(`(?i)\b(fail(s|ing|ed)?|broken|bug(gy)?|wrong(ly)?|crash(es)?|should|incorrect(ly)?|instead of|échouent|échoue|bogue)\b|失败|错误|报错`)

	aboutTests = pattern(`(?i)\b(tests?|suite|build|ci)\b[^.]*\b(fail|pass|red\b|green|broke|échou)|\b(failing|broken|red) (\w+ )?(tests?|build)|测试.*(失败|通过)`)

	forbidsChange = pattern(`(?i)\b(don't|do not|without) (chang|edit|modify|touch|fix)\w* (anything|any files?)\s*(yet)?\s*([.,;:!]|$)|` +
		`\b(don't|do not) fix\b|\bsans rien (modifier|changer)|不要(做任何)?修改(任何|文件)`)

	changesTests = pattern(`(?i)(not |n't |without |never )?\b(?:add|write|update|change|adjust|create|rewrite|remove|delete|edit|ajoute|écris)\b` +
		`((?: \S+){0,3}?) \S*(?:test|assertion|spec\b)\S*( pass)?|\b(?:test|assertion|expectation)s?(?: \S+)? (?:is|are) (?:wrong|outdated|out of date|stale|incorrect)|` +
		`\bfix the (?:test itself|expected|assertion)|(不要|别)?(?:添加|编写|更新|修改)测试`)

	// onlyLooks matches a step that the harness takes anyway.
	onlyLooks = pattern(`(?i)^(find|look|read|check)\b|^(run|lance|运行).*(test|check|测试|` + "`)")

	objectOfVerb = pattern(`^\S+(\s+\S+){0,5}`)
	aboutProse   = pattern(`(?i)\b(readme|changelog|docs|documentation|licen[cs]e|typo)\b|\b(add|update|write|fix|improve)( \w+){0,2} (docstring|comment)s?\b`)
	passOrFail   = pattern(`(?i)\b(pass|fail|succeed|échou)|失败|通过`)
	creates      = pattern(`(?i)\b(create|write|add|new|make)\b|crée|écri|ajoute|创建|新建|写`)
	onWholeFiles = pattern(`(?i)^\W*(please )?(run|execute|rename|move|copy|delete|lance|exécute|renomme|supprime)\b`)
	danglingJoin = pattern(`(?i)([\s,;，]|\b(and|then|also|et|puis|please)\b|\n\s*([-*]|\d+[.)]))+$`)
	listItem     = pattern(`^\s*([-*]|\d+[.)])\s`)

	newDefinition = pattern(`(?i)^(?:.*?\b)??(?:add|write|create|ajoute|crée)\s+(?:(?:an?|une?|new|public|exported|helper|small|static|the)\s+)*` +
		`(?:(?:function|method|class|helper|fonction|méthode)[\s,]+(?:(?:called|named)\s+)?(?:` + "`" + `(?:\w+\.)*(\w+)|(?:\w+\.)*(\w+)\(|(\w+_\w+|(?-i:\w*[A-Z]\w*)))|` +
		"`?" + `(?:\w+\.)*(\w+)(?:\([^)]*\))?` + "`" + `\s+(?:function|method|class|helper)\b|` + "`?" + `(?:\w+\.)*(\w+)\()`)

	// mentionsNew matches a definition that is introduced before the verb, as in "a test for a new function Percent".
	mentionsNew = pattern(`(?i)\bnew (?:function|method|class),? ` + "`?" + `(?:\w+\.)*(\w+_\w+|(?-i:\w*[A-Z]\w*)|\w+[(` + "`])")

	newParameter = pattern("(?i)\\b(?:parameter|argument|paramètre),? (?:(?:called|named) )?`([A-Za-z_]\\w*)|`([A-Za-z_]\\w*)[^`]*` (?:keyword )?(?:parameter|argument)")

	renaming = pattern(`(?i)(?:rename|renomme[rz]?)\s+(?:[\w'-]+\s+){0,4}?` + quotedName + `(?:\s+(?:function|method|class|helper|type|constant))?` +
		`(?:\s+(?:in|of|dans)\s+\S+)?\s+(?:to|as|into|en)\s+` + quotedName + `(?:[^.\w]|\.(?:\s|$)|$)|` +
		quotedName + `\s*(?:重命名|改名)[为成]\s*` + quotedName)

	word     = pattern(`[\pL\pN_']+|[.,;:!?\n，。；：！？]`)
	codeSpan = pattern("(?s)```.*?```|`[^`\n]*`|\"[^\"\n]*\"")
)

const quotedName = "[`'\"]?(?:\\w+\\.)?([A-Za-z_$][\\w$]*)(?:\\(\\))?[`'\"]?"

func among(words, word string) bool { return slices.Contains(strings.Fields(words), word) }

// withoutCode blanks what is quoted, and keeps every offset.
func withoutCode(text string) string {
	return codeSpan().ReplaceAllStringFunc(text, func(span string) string { return strings.Repeat("_", len(span)) })
}

// action is a verb that gives an order.
type action struct {
	at   int
	kind Kind
}

// actions finds the verbs that start a clause, outside questions.
func actions(text string) (found []action) {
	text = withoutCode(text)
	sentenceStart, clauseStart, asking := true, true, false
	for _, span := range word().FindAllStringIndex(text, -1) {
		w := strings.ToLower(text[span[0]:span[1]])
		ends := span[1] == len(text) || unicode.IsSpace(rune(text[span[1]]))
		switch {
		case strings.Contains("\n。！？；", w) || strings.Contains(".!?;:", w) && ends:
			sentenceStart, clauseStart, asking = true, true, false
			continue
		case w == "," || w == "，" || among(joiners, w):
			clauseStart = true
			continue
		case clauseStart && (among(fillers, w) || strings.Trim(w, "0123456789") == ""):
			continue
		}
		if at, kind, ok := verbIn(w); ok && !asking && (clauseStart || !isLatin(w)) {
			found = append(found, action{span[0] + at, kind})
		}
		// In "explain how to find and fix it", all that follows is explained.
		asking = asking || w == "how" || sentenceStart && among(askers, w) && !among(verbs[Other], w)
		sentenceStart, clauseStart = false, false
	}
	return found
}

// verbIn tells the kind of a verb. Chinese has no spaces, so there it may be a part of the word.
func verbIn(w string) (at int, kind Kind, ok bool) {
	if !isLatin(w) && containsAny(w, chineseAskers) {
		return 0, Other, false
	}
	for _, kind := range []Kind{Rename, Fix, Change, Other} {
		for verb := range strings.FieldsSeq(verbs[kind]) {
			if verb == w || !isLatin(verb) && strings.Contains(w, verb) {
				return 0, kind, true
			}
		}
	}
	return 0, Other, false
}

func isLatin(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return unicode.Is(unicode.Han, c) })
}

func containsAny(text, words string) bool {
	return slices.ContainsFunc(strings.Fields(words), func(w string) bool { return strings.Contains(text, w) })
}

// isQuestion reports whether a sentence of text plainly asks for an answer.
func isQuestion(text string) bool {
	text = strings.ToLower(withoutCode(text))
	for sentence := range strings.FieldsFuncSeq(strings.ReplaceAll(text, ". ", "\n"), func(c rune) bool { return c == '\n' }) {
		for _, w := range word().FindAllString(sentence, 4) {
			if w, _, _ = strings.Cut(w, "'"); among(fillers, w) {
				continue
			}
			// "When it is empty, it crashes" is a report.
			if among(askers, w) && (among(verbs[Other], w) || strings.Contains(sentence, "?") || among("what why which how", w)) {
				return true
			}
			break
		}
	}
	return containsAny(text, chineseAskers)
}

func isList(text string) bool { return listItem().MatchString(strings.TrimLeft(text, "\n")) }

func asksToChangeTests(text string) bool {
	return slices.ContainsFunc(changesTests().FindAllStringSubmatch(strings.Replace(text, commandIn(text), "", 1), -1), func(match []string) bool {
		denied, between, toPass := match[1]+match[4], " "+match[2]+" ", match[3]
		return denied == "" && toPass == "" && !strings.Contains(between, " so ") && !strings.Contains(between, " not ") && !strings.Contains(between, ".")
	})
}

func renamed(text string) (from, to string) {
	match := renaming().FindStringSubmatch(text)
	if match == nil || among(extensions, "."+match[1]+match[3]) && strings.Contains(text, "."+match[1]+match[3]) { // a file's name
		return "", ""
	}
	return match[1] + match[3], match[2] + match[4]
}

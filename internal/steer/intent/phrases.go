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
	Change: "add implement write refactor create make change set update modify extend finish complete fill replace rewrite give let teach allow support introduce provide expose " +
		"ajoute ajoutez implémente implémentez écris écrivez crée créez modifie modifiez changez passe mets mettez " +
		"添加 增加 实现 编写 写一个 创建 新建 修改 改为 改成 设置",
	Rename: "rename renomme renommez 重命名",
	Other: "run execute commit push tell explain show list describe summarise summarize review delete remove move copy install " +
		"document mention bump format find look read check say lance exécute supprime explique dis 运行 删除 解释 提交 告诉",
}

const (
	// fillers may stand between the start of a clause and its verb.
	fillers = "please so also then now just first finally next can could would you i want need to go ahead and puis ensuite peux tu"
	// joiners start a clause.
	joiners = "and then et puis"
	// afterName follow a function that happens to be called as a verb is, as in "solve is wrong".
	afterName = "is are has does doesn't should must returns gives fails raises throws crashes"
	// askers start a question, in which a verb is no order.
	askers = "what why which where who when how is are does did should explain describe tell review summarise summarize " +
		"quel quelle quels quelles qui où pourquoi comment combien que qu est explique"
	chineseAskers = "什么 多少 哪 吗 如何 怎么 是否 解释"
)

var (
	symptom = pattern(`(?i)\b(fail(s|ing|ed)?|broken|bug(gy)?|wrong(ly)?|crash(es)?|should|incorrect(ly)?|instead of|supposed to|ought to|expected|no longer|(does|do|is|are)(n't| not) work\w*|(gives?|raises?|throws?)( me)? an? \w*(error|exception)|échouent|échoue|bogue)\b|失败|错误|报错`)

	// wantsMore matches a wish for new code that is worded as no order.
	wantsMore = pattern(`(?i)\b(need|want|like|have|get|gain|lack|missing|take|accept|support|grow)s? (an?|another) (\S+ ){0,3}(function|method|helper|parameter|argument|option|keyword|flag)\b`)

	aboutTests = pattern(`(?i)\b(tests?|suite|build|ci)\b[^.]*\b(fail|pass|red\b|green|broke|échou)|\b(failing|broken|red) (\w+ )?(tests?|build)|测试.*(失败|通过)`)

	forbidsChange = pattern(`(?i)\b(don't|do not|without) (chang|edit|modify|touch|fix)\w* (anything|any files?)\s*(yet)?\s*([.,;:!]|$)|` +
		`\bsans rien (modifier|changer)|不要(做任何)?修改(任何|文件)`)
	forbidsRunning = pattern(`(?i)\b(don't|do not|never|without|no need to) (run|execut)\w* (it|anything|(the |any )?(tests?|suite|checks?|commands?))\b|不要运行`)
	wantsFailure   = pattern(`(?i)\b(add|write|create) (an? |some )?(new )?(failing tests?|tests? that (fails?|reproduces?))`)
	// stillPasses asks that nothing be broken, which is not to ask that something be mended.
	stillPasses = pattern(`(?i)\b(still|keep|continue to|stay)s? (\w+ ){0,2}(pass|green)`)
	// testsAreBehind says that the code is as it should be, so that "fix the tests" means the tests.
	testsAreBehind = pattern(`(?is)\b(on purpose|intentional|deliberate|I( have|'ve)? (renamed|changed|moved)).*\bfix the (\w+ )?tests?\b[^,]*$|` +
		`\bfix the (import|typo|name|fixture|setup|mock)s? in \S*test`)

	changesTests = pattern(`(?i)(not |n't |without |never )?\b(?:add|write|update|change|adjust|create|rewrite|remove|delete|edit|ajoute|écris)\b` +
		`((?: \S+){0,3}?) \S*(?:test|assertion|spec\b)\S*( pass)?|\b(?:test|assertion|expectation)s?(?: \S+)? (?:is|are) (?:wrong|outdated|out of date|stale|incorrect)|` +
		`\bfix the (?:test itself|expected|assertion)|(不要|别)?(?:添加|编写|更新|修改)测试`)

	// onlyLooks matches a step that the harness takes anyway.
	onlyLooks = pattern(`(?i)^(find|look|read|check)\b|^(run|lance|运行).*(test|check|测试|` + "`)")

	objectOfVerb = pattern(`^\S+(\s+\S+){0,5}`)
	// refersBack matches a clause whose object is what the request has already spoken of.
	refersBack = pattern(`(?i)^\S+\s+(it|its|them|their|that|this|sure|what|whatever|(all |any )?(of )?(the |its |their )?(\w+ )?` +
		`(bugs?|code|function|method|problem|issue|failures?|errors?|cause|callers?|call sites?|uses|usages?|references?|imports?|stub|body))\b`)
	followsRename = pattern(`(?i)^(update|fix|change|make sure)\b.*\b(callers?|call sites?|uses|usages?|references?|imports?|tests?|pass|passes|everything)\b`)
	joinedOn      = pattern(`(?i)\b(and|then|also|et|puis),?\s*(please )?$`)
	laterJob      = pattern(`(?im)^(?:then|also|finally|after that),? \w.*`)
	// qualifiedRename is more, or less, than renaming a definition everywhere.
	qualifiedRename = pattern(`(?i)\b(but|except|only|keep|keeping|leave|deprecat\w+|parameters?|arguments?|local|field|key|column|flag|option)\b`)
	nextPair        = pattern(`^[^.]{0,20}?(?:,| and) +` + quotedName + ` to ` + quotedName)
	aboutProse      = pattern(`(?i)\b(readme|changelog|licen[cs]e|typo)\b|\b(update|write|fix|improve|to|in) (the )?(docs|documentation)\b|\b(add|update|write|fix|improve)( \w+){0,2} (docstring|comment)s?\b`)
	passOrFail      = pattern(`(?i)\b(pass|fail|succeed|échou)|失败|通过`)
	creates         = pattern(`(?i)\b(create|write|add|new|make)\b|crée|écri|ajoute|创建|新建|写`)
	exports         = pattern(`(?i)\b(export|expos)`)
	danglingJoin    = pattern(`(?i)([\s,;，]|\b(and|then|also|et|puis|please)\b|\n\s*([-*]|\d+[.)]))+$`)
	listItem        = pattern(`^\s*([-*]|\d+[.)])\s`)

	newDefinition = pattern(`(?i)^(?:.*?\b)??(?:add|write|create|ajoute|crée)\s+(?:(?:an?|une?|new|public|exported|helper|small|static|the)\s+)*` +
		`(?:(?:function|method|class|helper|fonction|méthode)[\s,]+(?:(?:called|named)\s+)?(?:` + "`" + `(?:\w+\.)*(\w+)|(?:\w+\.)*(\w+)\(|(\w+_\w+|(?-i:\w*[A-Z]\w*)))|` +
		"`?" + `(?:\w+\.)*(\w+)(?:\([^)]*\))?` + "`" + `\s+(?:function|method|class|helper)\b|` + "`?" + `(?:\w+\.)*(\w+)\()`)

	// mentionsNew matches a definition that is introduced away from the verb, as in "a test for a new function Percent".
	mentionsNew = pattern(`(?i)\b(?:new|an?) (?:\w+ )?(?:function|method|class),? (?:(?:called|named) )?` + "`?" + `(?:\w+\.)*(\w+_\w+|(?-i:\w*[A-Z]\w*)|\w+[(` + "`])")

	// asFunction matches a name beside the word "function", after the opening verb, or as the first call.
	asFunction = pattern(`(?i)\b(?:function|method|helper)[,:]? (?:(?:called|named) )?` + dottedName + `|` + dottedName + `(?:\([^)]*\))?` + "`?" +
		` (?:function|method|helper)\b|^(?:please )?(?:add|implement|write|provide) (?:an? )?` + dottedName + `(?:\(|` + "`" + ` (?:to|that|which|next|beside)\b)`)

	// quotedCall matches a call in backticks, and the word before it if that says to use it.
	quotedCall = pattern("(?i)(\\b(?:us(?:e|es|ing)|call(?:s|ing)?|with|via|by|of|like|than|through|from|in) (?:an? |the )?)?`(\\w+)\\(")

	newParameter = pattern("(?i)\\b(?:parameter|argument|paramètre),? (?:(?:called|named) )?`([A-Za-z_]\\w*)|`([A-Za-z_]\\w*)[^`]*` (?:keyword|parameter|argument)")

	renaming = pattern(`(?i)(?:rename|renomme[rz]?)\s+(?:[\w'-]+\s+){0,4}?` + quotedName + `(?:\s+(?:function|method|class|helper|type|constant))?` +
		`(?:\s+(?:in|of|dans)\s+\S+)?\s+(?:to|as|into|en)\s+` + quotedName + `(?:[^.\w]|\.(?:\s|$)|$)|` +
		quotedName + `\s*(?:重命名|改名)[为成]\s*` + quotedName)

	speaksOfName = pattern(`(?i)\b((re)?nam(e|ed|ing)|call(ed)?|everywhere|throughout)\b`)
	// dropsOldName matches words that only seem to qualify a rename.
	dropsOldName = pattern(`(?i)(n't|not|no need to) (keep|leave)|\bonly \w+s\b`)
	// namesAnew matches the other ways to ask for a rename.
	namesAnew = pattern(`(?i)\b(rename|be renamed|chang\w+ (its|the) name)\b|\b(call it|name it|be called|be named) (_|\w+_|(?-i:\w*[A-Z]))`)

	word     = pattern(`[\pL\pN_']+|[.,;:!?\n，。；：！？]`)
	codeSpan = pattern("(?s)```.*?```|`[^`\n]*`|\"[^\"\n]*\"")
)

const (
	quotedName = "[`'\"]?(?:\\w+\\.)?([A-Za-z_$][\\w$]*)(?:\\(\\))?[`'\"]?"
	dottedName = "`?(?:\\w+\\.)*(\\w+)"
)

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
		case strings.ContainsAny(w, "\n。！？；") || strings.ContainsAny(w, ".!?;:") && ends:
			sentenceStart, clauseStart, asking = true, true, false
			continue
		case w == "," || w == "，" || among(joiners, w):
			clauseStart = true
			continue
		case clauseStart && (among(fillers, w) || strings.Trim(w, "0123456789") == ""):
			continue
		}
		next, _, _ := strings.Cut(strings.TrimLeft(text[span[1]:], " "), " ")
		if kind, ok := verbIn(w); ok && !asking && (clauseStart || !isLatin(w)) && !among(afterName, next) {
			found = append(found, action{span[0], kind})
		}
		// In "explain how to find and fix it", all that follows is explained.
		asking = asking || w == "how" || sentenceStart && among(askers, w) && !among(verbs[Other], w)
		sentenceStart, clauseStart = false, false
	}
	return found
}

// verbIn tells the kind of a verb. Chinese has no spaces, so there it may be a part of the word.
func verbIn(w string) (kind Kind, ok bool) {
	if !isLatin(w) && containsAny(w, chineseAskers) {
		return Other, false
	}
	for _, kind := range []Kind{Rename, Fix, Change, Other} {
		for verb := range strings.FieldsSeq(verbs[kind]) {
			if verb == w || !isLatin(verb) && strings.Contains(w, verb) {
				return kind, true
			}
		}
	}
	return Other, false
}

func isLatin(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return unicode.Is(unicode.Han, c) })
}

func containsAny(text, words string) bool {
	return slices.ContainsFunc(strings.Fields(words), func(w string) bool { return strings.Contains(text, w) })
}

// isQuestion reports whether text plainly asks for an answer, and orders nothing but a look.
func isQuestion(text string) bool {
	for _, action := range actions(text) {
		if verb := strings.ToLower(word().FindString(text[action.at:])); isLatin(verb) && !among(askers+" find look read check show list say", verb) {
			return false
		}
	}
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
	return testsAreBehind().MatchString(text) || slices.ContainsFunc(changesTests().FindAllStringSubmatch(strings.Replace(text, commandIn(text), "", 1), -1), func(match []string) bool {
		denied, between, toPass := match[1]+match[4], " "+match[2]+" ", match[3]
		return denied == "" && toPass == "" && !strings.Contains(between, " so ") && !strings.Contains(between, " not ") && !strings.Contains(between, ".")
	})
}

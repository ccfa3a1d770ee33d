package edit

import (
	"regexp"
	"strings"
	"sync"
)

var (
	// comment captures a comment that is not inside a string.
	comment = pattern(`^(?:[^"'\x60]*?[\s{])?(?://+|#+|/\*+|<!--|--\s)(.*)`)
	// prose is a line of plain words, which no spread such as `...rest,` is.
	prose = pattern(`^[\s.…(\[<]*(?:\pL+(?:[ ,'’]+\(?\pL+\)?)+|\p{Han}+|unchanged|omitted)[\s.…)\]>]*$|^(?:\.\.\.|…) \(?\pL+\)?[ .…]*$`)
	// hintsAtOmission is enough beside an ellipsis.
	hintsAtOmission = pattern(`^(?:the |all |keep |le )?(?:rest|remainder)\b(?:$| of| du| de| is| as| stays| remains)|` +
		`\b(?:existing|remaining|previous|original|other|same|more) (?:\w+ )?` + codeWords + `|` +
		`\b(?:unchanged|omitted|as before|as above|reste du|code exist[ae]nt)\b|inchang|其余|其他代码|省略|不变|现有代码|原有代码`)
	// statesOmission needs no ellipsis.
	statesOmission = pattern(`^(?:the |all |keep )?(?:rest of (?:the |your )?|existing |remaining |previous |other )(?:\w+ )?` + codeWords +
		`(?: (?:goes |go )?here| (?:(?:is|are|remains?|stays?) )?(?:unchanged|the same|as before|as is|omitted))$|` +
		`^(?:the )?rest (?:of (?:the |your )?(?:code|file)|(?:is )?unchanged)$|omitted for brevity|` +
		`^(?:le )?reste du (?:code|fichier)(?: (?:est |reste )?inchangé)?$|^其[余他]代码(?:保持)?不变$`)
)

const codeWords = `(?:code|file|content|implementation|logic|method|function|class|import|line|test|field|route|config|setting|style|body)(?:e?s)?\b`

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// placeholder returns the first line of text that stands in for omitted code
// and that the text it replaces did not have already, or else "".
func placeholder(replaced, text string) string {
	inExample, first := false, true
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") && !first {
			inExample = !inExample
		}
		first = false
		if !inExample && mayBePlaceholder(line) && isPlaceholder(line, len(text) < len(replaced)) && !sharesLine(line, replaced) {
			return line
		}
	}
	return ""
}

// mayBePlaceholder spares nearly every line the regular expressions.
func mayBePlaceholder(line string) bool {
	if len(line) > maxQuotedLen {
		return false
	}
	line = strings.ToLower(line)
	for _, sign := range []string{"...", "…", "rest", "here", "unchanged", "same", "as before", "as is", "omitted", "不变"} {
		if strings.Contains(line, sign) {
			return true
		}
	}
	return false
}

func isPlaceholder(line string, shrinks bool) bool {
	remark := line
	if parts := comment().FindStringSubmatch(line); parts != nil {
		remark = parts[1]
	} else if !prose().MatchString(line) {
		return false
	}
	remark = strings.Trim(strings.ToLower(remark), " \t()[]{}<>*/-")
	words := strings.Trim(remark, " .…()[]。")
	elided := false
	for _, ellipsis := range []string{"...", "…"} {
		elided = elided || strings.HasPrefix(remark, ellipsis) || strings.HasSuffix(remark, ellipsis)
	}
	return statesOmission().MatchString(words) || elided && (words == "" && shrinks || hintsAtOmission().MatchString(words))
}

package code

import "strings"

// Essence returns a text that is the same for two files that differ only in comments and layout.
func Essence(path, text string) string {
	lang := languageOf(path)
	if lang == nil {
		return text
	}
	var essence strings.Builder
	s := scan(lang, text)
	for line := range lines(s.code, s.whole()) {
		if isBlank(s.codeOf(line)) {
			continue
		}
		if lang == python {
			essence.WriteString(indentOf(s.codeOf(line)))
		}
		for i := line.start; i < line.end; i++ {
			if !isSpace(s.code[i]) || lang == shell { // there, a space parts words
				essence.WriteByte(text[i])
			}
		}
		essence.WriteByte('\n')
	}
	return essence.String()
}

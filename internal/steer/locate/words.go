package locate

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"miniagentic/internal/steer/intent"
)

// commonWords are in most requests, and say nothing of where to look.
const commonWords = "the and for that this with from into not but are was has have its does did when what which where there then than " +
	"should would could please also only some sometimes always never any all out now can you use instead " +
	"fix bug bugs find add make change implement write create update code file files function method test tests " +
	"since last after before although but why " +
	"fail fails failing pass passes run runs wrong broken return returns give gives get gets"

const maxWords = 40

// subword matches the words of snake_case and camelCase names.
var subword = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`) })

// plainWords returns the words of a request that could be names.
func plainWords(text string) []string {
	return telling(intent.Identifiers(text[:min(len(text), 100*maxWords)]))
}

// keywords returns the stems of the words with which a request describes its subject.
func keywords(text string) []string {
	words := telling(subword().FindAllString(text, 10*maxWords))
	for i, word := range words {
		words[i] = stemOf(word)
	}
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

func telling(words []string) (kept []string) {
	common := strings.Fields(commonWords)
	for _, word := range words {
		if len(kept) < maxWords && len(word) > 2 && !slices.Contains(common, strings.ToLower(word)) && !slices.Contains(kept, word) {
			kept = append(kept, word)
		}
	}
	return kept
}

// stemOf makes "pages", "paging" and "page" the same.
func stemOf(word string) string {
	word = strings.ToLower(word)
	for _, ending := range []string{"ing", "es", "ed", "s", "e"} {
		if stem, cut := strings.CutSuffix(word, ending); cut && len(stem) > 2 {
			return stem
		}
	}
	return word
}

// followWords scores definitions by the words that they share with the request.
// A rare word counts for more, and so does one in the definition's name.
func (r *ranking) followWords(words []string, most float64) {
	const inName = 3
	r.takeInNewFiles()
	weights, holders := make([]map[string]float64, len(r.all)), map[string]int{}
	for i, s := range r.all {
		weights[i] = map[string]float64{}
		name, text := strings.ToLower(s.Name), strings.ToLower(s.Text)
		for _, word := range words {
			if count := strings.Count(text, word); count > 0 {
				holders[word]++
				// A long definition holds many words by chance.
				weights[i][word] = float64(count) / (float64(count) + 0.5 + float64(len(text))/1500)
			}
			if strings.Contains(name, word) {
				weights[i][word] += inName * float64(len(word)) / float64(len(name)+len(word))
			}
		}
	}
	scores := make([]float64, len(r.all))
	for i := range r.all {
		for _, word := range words {
			scores[i] += weights[i][word] * math.Log(1+float64(len(r.all))/float64(max(holders[word], 1)))
		}
	}
	best := slices.Max(append(scores, math.SmallestNonzeroFloat64))
	for i, s := range r.all {
		share := scores[i] / best
		s.Score += most * share * share
	}
}

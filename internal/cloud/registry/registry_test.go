package registry

import (
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"miniagentic/internal/testenv"
)

func TestShippedRegistries(t *testing.T) {
	for name, data := range map[string][]byte{"default": builtIn, "example": Example} {
		r, err := Parse(data)
		if err != nil {
			t.Fatal(name, err)
		}
		if plan, _ := r.Plan(r.DefaultPlan); plan.Credits != 0 || r.Example != (name == "example") {
			t.Errorf("%s: signing up gives %d credits, and example is %v", name, plan.Credits, r.Example)
		}
	}
}

func TestDefaults(t *testing.T) {
	saved := "\ufeff" + strings.ReplaceAll(string(Example), "\n", "\r\n")
	r, err := Parse([]byte(saved))
	if err != nil {
		t.Fatal(err)
	}
	model, _ := r.Model("gpt-5-mini")
	upstream, _ := r.Upstream("openai")
	if model.Prices.CacheWrite != model.Prices.Input || upstream.LimitField != "max_completion_tokens" {
		t.Errorf("got %+v and %+v", model, upstream)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{"version: 1", "version: 2\nlater: 1", "upgrade"},
		{"version: 1", "", "version: 1"},
		{"window: 272000", "windw: 272000", "windw"},
		{"window: 272000", "", "window and max_output"},
		{"window: 272000", "window: 272000\n    temperature: 2.5", "temperature must be from 0 to 2"},
		{"cache_read: 25,", "cache_read: 0.5,", "0.5 must be a whole number"},
		{"cache_read: 25,", "cache_read: 025,", "025 must be a whole number"},
		{"cache_read: 25,", "cache_read: 0,", "cache_read must be 1 or more"},
		{"credits: 8000", "credits: 8000\n---\nexample: true", "---"},
		{"currency: USD", "currency: euro", "ISO 4217"},
		{"input: 250,", "", "prices need"},
		{"output: 2000", "output: -1", "prices need"},
		{"upstream: openai", "upstream: other", `"other"`},
		{"name: gpt-5-mini", "name: claude-sonnet-4-5", "a name of its own"},
		{"[anthropic]", "[gemini]", "protocols"},
		{"https://api.openai.com", "https://me:secret@api.openai.com", "key_env"},
		{"default_plan: free", "default_plan: gratis", "gratis"},
		{"credits: 8000", "credits: -8000", `plan "starter"`},
	} {
		_, err := Parse([]byte(strings.Replace(string(Example), test.old, test.new, 1)))
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q for %q: got %v, want %q", test.new, test.old, err, test.want)
		}
	}
}

func drawPrices(t *rapid.T) Prices {
	price := rapid.Int64Range(1, maxPrice)
	return Prices{price.Draw(t, "input"), price.Draw(t, "read"), price.Draw(t, "write"), price.Draw(t, "output")}
}

func TestCostRoundsUpOnce(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		p, count := drawPrices(t), rapid.Int64Range(0, maxTokens)
		used := Tokens{count.Draw(t, "input"), count.Draw(t, "read"), count.Draw(t, "write"), count.Draw(t, "output")}
		excess := big.NewRat(p.Cost(used), 1)
		for _, term := range [][2]int64{{used.Input, p.Input}, {used.CacheRead, p.CacheRead}, {used.CacheWrite, p.CacheWrite}, {used.Output, p.Output}} {
			excess.Sub(excess, new(big.Rat).Mul(big.NewRat(term[0], million), big.NewRat(term[1], 1)))
		}
		if excess.Sign() < 0 || excess.Cmp(big.NewRat(1, 1)) >= 0 {
			t.Fatalf("the cost is %v above the exact one", excess)
		}
	})
}

func TestLongestReplyIsCoveredHoweverThePromptIsCached(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		p := drawPrices(t)
		prompt, wanted := rapid.Int64Range(1, 1e7).Draw(t, "prompt"), rapid.Int64Range(1, 1e6).Draw(t, "wanted")
		credits := rapid.Int64Range(max(0, p.Most(prompt, 0)-2), p.Most(prompt, wanted)+2).Draw(t, "credits")
		reply := p.LongestReply(credits, prompt, wanted)
		read := rapid.Int64Range(0, prompt).Draw(t, "read")
		written := rapid.Int64Range(0, prompt-read).Draw(t, "written")
		if cost := p.Cost(Tokens{prompt - read - written, read, written, reply}); reply > wanted || reply > 0 && cost > credits {
			t.Fatalf("a reply of %d costs %d", reply, cost)
		}
		if reply < wanted && p.Most(prompt, reply+1) <= credits {
			t.Fatalf("a reply longer than %d is covered too", reply)
		}
	})
}

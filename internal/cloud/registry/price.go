package registry

// These bounds keep every product of tokens and a price, and the sum of four, within an int64.
const (
	maxTokens = 1_000_000_000
	maxPrice  = 1_000_000_000
	million   = 1_000_000
)

// Prices are in credits for a million tokens.
type Prices struct {
	Input      int64 `yaml:"input" json:"input"`
	CacheRead  int64 `yaml:"cache_read" json:"cache_read"`
	CacheWrite int64 `yaml:"cache_write" json:"cache_write"`
	Output     int64 `yaml:"output" json:"output"`
}

// Tokens counts what a request used. No token is counted twice: Input leaves
// out those read from the cache or written to it.
type Tokens struct {
	Input, CacheRead, CacheWrite, Output int64
}

// Cost is the price of one request in whole credits, rounded up once.
// Estimates, reservations and debits all come from it.
func (p Prices) Cost(t Tokens) int64 {
	return (p.millionths(t) + million - 1) / million
}

func (p Prices) millionths(t Tokens) int64 {
	t = t.Bounded()
	return t.Input*p.Input + t.CacheRead*p.CacheRead + t.CacheWrite*p.CacheWrite + t.Output*p.Output
}

// Bounded brings counts that no request can have into range.
func (t Tokens) Bounded() Tokens {
	bound := func(n int64) int64 { return min(max(n, 0), maxTokens) }
	return Tokens{bound(t.Input), bound(t.CacheRead), bound(t.CacheWrite), bound(t.Output)}
}

// Most is the highest cost of a request of that size, however its prompt is cached.
func (p Prices) Most(prompt, reply int64) int64 {
	return p.dearest().Cost(Tokens{Input: prompt, Output: reply})
}

// LongestReply is the highest reply limit, up to wanted, for which Most stays
// within credits. It is 0 if they do not even cover the prompt.
func (p Prices) LongestReply(credits, prompt, wanted int64) int64 {
	switch {
	case p.Most(prompt, wanted) <= credits:
		return wanted
	case p.Most(prompt, 0) > credits:
		return 0
	}
	return (credits*million - p.dearest().millionths(Tokens{Input: prompt})) / p.Output
}

func (p Prices) dearest() Prices {
	return Prices{Input: max(p.Input, p.CacheRead, p.CacheWrite), Output: p.Output}
}

// Estimate gives the range of what some requests cost, each of which uses
// between light and heavy. Each is rounded by itself, as its debit would be.
func (p Prices) Estimate(requests int64, light, heavy Tokens) (low, high int64) {
	low, high = requests*p.Cost(light), requests*p.Cost(heavy)
	return min(low, high), max(low, high)
}

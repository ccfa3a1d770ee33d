package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"miniagentic/internal/cloud/service/servicetest"
	"miniagentic/internal/cloud/store/storetest"
	"miniagentic/internal/testenv"
)

// Each of these benchmarks does a fixed amount of work: run them with -benchtime 1x.

const (
	cloudCredits  = 1_000_000_000
	cloudRegistry = `
version: 1
default_plan: free
plans: [{name: free, concurrency: 5000}]
upstreams: [{name: local, url: "%s/v1", protocols: [openai]}]
models: [{name: scripted, upstream: local, window: 200000, max_output: 4096, prices: {input: 1000, output: 4000}}]
`
	cloudChunk = `data: {"id":"c","object":"chat.completion.chunk","created":1,"model":"scripted","choices":[%s]%s}` + "\n\n"
)

// cloudLab is the built service, and an upstream that streams ten tokens at once.
type cloudLab struct {
	lab
	upstream string
	client   *http.Transport
	// held keeps replies open after their first token while it is locked.
	held *sync.RWMutex
}

func newCloudLab(b *testing.B) cloudLab {
	c := cloudLab{b: b, program: filepath.Join(b.TempDir(), "mini-agentic-cloud"), client: &http.Transport{MaxIdleConnsPerHost: 100}, held: new(sync.RWMutex)}
	build := exec.Command("go", "build", "-o", c.program, "../cmd/mini-agentic-cloud")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	c.must(build)
	token := fmt.Sprintf(cloudChunk, `{"index":0,"delta":{"role":"assistant","content":"token "}}`, "")
	rest := strings.Repeat(token, 9) + fmt.Sprintf(cloudChunk, `{"index":0,"delta":{},"finish_reason":"stop"}`, "") +
		fmt.Sprintf(cloudChunk, "", `,"usage":{"prompt_tokens":250,"completion_tokens":10,"total_tokens":260}`) + "data: [DONE]\n\n"
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, token)
		w.(http.Flusher).Flush()
		c.held.RLock()
		defer c.held.RUnlock()
		fmt.Fprint(w, rest)
	}))
	b.Cleanup(upstream.Close)
	c.upstream = upstream.URL
	return c
}

// each runs a benchmark on a new site on each database.
func (c cloudLab) each(run func(c cloudLab, site *servicetest.Site)) {
	for i, database := range []func(testing.TB) string{storetest.SQLite, storetest.Postgres} {
		c.b.Run([]string{"sqlite", "postgres"}[i], func(b *testing.B) {
			c := c
			c.b = b
			run(c, c.site(database(b)))
		})
	}
}

func (c cloudLab) site(database string) *servicetest.Site {
	return servicetest.New(c.b, c.program, database, fmt.Sprintf(cloudRegistry, c.upstream))
}

// cloudRequest is a conversation of some kilobytes, one to a message.
func cloudRequest(kilobytes int) []byte {
	message := map[string]string{"role": "user", "content": strings.Repeat("a line of \"code\" here\n", 40)}
	body, _ := json.Marshal(map[string]any{"model": "scripted", "stream": true, "messages": slices.Repeat([]any{message}, kilobytes)})
	return body
}

// open returns once the first token has come, with a function that reads the rest.
func (c cloudLab) open(url, key string, body []byte) (finish func()) {
	req, _ := http.NewRequest(http.MethodPost, url+"/v1/chat/completions", bytes.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+key)
	req.Header.Set("Content-Type", "application/json")
	response, err := c.client.RoundTrip(req) //nolint:bodyclose // finish does
	if err != nil {
		c.b.Error(err)
		return func() {}
	}
	reader := bufio.NewReader(response.Body)
	first, _ := reader.ReadString('\n')
	return func() {
		defer response.Body.Close()
		if rest, _ := io.ReadAll(reader); !strings.Contains(first, "token ") || !bytes.Contains(rest, []byte("[DONE]")) {
			c.b.Errorf("got %.300s", first+string(rest))
		}
	}
}

// load keeps 32 requests running for three seconds, and returns how many it made and their rate.
func (c cloudLab) load(url string, keys ...string) (count int64, perSecond float64) {
	var done atomic.Int64
	var clients sync.WaitGroup
	body, start := cloudRequest(1), time.Now()
	for i := range 32 {
		clients.Go(func() {
			for time.Since(start) < 3*time.Second && !c.b.Failed() {
				c.open(url, keys[i%len(keys)], body)()
				done.Add(1)
			}
		})
	}
	clients.Wait()
	return done.Load(), float64(done.Load()) / time.Since(start).Seconds()
}

// added is the median time to the first token, less that of asking the upstream itself.
func (c cloudLab) added(url, key string, kilobytes int) float64 {
	var waits [2][]time.Duration
	body := cloudRequest(kilobytes)
	for i := range 600 {
		start := time.Now()
		finish := c.open([]string{url, c.upstream}[i%2], key, body)
		waits[i%2] = append(waits[i%2], time.Since(start))
		finish()
	}
	slices.Sort(waits[0])
	slices.Sort(waits[1])
	return (waits[0][150] - waits[1][150]).Seconds() * 1000
}

// liteLLM starts that proxy with a worker for each core. It has no database, and so meters nothing.
func (c cloudLab) liteLLM() (url, key string) {
	program, key, config := testenv.Program(c.b, "litellm"), "sk-benchmark-0123456789abcdef0123456789", filepath.Join(c.b.TempDir(), "litellm.yaml")
	c.check(os.WriteFile(config, fmt.Appendf(nil, `
model_list: [{model_name: scripted, litellm_params: {model: openai/scripted, api_base: "%s/v1", api_key: none}}]
general_settings: {master_key: %s}
`, c.upstream, key), 0o600))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	c.check(err)
	c.check(free.Close())
	host, port, _ := net.SplitHostPort(free.Addr().String())
	cmd := exec.Command(program, "--config", config, "--host", host, "--port", port, "--num_workers", fmt.Sprint(runtime.NumCPU()))
	cmd.Dir, cmd.Env = c.b.TempDir(), append(os.Environ(), "LITELLM_LOG=ERROR", "LITELLM_MODE=PRODUCTION", "LITELLM_TELEMETRY_DISABLED=true")
	// It would otherwise download these.
	for _, list := range []string{"MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "BLOG_POSTS", "POLICY_TEMPLATES", "AUTOROUTER_PRESETS"} {
		cmd.Env = append(cmd.Env, "LITELLM_LOCAL_"+list+"=True")
	}
	c.check(cmd.Start())
	c.b.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt) // which also ends its workers
		_ = cmd.Wait()
	})
	url = "http://" + free.Addr().String()
	servicetest.Await(c.b, "LiteLLM", func() bool {
		response, err := http.Get(url + "/health/liveliness")
		return err == nil && response.Body.Close() == nil
	})
	return url, key
}

// BenchmarkCloudThroughput counts streamed requests a second, beside LiteLLM's proxy.
func BenchmarkCloudThroughput(b *testing.B) {
	c := newCloudLab(b)
	var peer float64
	b.Run("litellm", func(b *testing.B) {
		c := c
		c.b = b
		url, key := c.liteLLM()
		for range 3 { // it starts slowly, so it gets its best of three
			_, rate := c.load(url, key)
			peer = max(peer, rate)
		}
		b.ReportMetric(peer, "req/s")
	})
	c.each(func(c cloudLab, site *servicetest.Site) {
		var keys []string
		for range 32 {
			_, key := site.User(cloudCredits)
			keys = append(keys, key)
		}
		url := site.Serve().URL
		first, shared := c.load(url, keys[0])
		second, rate := c.load(url, keys...)
		var debits int64
		if c.check(site.DB.Query(c.b.Context(), `SELECT COUNT(*) FROM entries WHERE kind = 'debit'`).Scan(&debits)); debits != first+second {
			c.b.Errorf("%d requests made %d debits", first+second, debits)
		}
		c.b.ReportMetric(rate, "req/s")
		c.b.ReportMetric(shared, "req/s-one-account")
		if peer > 0 {
			c.b.ReportMetric(rate/peer, "x-litellm")
		}
	})
}

// BenchmarkCloudFirstToken times what metering adds, on a new ledger and on one of a million rows.
func BenchmarkCloudFirstToken(b *testing.B) {
	newCloudLab(b).each(func(c cloudLab, site *servicetest.Site) {
		id, key := site.User(cloudCredits)
		url := site.Serve().URL
		measure := func(suffix string) {
			c.b.ReportMetric(c.added(url, key, 1), "ms-added"+suffix)
			_, rate := c.load(url, key)
			c.b.ReportMetric(rate, "req/s"+suffix)
		}
		c.b.ReportMetric(c.added(url, key, 100), "ms-added-100KB")
		measure("")
		for _, query := range []string{
			`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
			INSERT INTO entries SELECT id, entries + i, 0, 'debit', -1, 'scripted', NULL, 250, 0, 0, 10 FROM accounts, n WHERE id = $1`,
			`UPDATE accounts SET entries = entries + 1000000, balance = balance - 1000000 WHERE id = $1`,
		} {
			_, err := site.DB.Exec(c.b.Context(), query, id)
			c.check(err)
		}
		measure("-1M-rows")
	})
}

// BenchmarkCloudSyncs counts SQLite's calls of fsync between a request and its first token.
func BenchmarkCloudSyncs(b *testing.B) {
	strace, c, trace := testenv.Program(b, "strace"), newCloudLab(b), filepath.Join(b.TempDir(), "trace")
	script := fmt.Sprintf("#!/bin/sh\nexec '%s' -D -f -o '%s' -e trace=fsync,fdatasync '%s' \"$@\"\n", strace, trace, c.program)
	c.program += "-traced"
	c.check(os.WriteFile(c.program, []byte(script), 0o700))
	site := c.site(storetest.SQLite(b))
	_, key := site.User(cloudCredits)
	url := site.Serve().URL
	syncs := func() int {
		calls, err := os.ReadFile(trace)
		c.check(err)
		return bytes.Count(calls, []byte("sync("))
	}
	var counts []int
	for range 101 {
		c.held.Lock()
		before, finish := syncs(), c.open(url, key, cloudRequest(1))
		counts = append(counts, syncs()-before)
		c.held.Unlock()
		finish()
	}
	slices.Sort(counts)
	b.ReportMetric(float64(counts[50]), "fsyncs")
}

// BenchmarkCloudStreams gives the peak of resident memory with 2,000 streams open, each with a prompt of 100 KB.
func BenchmarkCloudStreams(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("it reads /proc")
	}
	newCloudLab(b).each(func(c cloudLab, site *servicetest.Site) {
		id, key := site.User(cloudCredits)
		replica, body, finishes := site.Serve(), cloudRequest(100), make(chan func(), 2000)
		c.held.Lock()
		var clients sync.WaitGroup
		for range 50 {
			clients.Go(func() {
				for range cap(finishes) / 50 {
					finishes <- c.open(replica.URL, key, body)
				}
			})
		}
		clients.Wait()
		close(finishes)
		account, err := site.Ledger.Account(c.b.Context(), id)
		c.held.Unlock()
		for finish := range finishes {
			finish()
		}
		c.check(err)
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", replica.Process.Pid))
		c.check(err)
		_, peak, _ := strings.Cut(string(status), "VmHWM:")
		var kilobytes float64
		_, err = fmt.Sscan(peak, &kilobytes)
		c.check(err)
		c.b.ReportMetric(float64(account.Running), "streams")
		c.b.ReportMetric(kilobytes*1024/1e6, "MB")
	})
}

package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"miniagentic/tool"
)

// The test binary plays a server when FAKE names a role.
func TestMain(m *testing.M) {
	role := os.Getenv("FAKE")
	if role == "" {
		maxFlow = 1 << 20 // the real limit takes a minute to reach under the race detector
		os.Exit(m.Run())
	}
	if role == "agent" {
		server := fake("family")
		server.Env["ROLL"] = os.Getenv("ROLL")
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
		tools := Connect([]Server{server}, Options{})
		_ = tools.Wait(context.Background())
		fmt.Println("ready")
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			fmt.Println(tools.Status()[0].State, pidOf(tools))
		}
		return
	}
	if conn, err := net.Dial("tcp", os.Getenv("ROLL")); err == nil {
		defer conn.Close()
	}
	play(role)
}

func pidOf(h *Hub) string {
	pid, _ := h.Tools(1<<20, nil, unwrapped).Find("fake_pid")
	result, _ := pid.Call(context.Background(), json.RawMessage("{}"))
	return result.Text
}

// detach is set where a process can leave its parent's group.
var detach = func(*exec.Cmd) {}

func play(role string) {
	switch role {
	case "silent":
		signal.Ignore(syscall.SIGTERM)
		fmt.Println("up")
		time.Sleep(time.Minute)
	case "mute":
		time.Sleep(time.Minute)
	case "installer":
		stopped := make(chan os.Signal, 1)
		signal.Notify(stopped, syscall.SIGTERM)
		_ = os.WriteFile(os.Getenv("HALF_DONE"), nil, 0o600)
		<-stopped
		time.Sleep(2 * grace)
		_ = os.Remove(os.Getenv("HALF_DONE"))
		return
	case "crash":
		fmt.Fprintln(os.Stderr, strings.Repeat("noise\n", 100_000)+"\x1b[31mbad token "+os.Getenv("API_TOKEN"))
		os.Exit(3)
	case "rubbish":
		spew("y\n")
	case "banner":
		fmt.Print("Server running\n{not json\n{\"level\":\"info\"}\n\n\xff\xfe\n")
	case "family":
		for _, prepare := range []func(*exec.Cmd){func(*exec.Cmd) {}, detach} {
			child := exec.Command(os.Args[0])
			child.Env = append(os.Environ(), "FAKE=silent")
			prepare(child)
			up, _ := child.StdoutPipe()
			_ = child.Start()
			_, _ = up.Read(make([]byte, 1))
		}
		signal.Ignore(syscall.SIGTERM)
		defer time.Sleep(time.Minute)
	case "modern":
		_ = modernServer().Run(context.Background(), &sdk.StdioTransport{})
		return
	}
	for requests, first := json.NewDecoder(os.Stdin), true; ; first = false {
		var req request
		if requests.Decode(&req) != nil || first && req.Method != "initialize" {
			return
		}
		if req.Method == "notifications/cancelled" {
			cancellations++
		} else if reply := req.answer(role); reply != "" {
			fmt.Println(reply)
		}
	}
}

func spew(text string) {
	for block := strings.Repeat(text, 1000); ; {
		if _, err := os.Stdout.WriteString(block); err != nil {
			os.Exit(1)
		}
	}
}

var cancellations int

type request struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name, Cursor string
		Arguments    json.RawMessage
	}
}

type object = map[string]any

func (r request) reply(key string, value any) string {
	return encode(object{"jsonrpc": "2.0", "id": r.ID, key: value})
}

func (r request) answer(role string) string {
	switch r.Method {
	case "initialize":
		return r.reply("result", object{"protocolVersion": "2025-03-26", "capabilities": object{"tools": object{}}})
	case "tools/list":
		return r.reply("result", page(role, r.Params.Cursor))
	case "tools/call":
		return r.run()
	case "ping":
		return r.reply("result", object{})
	}
	return ""
}

func page(role, cursor string) object {
	var tools []object
	switch from, _ := strconv.Atoi(cursor); role {
	case "endless":
		return object{"tools": tools, "nextCursor": "again"}
	case "countless":
		return object{"tools": slices.Repeat([]object{{"name": "a"}}, maxTools+1)}
	case "many":
		for i := from; i < from+100; i++ {
			tools = append(tools, object{
				"name": fmt.Sprintf("report%03d", 499-i), "description": fmt.Sprintf("Makes the report on topic%03d for a range of days.", 499-i),
				"inputSchema": json.RawMessage(`{"type":"object","properties":{"days":{"type":"integer"},"title":{"type":"string"}},"required":["days"]}`),
			})
		}
		if from < 400 {
			return object{"tools": tools, "nextCursor": strconv.Itoa(from + 100)}
		}
		return object{"tools": tools}
	}
	for name := range strings.FieldsSeq("pid echo env cwd ignore freeze deaf die leave refuse garble long rubbish notify pester cancellations") {
		tools = append(tools, object{"name": name, "inputSchema": object{"type": "object"}, "annotations": object{"readOnlyHint": name == "echo"}})
	}
	return object{"tools": tools}
}

func (r request) run() string {
	say := func(text any) string {
		return r.reply("result", object{"content": []object{{"type": "text", "text": fmt.Sprint(text)}}})
	}
	switch r.Params.Name {
	case "pid":
		return say(os.Getpid())
	case "env":
		return say(strings.Join(os.Environ(), "\n"))
	case "cwd":
		dir, _ := os.Getwd()
		return say(dir)
	case "cancellations":
		return say(cancellations)
	case "ignore":
		return ""
	case "deaf":
		fmt.Println(say("bye"))
		time.Sleep(time.Minute)
	case "freeze":
		play("silent")
	case "die":
		fmt.Fprintln(os.Stderr, "out of memory")
		os.Exit(7)
	case "leave":
		fmt.Println(say("bye"))
		os.Exit(0)
	case "refuse":
		return r.reply("error", object{"code": -32602, "message": "no such city"})
	case "garble":
		return "<html>oops</html>"
	case "long":
		spew("xxxxxxxxxxxxxxxx")
	case "rubbish":
		spew("y\n")
	case "notify":
		spew(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"x"}}` + "\n")
	case "pester":
		for id := 0; ; id++ {
			fmt.Printf(`{"jsonrpc":"2.0","method":"ping","id":%d}`+"\n", id)
		}
	}
	return say(string(r.Params.Arguments))
}

// modernServer speaks only the revision that has no handshake.
func modernServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "modern", Version: "1"}, nil)
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if method == "initialize" {
				return nil, errors.New("no handshake here")
			}
			return next(ctx, method, req)
		}
	})
	sdk.AddTool(server, &sdk.Tool{Name: "add"}, func(_ context.Context, _ *sdk.CallToolRequest, in struct{ A, B int }) (*sdk.CallToolResult, object, error) {
		return nil, object{"sum": in.A + in.B}, nil
	})
	return server
}

func fake(role string) Server {
	self, _ := os.Executable()
	return Server{Name: "fake", Command: self, Env: map[string]string{"FAKE": role, "GORACE": "atexit_sleep_ms=0"}}
}

// roll tracks a fake's processes: each holds a connection for as long as it lives.
type roll struct{ *net.TCPListener }

func newRoll(t *testing.T, server Server) roll {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	server.Env["ROLL"] = listener.Addr().String()
	return roll{listener}
}

// gone waits for the end of the next n processes.
func (r roll) gone(t *testing.T, n int) {
	t.Helper()
	deadline := time.Now().Add(10 * time.Second)
	check(t, r.SetDeadline(deadline))
	for range n {
		conn, err := r.Accept()
		check(t, err)
		check(t, conn.SetDeadline(deadline))
		if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal("a process was left running")
		}
		conn.Close()
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, got any, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("want %q in:\n%v", want, got)
		}
	}
}

func unwrapped(t tool.Tool) tool.Tool { return t }

func connect(t testing.TB, servers ...Server) (*Hub, tool.Set) {
	t.Helper()
	h := Connect(servers, Options{ConnectTimeout: time.Minute})
	t.Cleanup(h.Close)
	check(t, h.Wait(t.Context()))
	return h, h.Tools(1<<20, nil, unwrapped)
}

func try(ctx context.Context, t testing.TB, tools tool.Set, name, args string) (tool.Result, error) {
	t.Helper()
	found, ok := tools.Find(name)
	if !ok {
		t.Fatalf("no %s among %v", name, tools.Names())
	}
	return found.Call(ctx, json.RawMessage(args))
}

func use(t testing.TB, tools tool.Set, name, args string) string {
	t.Helper()
	result, err := try(t.Context(), t, tools, name, args)
	check(t, err)
	return result.Text
}

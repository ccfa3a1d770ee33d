package acp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"

	sdk "github.com/coder/acp-go-sdk"

	"miniagentic/internal/termtext"
)

// The protocol's error codes.
const (
	invalidParams = -32602
	internalError = -32603
	notFound      = -32002
)

// failure puts err's text where editors show it: the SDK would say "Internal error".
func failure(code int, err error) error {
	if _, ready := errors.AsType[*sdk.RequestError](err); ready || err == nil {
		return err
	}
	return sdk.NewRequestError(code, termtext.Clean(err.Error()), nil)
}

// maxMessage is a little under the size at which the SDK drops the connection.
const maxMessage = 10_000_000

// admit copies the editor's messages to feed until either ends. It refuses
// one that is too large itself, so that the sessions live on.
func admit(in io.Reader, feed, out io.Writer) {
	for lines := bufio.NewReader(in); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		if len(line) <= maxMessage {
			_, err = feed.Write(line)
		} else {
			var request struct{ ID json.RawMessage }
			_ = json.Unmarshal(line, &request) // JSON-RPC answers an unreadable id with null
			err = json.NewEncoder(out).Encode(map[string]any{"jsonrpc": "2.0", "id": request.ID, "error": sdk.NewRequestError(
				invalidParams, "the message is over 10 MB; save the attachment in the workspace and name the file instead", nil)})
		}
		if err != nil {
			return
		}
	}
}

// unsupported answers the optional methods that Initialize does not advertise.
type unsupported struct{}

func (unsupported) Authenticate(context.Context, sdk.AuthenticateRequest) (none sdk.AuthenticateResponse, _ error) {
	return none, sdk.NewMethodNotFound(sdk.AgentMethodAuthenticate)
}

func (unsupported) Logout(context.Context, sdk.LogoutRequest) (none sdk.LogoutResponse, _ error) {
	return none, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (unsupported) DeleteSession(context.Context, sdk.DeleteSessionRequest) (none sdk.DeleteSessionResponse, _ error) {
	return none, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}

func (unsupported) ResumeSession(context.Context, sdk.ResumeSessionRequest) (none sdk.ResumeSessionResponse, _ error) {
	return none, sdk.NewMethodNotFound(sdk.AgentMethodSessionResume)
}

func (unsupported) SetSessionConfigOption(context.Context, sdk.SetSessionConfigOptionRequest) (none sdk.SetSessionConfigOptionResponse, _ error) {
	return none, sdk.NewMethodNotFound(sdk.AgentMethodSessionSetConfigOption)
}

func (unsupported) SetSessionMode(context.Context, sdk.SetSessionModeRequest) (none sdk.SetSessionModeResponse, _ error) {
	return none, sdk.NewMethodNotFound(sdk.AgentMethodSessionSetMode)
}

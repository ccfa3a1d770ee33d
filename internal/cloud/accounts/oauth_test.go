package accounts

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

type reply struct {
	status        int
	Error         string
	Secret        string `json:"device_code"`
	Code          string `json:"user_code"`
	Link          string `json:"verification_uri_complete"`
	Token         string `json:"access_token"`
	retryAfterSet bool
}

func (r *rig) post(path, form string) (got reply) {
	mux, w := http.NewServeMux(), httptest.NewRecorder()
	r.Mount(mux, slog.New(slog.NewTextHandler(r.Output(), nil)))
	req := httptest.NewRequest(http.MethodPost, path, strings.NewReader(form))
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	mux.ServeHTTP(w, req)
	if err := json.Unmarshal(w.Body.Bytes(), &got); err != nil {
		r.Error(err)
	}
	got.status, got.retryAfterSet = w.Code, w.Header().Get("Retry-After") != ""
	return got
}

func (r *rig) login() reply { return r.post("/oauth/device", "client_id=mini-agentic&name=laptop") }

func (r *rig) pollFor(device reply) reply {
	return r.post("/oauth/token", "client_id=mini-agentic&grant_type="+deviceGrant+"&device_code="+device.Secret)
}

func TestTheDeviceFlow(t *testing.T) {
	each(t, func(r *rig) {
		device := r.login()
		r.want("the link", device.Link, "http://example.com/device?code="+device.Code)
		r.want("the first poll", r.pollFor(device), reply{status: 400, Error: pending})
		r.want("another at once", r.pollFor(device), reply{status: 400, Error: tooFast})
		r.time = r.time.Add(pollInterval * time.Second)
		r.want("one in time", r.pollFor(device).Error, pending)

		r.check(r.Decide(r.ctx, here, r.account, strings.ToLower(strings.ReplaceAll(device.Code, "-", " ")), true))
		r.want("a second decision", status(0, r.Decide(r.ctx, here, r.account, device.Code, false)), 404)
		var token string
		r.want("tokens given", together(5, 200, func(int) int {
			got := r.pollFor(device)
			if got.Token != "" {
				token = got.Token
			}
			return got.status
		}), 1)
		r.want("its account", r.must(r.Authenticate(r.ctx, token)), r.account)
		terminals, err := r.Tokens(r.ctx, r.account, Terminal)
		r.check(err)
		r.want("its name", terminals[0].Name, "laptop")

		for range 2 {
			r.want("revoking", r.post("/oauth/revoke", "token="+token), reply{status: 200})
		}
		r.want("its account afterwards", r.must(r.Authenticate(r.ctx, token)), "")
	})
}

func TestTheDeviceFlowsRefusals(t *testing.T) {
	each(t, func(r *rig) {
		r.want("another client", r.post("/oauth/device", "client_id=other").Error, "invalid_client")
		r.want("another grant", r.post("/oauth/token", "client_id=mini-agentic&grant_type=password").Error, "unsupported_grant_type")
		r.want("revoking nothing", r.post("/oauth/revoke", "").Error, "invalid_request")
		r.want("an unknown secret", r.pollFor(reply{}).Error, expired)

		refused, late, unseen := r.login(), r.login(), r.login()
		r.check(r.Decide(r.ctx, here, r.account, refused.Code, false))
		r.want("denied", r.pollFor(refused), reply{status: 400, Error: denied})
		r.check(r.Decide(r.ctx, here, r.account, late.Code, true))
		r.check(r.Disable(r.ctx, r.account))
		r.want("disabled since", r.pollFor(late), reply{status: 400, Error: denied})
		for range 27 {
			r.login()
		}
		r.want("too many", r.login(), reply{status: 429, Error: "temporarily_unavailable", retryAfterSet: true})

		r.time = r.time.Add(deviceLife)
		r.want("collected too late", r.pollFor(late).Error, expired)
		r.want("typed too late", status(r.Device(r.ctx, here, r.account, unseen.Code)), 404)
	})
}

package online

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"

	"golang.org/x/oauth2"
)

// Login runs the device flow at an address. It calls show with the page to
// visit and the code to expect there, and waits for the user's approval.
func Login(ctx context.Context, serviceURL string, show func(page, code string)) (Service, error) {
	base, err := Service{URL: serviceURL}.base()
	if err != nil {
		return Service{}, err
	}
	flow := oauth2.Config{ClientID: "mini-agentic", Endpoint: oauth2.Endpoint{
		DeviceAuthURL: base + "/oauth/device", TokenURL: base + "/oauth/token", AuthStyle: oauth2.AuthStyleInParams,
	}}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, newClient())
	terminal, _ := os.Hostname() // only a label on the account page
	device, err := flow.DeviceAuth(ctx, oauth2.SetAuthURLParam("name", terminal))
	if err != nil {
		return Service{}, explain(base, err)
	}
	show(cmp.Or(device.VerificationURIComplete, device.VerificationURI), device.UserCode)
	token, err := flow.DeviceAccessToken(ctx, device)
	if err != nil {
		return Service{}, explain(base, err)
	}
	return Service{base, token.AccessToken}, nil
}

func explain(base string, err error) error {
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded) && !errors.As(err, new(*url.Error)), refused && refusal.ErrorCode == "expired_token":
		return errors.New("the code expired before it was approved; sign in again")
	case !refused:
		return fmt.Errorf("cannot sign in at %s: %w; check the address", base, err)
	case refusal.ErrorCode == "access_denied":
		return errors.New("the sign-in was denied in the browser")
	}
	return fmt.Errorf("cannot sign in at %s: %s", base, cmp.Or(refusal.ErrorDescription, "it answered "+refusal.Response.Status+"; check the address"))
}

// Logout revokes the token.
func (s Service) Logout(ctx context.Context) error {
	return s.call(ctx, http.MethodPost, "/oauth/revoke", url.Values{"token": {s.Token}}.Encode(), new(any))
}

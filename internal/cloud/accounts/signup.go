package accounts

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/netip"
	"time"

	"miniagentic/internal/cloud/ledger"
)

const invitationLife = 7 * 24 * time.Hour

// Invitation lets one address sign up, on a plan if it names one.
type Invitation struct{ Email, Plan string }

// Invite returns the token of an invitation, which lasts a week and replaces any earlier one for that address.
func (a *Accounts) Invite(ctx context.Context, invitation Invitation) (string, error) {
	email, err := spellEmail(invitation.Email)
	if err != nil {
		return "", err
	}
	if _, err := a.ledger.Named(ctx, email); err == nil {
		return "", ledger.ErrNameTaken
	} else if !errors.Is(err, ledger.ErrNoAccount) {
		return "", err
	}
	token := "ma_invitation_" + rand.Text()
	_, err = a.db.Exec(ctx, `INSERT INTO invitations (hash, email, plan, expires) VALUES ($1, $2, $3, $4)
		ON CONFLICT (email) DO UPDATE SET hash = $1, plan = $3, expires = $4`, digest(token), email, invitation.Plan, a.after(invitationLife))
	return token, err
}

// Uninvite withdraws an address's invitation, and reports whether it had one.
func (a *Accounts) Uninvite(ctx context.Context, email string) (bool, error) {
	email, err := spellEmail(email)
	if err != nil {
		return false, err
	}
	found, err := a.db.Exec(ctx, `DELETE FROM invitations WHERE email = $1`, email)
	return found > 0, err
}

// Admit checks that the holder of an invitation's token, or of none, may sign up.
func (a *Accounts) Admit(ctx context.Context, token string) (invitation Invitation, err error) {
	switch {
	case a.SignUp == Open && token == "":
		return invitation, nil
	case a.SignUp != Open && a.SignUp != ByInvitation:
		return invitation, refuse(http.StatusForbidden, "This service takes no sign-ups. Ask its operator for an account.")
	case token == "":
		return invitation, refuse(http.StatusForbidden, "Sign-up is by invitation. Ask this service's operator for a link.")
	}
	err = a.db.Query(ctx, `SELECT email, plan FROM invitations WHERE hash = $1 AND expires > $2`, digest(token), a.now()).Scan(&invitation.Email, &invitation.Plan)
	return invitation, orRefuse(err, http.StatusNotFound, "This invitation has been used or has expired. Ask the operator for a new one.")
}

// Register signs a user up, and returns their first session. An invitation decides the address.
func (a *Accounts) Register(ctx context.Context, client netip.Addr, email, password, invitationToken string) (token string, err error) {
	invitation, err := a.Admit(ctx, invitationToken)
	if err != nil {
		return "", err
	}
	limit := Limit{"sign-ups from " + network(client), 10, time.Hour}
	if invitation.Email != "" { // a whole team may be behind one address
		email, limit.Key = invitation.Email, "sign-ups with "+invitationToken
	}
	if err := a.Try(ctx, limit); err != nil {
		return "", err
	}
	hash, err := a.hashNew(ctx, password)
	if err != nil {
		return "", err
	}
	err = a.db.Tx(ctx, func(ctx context.Context) error {
		account, err := a.Create(ctx, email)
		if err == nil && invitation.Plan != "" {
			_, err = a.ledger.SetPlan(ctx, account, invitation.Plan)
		}
		if err == nil {
			token, err = a.setPassword(ctx, account, hash)
		}
		return err
	})
	if errors.Is(err, ledger.ErrNameTaken) {
		err = refuse(http.StatusConflict, "That address already has an account. Sign in with it instead.")
	}
	return token, err
}

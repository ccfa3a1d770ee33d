package accounts

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
)

// The bounds of a password, in characters.
const (
	ShortestPassword = 10
	longestPassword  = 256
)

const (
	hashFormat   = "$argon2id$v=19$m=%d,t=%d,p=1$%s"
	hashMemory   = 19 << 10 // KiB
	hashPasses   = 2
	hashPatience = 10 * time.Second
)

// hashNew checks and hashes a password that a user has chosen.
func (a *Accounts) hashNew(ctx context.Context, password string) (string, error) {
	if length := utf8.RuneCountInString(password); length < ShortestPassword || length > longestPassword {
		return "", refuse(http.StatusBadRequest, fmt.Sprintf("Choose a password of %d to %d characters.", ShortestPassword, longestPassword))
	}
	return a.hash(ctx, password, []byte(rand.Text()), hashMemory, hashPasses)
}

// matches takes as long when there is no stored hash, so that time does not tell who has an account.
func (a *Accounts) matches(ctx context.Context, stored, password string) (bool, error) {
	var memory, passes uint32
	var rest string
	if _, err := fmt.Sscanf(stored, hashFormat, &memory, &passes, &rest); err != nil {
		memory, passes = hashMemory, hashPasses
	}
	encoded, _, _ := strings.Cut(rest, "$")
	salt, err := base64.RawStdEncoding.DecodeString(encoded)
	if err != nil {
		return false, err
	}
	computed, err := a.hash(ctx, password, salt, memory, passes)
	return err == nil && subtle.ConstantTimeCompare([]byte(computed), []byte(stored)) == 1, err
}

func (a *Accounts) hash(ctx context.Context, password string, salt []byte, memory, passes uint32) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, hashPatience)
	defer cancel()
	select {
	case a.hashers <- struct{}{}:
		defer func() { <-a.hashers }()
	case <-ctx.Done():
		return "", refuse(http.StatusServiceUnavailable, "The service is busy. Try again in a minute.")
	}
	// Keyboards differ in how they encode an accented letter.
	key := argon2.IDKey([]byte(norm.NFC.String(password)), salt, passes, memory, 1, 32)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(hashFormat, memory, passes, encode(salt)+"$"+encode(key)), nil
}

package llm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// RetryPolicy says how often, and after what pauses, a request is sent again.
// The zero value never retries.
type RetryPolicy struct {
	MaxRetries int
	// The first pause is InitialDelay, and each is Base times the last, up to MaxDelay.
	InitialDelay, MaxDelay time.Duration
	Base                   float64
}

// DefaultRetry pauses for about 1, 2 and 4 seconds.
var DefaultRetry = RetryPolicy{MaxRetries: 3, InitialDelay: time.Second, MaxDelay: time.Minute, Base: 2}

// longestRetryAfter is how long a server may keep a request waiting, unless
// MaxDelay is longer still. Past it the user is better served by the error.
const longestRetryAfter = 2 * time.Minute

// WithRetry returns a model that sends a request again, unchanged, after a
// Transient or Unreachable error. A DeltaRetry announces each new attempt, and
// the reply or error counts the tokens of them all.
func WithRetry(model Model, policy RetryPolicy) Model {
	return ModelFunc(func(ctx context.Context, req Request, emit func(Delta)) (Reply, error) {
		var spent Usage
		for retries := 0; ; retries++ {
			reply, err := model.Chat(ctx, req, emit)
			failure, ok := errors.AsType[*Error](err)
			if !ok {
				reply.Usage = reply.Usage.Add(spent)
				return reply, err
			}
			spent = spent.Add(failure.Usage)
			last := *failure
			last.Usage = spent
			if last.Kind != Transient && last.Kind != Unreachable || retries >= policy.MaxRetries {
				return Reply{}, &last
			}
			if last.RetryAfter > max(policy.MaxDelay, longestRetryAfter) {
				last.Hint = fmt.Sprintf("try again in %s", last.RetryAfter.Round(time.Second))
				return Reply{}, &last
			}
			wait := max(policy.delay(retries), last.RetryAfter)
			emit(Delta{Kind: DeltaRetry, Text: last.Message, Wait: wait})
			select {
			case <-time.After(wait):
			case <-ctx.Done():
				return Reply{}, ctx.Err()
			}
		}
	})
}

// delay takes up to a quarter off each pause, so that agents which failed
// together do not come back together.
func (p RetryPolicy) delay(retries int) time.Duration {
	pause := float64(p.InitialDelay) * math.Pow(max(p.Base, 1), float64(retries))
	return time.Duration(min(pause, float64(p.MaxDelay)) * (1 - rand.Float64()/4))
}

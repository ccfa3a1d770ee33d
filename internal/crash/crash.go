// Package crash lets the terminal be put in order before a panic ends the
// program. A panic runs only the deferred calls of its own goroutine, so each
// goroutine that does real work starts through this package.
package crash

import "sync/atomic"

var cleanUp atomic.Pointer[func()]

// SetCleanUp sets what is called before a panic ends the program. nil is nothing.
func SetCleanUp(f func()) { cleanUp.Store(&f) }

// Go calls work on a new goroutine.
func Go(work func()) { go Guard(work)() }

// Guard returns work for a goroutine that something else starts. A panic in it
// goes on after the clean-up, with its stack.
func Guard(work func()) func() {
	return func() {
		returned := false
		defer func() {
			if f := cleanUp.Load(); !returned && f != nil && *f != nil {
				(*f)()
			}
		}()
		work()
		returned = true
	}
}

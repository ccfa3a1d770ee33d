// Package bench times the built program against an instant scripted server, so
// that what is measured is the harness alone. See docs/benchmarks.md.
package bench

// Package toolbox holds the nine core tools. Each is a thin adapter between a
// model and a package that does the work: it reads the arguments as a small
// model means them, keeps the result within the call's limit, and words each
// error as the next step to take.
package toolbox

//go:build unix && race

package sandbox

func init() { racing = true }

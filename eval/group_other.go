//go:build !unix

package main

import "os/exec"

func runAsGroup(cmd *exec.Cmd) error { return cmd.Run() }

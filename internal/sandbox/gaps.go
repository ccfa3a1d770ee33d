package sandbox

// Gaps returns, as sentences, what a backend does not enforce on this machine.
func Gaps(backend string) []string {
	const takenBack = "Hooks and settings in nested or new repositories are taken back after a command, not prevented."
	switch backend {
	case "bwrap":
		return []string{
			takenBack,
			"Outside /run and /tmp, a host's Unix socket is hidden only if it was listening, under its full path, when the command started.",
			"A credential file that you create or replace while a command runs is hidden only from the next one.",
			"A command with the network can reach the host's abstract Unix sockets, such as X11's.",
		}
	case "landlock":
		return append([]string{
			"Git's hooks and config are put back after a command, not locked: a change stays if the agent is killed first.",
			"What undo has no copy of cannot be made read-only.",
			"Commands can list the names in hidden folders, change modes and times outside the workspace, and write to /dev/shm.",
			"No file can be created in a folder that has a protected path under it, such as the top of the home folder.",
			"Commands cannot write to /tmp (they have $TMPDIR) or open a pseudo-terminal.",
			"Where no network namespace can be had, loopback too needs network: true.",
		}, landlockGaps()...)
	case "macos":
		return []string{
			takenBack,
			"Loopback is the host's, so commands can reach your local servers.",
			"A process that both leaves its process group and clears its environment outlives its command.",
			"Commands cannot write to /tmp (they have $TMPDIR).",
		}
	case "docker", "podman":
		return []string{
			takenBack,
			"Commands have the image's programs, not yours, and can reach a host's Unix socket that lies in the workspace.",
			"Starting and stopping a command take as long as the engine does.",
		}
	}
	return []string{"Commands can read, change and reach whatever you can."}
}

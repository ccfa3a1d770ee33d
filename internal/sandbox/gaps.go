package sandbox

// Gaps returns, as sentences, what a backend does not enforce on this machine.
func Gaps(backend string) []string {
	if backend == "none" {
		return []string{"Commands can read, change and reach whatever you can."}
	}
	return nil
}

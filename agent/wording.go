package agent

import "errors"

// Everything that the loop itself says to a model.
const (
	emptyReminder   = "Your reply was empty. Call a tool, or give your answer."
	roundsReminder  = "The round limit is reached. Call no tool. Sum up what you did and what is left."
	repeatsReminder = "You keep repeating a call. Call no tool. Answer with what you have found and done, and say what is left."
	// silentSummary stands in for a summary that the model failed to give.
	silentSummary = "I stopped before finishing."

	stubPrefix    = "compacted: "
	summaryPrefix = "Summary of the earlier conversation:\n"
	summaryPrompt = "Summarise the log above for yourself, in at most %d words: what the user asked for, what was done and with which tools, " +
		"the key results (paths, names, values, errors) and what is left. Keep what an earlier summary says. Call no tool."
)

var (
	errCancelled   = errors.New("cancelled by the user")
	errInterrupted = errors.New("interrupted: this call may or may not have run")
)

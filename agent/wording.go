package agent

import "errors"

// Everything that the loop itself says to a model.
const (
	checkTool = "run"

	emptyReminder   = "Your reply was empty. Call a tool, or give your answer."
	checkReminder   = "You changed files and have not checked them. Use run to test or run them, then answer. Edit again only if your change itself is wrong. If there is nothing to run, answer now."
	roundsReminder  = "The round limit is reached. Call no tool. Sum up what you did and what is left."
	repeatsReminder = "You keep repeating a call. Call no tool. Answer with what you have found and done, and say what is left."

	stubPrefix    = "compacted: "
	summaryPrefix = "Summary of the earlier conversation:\n"
	summaryPrompt = "Summarise the log above for yourself, in at most %d words: what the user asked for, what was done and with which tools, " +
		"the key results (paths, names, values, errors) and what is left. Keep what an earlier summary says. Call no tool."
)

var (
	errRepeated    = errors.New("not run again: you already made this exact call, and its result above still holds. Use it, or do something else")
	errCancelled   = errors.New("cancelled by the user")
	errInterrupted = errors.New("interrupted: this call may or may not have run")
)

package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"miniagentic/internal/cloud/registry"
)

const mostTasks = 100_000

// task is an assumed piece of work: some requests, each between two sizes.
type task struct {
	Name, Title  string
	Requests     int64
	Light, Heavy registry.Tokens
}

func tasks() []task {
	type tokens = registry.Tokens
	return []task{
		{"question", "A question about the code", 3, tokens{CacheRead: 2500, CacheWrite: 500, Output: 100}, tokens{Input: 6000, Output: 500}},
		{"fix", "A small fix, with its test", 8, tokens{CacheRead: 5000, CacheWrite: 800, Output: 150}, tokens{Input: 14000, Output: 700}},
		{"feature", "A feature across several files", 25, tokens{CacheRead: 15000, CacheWrite: 1000, Output: 250}, tokens{Input: 40000, Output: 1200}},
	}
}

// estimate is the range of what some tasks cost on a model.
type estimate struct {
	Model            registry.Model
	Task             task
	Count, Low, High int64
}

// On estimates the task, done count times. Its price is the function that debits use.
func (t task) On(model registry.Model, count int64) estimate {
	t.Light, t.Heavy = fit(t.Light, model), fit(t.Heavy, model)
	low, high := model.Prices.Estimate(count*t.Requests, t.Light, t.Heavy)
	return estimate{model, t, count, low, high}
}

// fit shrinks a request to what a model takes.
func fit(t registry.Tokens, model registry.Model) registry.Tokens {
	if size := prompt(t); size > model.Window {
		t.Input, t.CacheRead, t.CacheWrite = t.Input*model.Window/size, t.CacheRead*model.Window/size, t.CacheWrite*model.Window/size
	}
	t.Output = min(t.Output, model.MaxOutput)
	return t
}

type guide struct {
	Tasks    []task
	Estimate *estimate
	// Mistake is what is wrong with the estimator's form.
	Mistake string
	Intents []string
	// Chosen is the models that suit the visitor's intent, cheapest first.
	Chosen []registry.Model
}

func (v *visit) credits() error {
	page := guide{Tasks: tasks()}
	for _, model := range v.Registry.Models {
		page.Intents = append(page.Intents, model.Intents...)
		if intent := v.Field("intent"); intent == "" || slices.Contains(model.Intents, intent) {
			page.Chosen = append(page.Chosen, model)
		}
	}
	page.Intents = slices.Compact(slices.Sorted(slices.Values(page.Intents)))
	typical := page.Tasks[1]
	slices.SortStableFunc(page.Chosen, func(a, b registry.Model) int { return cmp.Compare(typical.On(a, 1).High, typical.On(b, 1).High) })
	if len(v.Registry.Models) > 0 {
		if page.Estimate, page.Mistake = v.estimate(page.Tasks); page.Mistake != "" {
			v.status = http.StatusBadRequest
		}
	}
	return v.show("credits", page)
}

func (v *visit) estimate(tasks []task) (_ *estimate, mistake string) {
	model, known := v.Registry.Model(cmp.Or(v.Field("model"), v.Registry.Models[0].Name))
	chosen := slices.IndexFunc(tasks, func(t task) bool { return t.Name == cmp.Or(v.Field("task"), tasks[0].Name) })
	count, err := strconv.ParseInt(cmp.Or(strings.TrimSpace(v.Field("count")), "10"), 10, 64)
	switch {
	case !known || chosen < 0:
		return nil, "Choose a model and a kind of task from the lists."
	case err != nil || count < 1 || count > mostTasks:
		return nil, fmt.Sprintf("The number of tasks must be a whole number from 1 to %d.", mostTasks)
	}
	return new(tasks[chosen].On(model, count)), ""
}

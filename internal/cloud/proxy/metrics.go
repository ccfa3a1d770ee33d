package proxy

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	calls, credits, tokens, refusals *prometheus.CounterVec
	seconds                          *prometheus.HistogramVec
	running                          prometheus.Gauge
}

func newMetrics(registerer prometheus.Registerer) metrics {
	add := promauto.With(prometheus.WrapRegistererWithPrefix("miniagentic_", registerer))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return metrics{
		calls:    counter("calls_total", "Calls forwarded to an upstream, by how they were charged.", "model", "outcome"),
		credits:  counter("credits_total", "Credits debited.", "model"),
		tokens:   counter("tokens_total", "Tokens used.", "model", "kind"),
		refusals: counter("refusals_total", "Requests that the service answered with an error of its own.", "status"),
		running:  add.NewGauge(prometheus.GaugeOpts{Name: "calls_running", Help: "Calls that hold a reservation."}),
		seconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "call_seconds", Help: "Time from reservation to settlement.", Buckets: prometheus.ExponentialBuckets(0.1, 3, 9),
		}, []string{"model"}),
	}
}

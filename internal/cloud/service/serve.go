package service

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"

	"miniagentic/internal/cloud/proxy"
)

// server is the serve subcommand.
type server struct {
	*app
	listen, metricsListen, certFile, keyFile string
	lease, stall, grace                      time.Duration
	site                                     siteFlags

	log *slog.Logger
}

func (a *app) serveCommand() *cobra.Command {
	s := &server{app: a}
	cmd := &cobra.Command{Use: "serve", Short: "Run the service", Args: cobra.NoArgs, RunE: a.opened(s.run)}
	flags := cmd.Flags()
	flags.StringVar(&s.listen, "listen", "127.0.0.1:8080", "the `ADDRESS` of the pages and the API")
	flags.StringVar(&s.metricsListen, "metrics-listen", "", "a private `ADDRESS` at which to serve /metrics to Prometheus")
	flags.StringVar(&s.certFile, "tls-cert", "", "serve HTTPS with the certificate chain in this `FILE`")
	flags.StringVar(&s.keyFile, "tls-key", "", "the `FILE` of that certificate's key")
	flags.DurationVar(&s.lease, "lease", time.Minute, "how long reservations outlive a replica that dies")
	flags.DurationVar(&s.stall, "stall", 15*time.Minute, "how long an upstream may stay silent")
	flags.DurationVar(&s.grace, "grace", 10*time.Minute, "how long a shutdown waits for replies to finish")
	s.site.declare(flags)
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

func (s *server) run(cmd *cobra.Command, _ []string) error {
	if s.lease < 2*time.Second || s.stall <= 0 {
		return errors.New("--lease must be 2s or more, and --stall more than 0")
	}
	ctx := cmd.Context()
	s.log = slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
	if err := s.findModels(ctx); err != nil {
		s.log.Warn(err.Error())
	}
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	mux := http.NewServeMux()
	authenticate, err := s.mountAccounts(ctx, mux)
	if err != nil {
		return err
	}
	api, err := proxy.New(proxy.Options{
		Registry: s.registry, Ledger: s.ledger, Authenticate: authenticate,
		Getenv: os.Getenv, Log: s.log, Metrics: metrics, Lease: s.lease, Stall: s.stall,
	})
	if err != nil {
		return err
	}
	defer api.Close()
	if err := s.rememberRegistry(ctx); err != nil {
		return err
	}
	mux.Handle("/v1/", api)
	mux.HandleFunc("GET /healthz", s.health)

	failure := make(chan error, 2)
	if s.metricsListen != "" {
		private, err := s.start("metrics", s.metricsListen, promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}), failure)
		if err != nil {
			return err
		}
		defer private.Close()
	}
	public, err := s.start("service", s.listen, mux, failure)
	if err != nil {
		return err
	}
	defer public.Close()

	for sweep := time.Tick(s.lease / 4); ; {
		select {
		case err := <-failure:
			return err
		case <-sweep:
			s.sweep(ctx)
		case <-ctx.Done():
			s.drain(public, api)
			return nil
		}
	}
}

// start serves handler in the background, and reports to failure if that stops.
func (s *server) start(name, address string, handler http.Handler, failure chan<- error) (*http.Server, error) {
	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
		// The API sets its own deadlines for reading and writing.
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	scheme, serve := "http", server.Serve
	if s.certFile != "" {
		certificate, err := tls.LoadX509KeyPair(s.certFile, s.keyFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key must name a pair of PEM files: %w", err)
		}
		server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{certificate}}
		scheme, serve = "https", func(l net.Listener) error { return server.ServeTLS(l, "", "") }
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another address for the %s", err, name)
	}
	go func() { failure <- serve(listener) }()
	s.log.Info("listening", "for", name, "url", scheme+"://"+listener.Addr().String(), "models", len(s.registry.Models))
	return server, nil
}

// drain takes no more requests, and lets those that are running finish.
func (s *server) drain(public *http.Server, api *proxy.Proxy) {
	s.log.Info("shutting down once running replies have finished", "grace", s.grace.String())
	ctx, cancel := context.WithTimeout(context.Background(), s.grace)
	defer cancel()
	if public.Shutdown(ctx) != nil {
		s.log.Warn("cutting off the replies that are still running, free of charge")
		public.Close()
	}
	api.Close()
}

func (s *server) sweep(ctx context.Context) {
	if released, err := s.ledger.Sweep(ctx); err != nil && ctx.Err() == nil {
		s.log.Error("expired reservations could not be released", "error", err)
	} else if released > 0 {
		s.log.Warn("released expired reservations", "count", released)
	}
}

func (s *server) health(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 5*time.Second)
	defer cancel()
	if err := s.db.Query(ctx, `SELECT 1`).Scan(new(int)); err != nil {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

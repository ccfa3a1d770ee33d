package service

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"

	"miniagentic/internal/cloud/accounts"
	"miniagentic/internal/cloud/proxy"
)

const defaultListen = "127.0.0.1:8080"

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
	flags.StringVar(&s.listen, "listen", defaultListen, "the `ADDRESS` of the pages and the API")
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
	options, err := s.site.options()
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	s.log = slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
	if err := s.findModels(ctx); err != nil {
		s.log.Warn(err.Error())
	}
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	mux, users := http.NewServeMux(), accounts.New(s.db, s.ledger, options)
	if err := s.mountSite(ctx, mux, users); err != nil {
		return err
	}
	api, err := proxy.New(proxy.Options{
		Registry: s.registry, Ledger: s.ledger, Authenticate: users.Authenticate,
		Getenv: os.Getenv, Log: s.log, Metrics: metrics, Lease: s.lease, Stall: s.stall,
	})
	if err != nil {
		return err
	}
	defer api.Close()
	mux.Handle("/v1/", api)
	mux.HandleFunc("GET /healthz", s.health)

	failure := make(chan error, 2)
	if s.metricsListen != "" {
		private, url, err := s.start(s.metricsListen, promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}), failure)
		if err != nil {
			return err
		}
		defer private.Close()
		s.log.Info("listening", "for", "metrics", "url", url)
	}
	public, url, err := s.start(s.listen, mux, failure)
	if err != nil {
		return err
	}
	defer public.Close()
	if err := s.rememberSettings(ctx, options, url); err != nil {
		return err
	}
	s.log.Info("listening", "for", "service", "url", url, "models", len(s.registry.Models))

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

// rememberSettings lets the other subcommands use this registry, and print links
// to this service. The address stays empty if nothing says how users reach it.
func (s *server) rememberSettings(ctx context.Context, options accounts.Options, ownURL string) error {
	host, _, _ := net.SplitHostPort(s.listen) // listening has checked it
	everywhere := host == "" || net.ParseIP(host).IsUnspecified()
	if everywhere || len(options.Proxies) > 0 {
		ownURL = ""
	}
	if err := s.remember(ctx, "url", cmp.Or(options.URL, ownURL)); err != nil || s.registryFile == "" {
		return err
	}
	path, err := filepath.Abs(s.registryFile)
	if err != nil {
		return err
	}
	return s.remember(ctx, "registry", path)
}

// start serves handler in the background, and reports to failure if that stops.
func (s *server) start(address string, handler http.Handler, failure chan<- error) (server *http.Server, url string, _ error) {
	server = &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
		// The API sets its own deadlines for reading and writing.
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	scheme, serve := "http", server.Serve
	if s.certFile != "" {
		certificate, err := tls.LoadX509KeyPair(s.certFile, s.keyFile)
		if err != nil {
			return nil, "", fmt.Errorf("--tls-cert and --tls-key must name a pair of PEM files: %w", err)
		}
		server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{certificate}}
		scheme, serve = "https", func(l net.Listener) error { return server.ServeTLS(l, "", "") }
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, "", fmt.Errorf("%w: choose another address", err)
	}
	go func() { failure <- serve(listener) }()
	return server, scheme + "://" + listener.Addr().String(), nil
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

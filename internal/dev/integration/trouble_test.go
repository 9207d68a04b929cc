//go:build unix

package integration

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/causal/causal/internal/remote/temporal"
)

// faulty puts a proxy in front of a Temporal server.
// It answers a call with the gRPC status that refuse gives, unless that is 0.
func faulty(t *testing.T, backend string, refuse func(method string, request []byte) int) *httptest.Server {
	proxy := proxyTo(backend)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(request))
		const frame = 5 // gRPC's bytes before a message
		unpacked, err := gzip.NewReader(bytes.NewReader(request[min(frame, len(request)):]))
		if err == nil {
			request, _ = io.ReadAll(unpacked)
		}
		code := refuse(r.URL.Path, request)
		if code == 0 {
			proxy.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/grpc")
		w.Header().Set("Grpc-Status", fmt.Sprint(code))
		w.Header().Set("Grpc-Message", "not today")
	}))
	server.Config.Protocols = plainHTTP2()
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

const permissionDenied, resourceExhausted, unavailable = 7, 8, 14

func TestTroubleWithTheServerIsNamedAndCostsNoFit(t *testing.T) {
	server := needTemporal(t)
	t.Parallel()
	through := func(t *testing.T, refuse func(string, []byte) int) []string {
		address := faulty(t, server.address(), refuse).Listener.Addr().String()
		return []string{"--temporal", address, "--temporal-queue", t.Name(), "--cache", t.TempDir()}
	}
	t.Run("a worker is cut off", func(t *testing.T) {
		var code atomic.Int64
		w := worker(t, binary(t), through(t, func(string, []byte) int { return int(code.Load()) })...)
		code.Store(unavailable)
		w.says(t, "does not answer; the worker keeps trying")
		code.Store(0)
		if !eventually(func() bool { return strings.Count(w.stderr.String(), "worker_ready") == 2 }) {
			t.Errorf("the worker did not say that it is back:\n%s", &w.stderr)
		}
	})
	t.Run("a worker may not poll", func(t *testing.T) {
		worker(t, binary(t), through(t, func(method string, _ []byte) int {
			if strings.Contains(method, "/Poll") {
				return permissionDenied
			}
			return 0
		})...).says(t, "not today")
	})
	refusals := map[string]int{"PermissionDenied": permissionDenied, "ResourceExhausted": resourceExhausted}
	for name, code := range refusals {
		t.Run("a ping meets "+name, func(t *testing.T) {
			flags := through(t, func(_ string, request []byte) int {
				if bytes.Contains(request, []byte("/ping/")) {
					return code
				}
				return 0
			})
			newStudy(t, 500, 5).run(t, "out", append(flags, "--temporal-wait", "2s")...).
				exits(t, 1, "refuses a request ("+name+`: "not today"), after 2s`)
		})
	}
	t.Run("more workers are stopped than a fit has attempts", func(t *testing.T) {
		config := temporal.Config{Address: server.address(), Namespace: "default", Queue: t.Name()}
		handOn(t, config, 9)
	})
}

// handOn stops one worker after another in the middle of one fit, and expects the next to finish it.
func handOn(t *testing.T, config temporal.Config, stops int) {
	log := slog.New(slog.DiscardHandler)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	executor, err := temporal.Dial(ctx, config, time.Minute, log)
	must(t, err)
	defer executor.Close()
	ended := make(chan error, 1)
	go func() {
		ended <- executor.Run(ctx, "key")
		cancel()
	}()
	var starts atomic.Int64
	for ctx.Err() == nil {
		life, stop := context.WithCancel(ctx)
		do := func(context.Context, string) error {
			if starts.Add(1) <= int64(stops) {
				stop()
				<-ctx.Done() // A fit may be slow to notice.
			}
			return nil
		}
		_ = temporal.Worker{Do: do, Slots: 1, Log: log}.Serve(life, config)
		stop()
	}
	err = <-ended
	if err != nil || starts.Load() <= int64(stops) {
		t.Errorf("after %d starts: %v", starts.Load(), err)
	}
}

package temporal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/waiting"
	"github.com/causal/causal/io/store"
)

const (
	// heartbeat is also how long the SDK gives the server to answer one, before it abandons the fit.
	heartbeat  = 4 * time.Second
	noticePoll = time.Second
	// silence is how long a dead worker's fit waits before it starts again on another.
	silence    = 3 * heartbeat
	longestFit = 24 * time.Hour
	attempts   = 8
)

// A Worker takes fits from the queue.
type Worker struct {
	// Do runs the fit of a key.
	Do func(ctx context.Context, key string) error
	// Refusal matches Do's error for a fit of another build.
	Refusal error
	// Slots is how many fits to take at once.
	Slots int
	Log   *slog.Logger

	client   client.Client
	stopping <-chan struct{}
}

// Serve takes fits until ctx ends. It outlasts a restart of the server.
func (w Worker) Serve(ctx context.Context, config Config) error {
	connection, err := config.dial(ctx, w.Log)
	if err != nil {
		return err
	}
	defer connection.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w.client, w.stopping = connection, ctx.Done()
	failed := make(chan error, 1)
	server := worker.New(connection, config.Queue, worker.Options{
		MaxConcurrentActivityExecutionSize: w.Slots,
		MaxHeartbeatThrottleInterval:       heartbeat,
		// Otherwise the worker that starts a workflow takes its fit too, and a dead one holds up the end of it.
		DisableEagerActivities:       true,
		StickyScheduleToStartTimeout: time.Second,
		DeadlockDetectionTimeout:     time.Minute, // Fits may starve a workflow of the processor.
		BackgroundActivityContext:    ctx,
		WorkerStopTimeout:            500 * time.Millisecond,
		OnFatalError:                 func(err error) { failed <- err },
	})
	server.RegisterWorkflowWithOptions(fit, workflow.RegisterOptions{Name: fitWorkflow})
	ping := func(workflow.Context) error { return nil }
	server.RegisterWorkflowWithOptions(ping, workflow.RegisterOptions{Name: pingWorkflow})
	server.RegisterActivityWithOptions(w.run, activity.RegisterOptions{Name: fitActivity})
	if err := server.Start(); err != nil {
		return config.explain(err)
	}
	w.ready(config)
	go w.watchServer(ctx, config)
	select {
	case err := <-failed:
		return config.explain(err)
	case <-ctx.Done():
		server.Stop()
		return ctx.Err()
	}
}

func (w Worker) ready(config Config) {
	w.Log.Info("taking fits", "event", "worker_ready", "queue", config.Queue, "threads", w.Slots)
}

func fit(ctx workflow.Context, r request) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestFit,
		HeartbeatTimeout:    silence,
		RetryPolicy:         &sdk.RetryPolicy{MaximumAttempts: attempts, MaximumInterval: 10 * time.Second},
	})
	err := workflow.ExecuteActivity(ctx, fitActivity, r).Get(ctx, nil)
	failure, ok := errors.AsType[*sdk.ApplicationError](err)
	if ok && failure.Type() == handedBack { // Temporal counts every retry as an attempt, so start afresh.
		return workflow.NewContinueAsNewError(ctx, fitWorkflow, r)
	}
	return err
}

func (w Worker) run(ctx context.Context, r request) error {
	unwanted := sdk.NewNonRetryableApplicationError("the run was stopped", withdrawn, nil)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if w.noticed(ctx, r) {
		return unwanted
	}
	go func() {
		for waiting.Pause(ctx, noticePoll) {
			activity.RecordHeartbeat(ctx)
			if w.noticed(ctx, r) {
				cancel(unwanted)
			}
		}
	}()
	kind, name := describe(r.Key)
	log, start := w.Log.With(kind, name), time.Now()
	log.Info(kind+" started", "event", kind+"_started", "attempt", activity.GetInfo(ctx).Attempt)
	err := w.do(ctx, r.Key)
	switch {
	case err == nil:
		elapsed := time.Since(start).Round(time.Millisecond)
		log.Info(kind+" finished", "event", kind+"_finished", "seconds", elapsed.Seconds())
		return nil
	case w.stopped():
		log.Info(kind+" stopped", "event", kind+"_stopped")
		return sdk.NewNonRetryableApplicationError("the worker was stopped", handedBack, nil)
	case ctx.Err() != nil:
		log.Info(kind+" stopped", "event", kind+"_stopped")
		if errors.Is(context.Cause(ctx), unwanted) {
			return unwanted
		}
		return errors.New("the worker lost touch with the server") // The server tries the fit again.
	}
	log.Warn(kind+" failed: "+err.Error(), "event", kind+"_failed")
	permanent := map[string]error{badInput: fault.ErrInput, missingInput: store.ErrNotFound, otherBuild: w.Refusal}
	for kind, match := range permanent {
		if errors.Is(err, match) {
			return sdk.NewNonRetryableApplicationError(err.Error(), kind, nil)
		}
	}
	return errors.New(err.Error())
}

// describe names a task for the log. A fit's key is a hash, and any other's is KIND/HASH/NUMBER.
func describe(key string) (kind, name string) {
	short := func(hash string) string { return hash[:min(len(hash), 12)] }
	if parts := strings.Split(key, "/"); len(parts) == 3 {
		return parts[0], short(parts[1]) + "/" + parts[2]
	}
	return "fit", short(key)
}

// do is Do, but returns as soon as the worker is told to stop: there is only a moment to hand the fit back.
func (w Worker) do(ctx context.Context, key string) error {
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("panic: %v", cause)
			}
		}()
		done <- w.Do(ctx, key)
	}()
	select {
	case err := <-done:
		return err
	case <-w.stopping:
		return context.Canceled
	}
}

func (w Worker) stopped() bool {
	select {
	case <-w.stopping:
		return true
	default:
		return false
	}
}

// noticed reports whether the run that asked for a fit has withdrawn it.
func (w Worker) noticed(ctx context.Context, r request) bool {
	ctx, cancel := context.WithTimeout(ctx, heartbeat/2)
	defer cancel()
	_, err := w.client.DescribeWorkflow(ctx, r.Notice, "")
	return err == nil
}

package temporal

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/waiting"
	"github.com/causal/causal/io/store"
)

const (
	mostInFlight = 512 // fits that one run has asked the server for
	quiet        = 4 * time.Second
	retryPause   = 500 * time.Millisecond
	farewell     = 1200 * time.Millisecond // for withdrawing fits, when a run is stopped
)

// An Executor hands a run's fits to workers.
type Executor struct {
	config   Config
	client   client.Client
	log      *slog.Logger
	patience time.Duration

	slots    chan struct{}
	answered atomic.Bool // a fit has ended since the watch last looked
	watching sync.Once
	alive    context.Context // ends, with the reason, when workers or the server are given up on
	giveUp   context.CancelCauseFunc

	notice    string
	mu        sync.Mutex
	abandoned []string // the workflows to withdraw at the end
}

// Dial connects to the server, for a run that lasts as long as ctx.
// Fits fail once the server, or every worker, has been silent for patience.
func Dial(ctx context.Context, config Config, patience time.Duration, log *slog.Logger) (*Executor, error) {
	connection, err := config.dial(ctx, log)
	if err != nil {
		return nil, err
	}
	e := &Executor{config: config, client: connection, log: log, patience: patience}
	e.slots = make(chan struct{}, mostInFlight)
	e.alive, e.giveUp = context.WithCancelCause(ctx)
	e.notice = config.Queue + "/stopped/" + rand.Text()
	return e, nil
}

// Close withdraws the fits that a stopped run left, and ends the connection. No Run may be under way.
func (e *Executor) Close() {
	e.giveUp(nil)
	defer e.client.Close()
	if len(e.abandoned) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	notice := client.StartWorkflowOptions{
		ID: e.notice, TaskQueue: e.config.Queue, WorkflowExecutionTimeout: time.Minute,
	}
	_, err := e.client.ExecuteWorkflow(ctx, notice, pingWorkflow)
	if err != nil {
		e.log.Warn("the Temporal server did not answer in time, so workers may finish this run's fits into the cache",
			"event", "warning")
	}
	// As time allows, spare the workers the trouble of dropping them.
	_ = num.Each(ctx, len(e.abandoned), 16, func(ctx context.Context, k int) error {
		e.terminate(ctx, e.abandoned[k])
		return nil
	})
}

// terminate needs no worker, unlike a cancellation. A fit learns of it at its next heartbeat.
func (e *Executor) terminate(ctx context.Context, id string) {
	_ = e.client.TerminateWorkflow(ctx, id, "", "the run no longer wants this fit")
}

// abandon ends a fit now if the run goes on without it, and otherwise leaves it to Close.
func (e *Executor) abandon(id string) {
	ctx, cancel := context.WithTimeout(e.alive, farewell)
	defer cancel()
	e.terminate(ctx, id)
	e.mu.Lock()
	defer e.mu.Unlock()
	if ctx.Err() != nil {
		e.abandoned = append(e.abandoned, id)
	}
}

// Run returns when a worker has put the fit of key in the cache. If ctx ends first, the fit is stopped.
func (e *Executor) Run(ctx context.Context, key string) error {
	select {
	case e.slots <- struct{}{}:
		defer func() { <-e.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	e.watching.Do(func() { go e.watch() })
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(e.alive, func() { cancel(context.Cause(e.alive)) })()

	options := client.StartWorkflowOptions{
		ID: e.config.Queue + "/fit/" + key, TaskQueue: e.config.Queue,
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
		WorkflowExecutionTimeout: 7 * longestFit, // The fits of a killed run do not queue for ever.
	}
	for ctx.Err() == nil {
		call, refused := keepRefusal(ctx)
		run, err := e.client.ExecuteWorkflow(call, options, fitWorkflow, request{Key: key, Notice: e.notice})
		if err == nil {
			err = run.Get(call, nil)
		}
		if err == nil || ctx.Err() == nil && !passing(err) {
			e.answered.Store(true)
			return e.translate(err)
		}
		if ctx.Err() == nil && (run == nil || refused.Load() != nil) {
			waiting.Say(e.alive, "%s; asking for the fit again", e.config.trouble(refused))
		}
		waiting.Pause(ctx, retryPause)
	}
	e.abandon(options.ID)
	return context.Cause(ctx)
}

// passing reports whether to ask for a fit again: the server is restarting or
// has forgotten it, or another run that shared it was stopped.
func passing(err error) bool {
	if failure, ok := errors.AsType[*sdk.ApplicationError](err); ok {
		return failure.Type() == withdrawn
	}
	down := is[*serviceerror.Unavailable](err) || is[*serviceerror.Internal](err)
	busy := is[*serviceerror.ResourceExhausted](err)
	late := is[*serviceerror.DeadlineExceeded](err) || errors.Is(err, context.DeadlineExceeded)
	stopped := is[*serviceerror.Canceled](err) || is[*sdk.TerminatedError](err)
	forgotten := is[*serviceerror.NotFound](err)
	return down || busy || late || stopped || forgotten
}

// translate restores the meaning that a worker's error had.
func (e *Executor) translate(err error) error {
	if err == nil {
		return nil
	}
	if is[*sdk.TimeoutError](err) {
		return fmt.Errorf("a fit lost its worker %d times\n"+
			"hint: look in the workers' logs; they may be running out of memory", attempts)
	}
	failure, ok := errors.AsType[*sdk.ApplicationError](err)
	if !ok {
		return e.config.explain(err)
	}
	switch failure.Type() {
	case badInput:
		return fault.New("%s", failure.Message())
	case missingInput:
		return store.ErrNotFound
	case otherBuild:
		return fmt.Errorf("%s\nhint: run one executable, on one family of processor, for everything on the queue %q",
			failure.Message(), e.config.Queue)
	}
	return fmt.Errorf("a fit failed on the workers: %s", failure.Message())
}

// watch gives up when fits wait and nobody is there. The server's list of
// pollers keeps dead workers for minutes, so it asks for a workflow that does
// nothing, which even a worker busy with a long fit answers at once.
func (e *Executor) watch() {
	heard, warned := time.Now(), false
	for waiting.Pause(e.alive, min(quiet, e.patience/4)) {
		var absent, hint string
		if !e.answered.Swap(false) && len(e.slots) > 0 {
			wait := min(quiet, e.patience)
			if warned { // A server or a worker that is merely slow gets all the time there is.
				wait = max(wait, e.patience-time.Since(heard))
			}
			absent, hint = e.ping(wait)
		}
		switch {
		case e.alive.Err() != nil:
			return
		case absent == "":
			heard, warned = time.Now(), false
		case time.Since(heard) >= e.patience:
			e.giveUp(fmt.Errorf("%s, after %v\nhint: %s, or raise --temporal-wait", absent, e.patience, hint))
		case !warned:
			warned = true
			e.log.Warn(fmt.Sprintf("%v; waiting up to %v", absent, e.patience), "event", "waiting")
		}
	}
}

// ping returns what is wrong, if anything, and what to do about it.
func (e *Executor) ping(wait time.Duration) (problem, hint string) {
	ctx, cancel := context.WithTimeout(e.alive, wait)
	defer cancel()
	ctx, refused := keepRefusal(ctx)
	run, err := e.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: e.config.Queue + "/ping/" + rand.Text(), TaskQueue: e.config.Queue, WorkflowExecutionTimeout: 2 * wait,
	}, pingWorkflow)
	started := err == nil
	if started {
		err = run.Get(ctx, nil)
	}
	switch {
	case err == nil, e.answered.Load():
		return "", ""
	case refused.Load() != nil:
		return e.config.trouble(refused),
			fmt.Sprintf("check the namespace's limits, and that this account may run the workflow %s", pingWorkflow)
	case !started:
		return e.config.trouble(refused), "check the server and the network"
	}
	return fmt.Sprintf("no worker answers on the queue %q of the namespace %q", e.config.Queue, e.config.Namespace),
		fmt.Sprintf("start `causal worker --temporal %s` with the same --cache and queue", e.config.Address)
}

package temporal

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/causal/causal/internal/base/waiting"
)

// A refusal is the server's latest answer to the calls of a context, if that was an error. The SDK
// sends some refused calls again until their time is up, and then reports only that it is.
type refusal struct{ atomic.Pointer[status.Status] }

type refusalKey struct{}

func keepRefusal(ctx context.Context) (context.Context, *refusal) {
	r := new(refusal)
	return context.WithValue(ctx, refusalKey{}, r), r
}

// noteRefusal is a gRPC interceptor, which sees each attempt at a call.
func noteRefusal(
	ctx context.Context, method string, request, reply any,
	connection *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
) error {
	err := invoke(ctx, method, request, reply, connection, options...)
	r, kept := ctx.Value(refusalKey{}).(*refusal)
	code := status.Code(err)
	switch {
	case !kept, code == codes.DeadlineExceeded, code == codes.Canceled:
	case code == codes.OK, code == codes.Unavailable:
		r.Store(nil)
	default:
		r.Store(status.Convert(err))
	}
	return err
}

// trouble says why a call failed: the server refused it, or did not answer.
func (c Config) trouble(r *refusal) string {
	answer := r.Load()
	if answer == nil {
		return fmt.Sprintf("the Temporal server at %s does not answer", c.Address)
	}
	return fmt.Sprintf("the Temporal server at %s refuses a request (%v: %q)",
		c.Address, answer.Code(), answer.Message())
}

// watchServer logs when a worker loses the server, and when it has it again. The SDK takes a minute to say so.
func (w Worker) watchServer(ctx context.Context, config Config) {
	for lost := false; waiting.Pause(ctx, quiet/2); {
		check, cancel := context.WithTimeout(ctx, quiet)
		check, refused := keepRefusal(check)
		_, err := w.client.CheckHealth(check, &client.CheckHealthRequest{})
		cancel()
		silent := err != nil && refused.Load() == nil // An account need not be allowed to ask.
		if silent {
			waiting.Say(ctx, "%s; the worker keeps trying", config.trouble(refused))
		} else if lost {
			w.ready(config)
		}
		lost = silent
	}
}

// An sdkLog is the SDK's logger. It passes on warnings and errors as one line each.
type sdkLog struct{ ctx context.Context }

func newSDKLog(ctx context.Context, log *slog.Logger) sdkLog {
	return sdkLog{waiting.Listen(ctx, func(message string) { log.Warn(message, "event", "warning") })}
}

func (sdkLog) Debug(string, ...any) {}

func (sdkLog) Info(string, ...any) {}

func (l sdkLog) Error(message string, fields ...any) {
	if message != "Activity error." { // A worker logs the end of each fit itself.
		l.Warn(message, fields...)
	}
}

func (l sdkLog) Warn(message string, fields ...any) {
	for _, field := range fields {
		err, ok := field.(error)
		if is[*serviceerror.NotFound](err) { // The fit was withdrawn.
			return
		} else if ok {
			message += fmt.Sprintf(" %q", err)
		}
	}
	waiting.Say(l.ctx, "Temporal: %s", message)
}

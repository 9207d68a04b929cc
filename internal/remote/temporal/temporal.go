// Package temporal hands fits to workers through a Temporal server, and is the
// only home of its SDK.
//
// A fit is one workflow with one activity, and its payload is little more than
// the fit's key: data moves through the cache. So no history or payload grows with
// the study. The workflow's ID is the key, which lets runs that want the same fit share it.
//
// A run that is stopped may have hundreds of fits out, and a second in which to
// withdraw them. So it leaves one notice, a workflow that does nothing, and
// workers drop any fit whose notice exists.
package temporal

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"

	"github.com/causal/causal/internal/base/fault"
)

// Config says where runs and workers meet.
type Config struct {
	Address, Namespace, Queue string

	// Any of these turns TLS on. CA, Cert and Key name PEM files.
	TLS                       bool
	CA, Cert, Key, ServerName string
	APIKey                    string
}

// The names that a run and a worker of any build agree on.
const (
	fitWorkflow  = "causal.Fit"
	pingWorkflow = "causal.Ping"
	fitActivity  = "causal.RunFit"

	// The types of error that trying again will not cure.
	badInput     = "BadInput"
	missingInput = "MissingInput"
	otherBuild   = "OtherBuild"
	withdrawn    = "Withdrawn"
	// handedBack is the error of a worker that was told to stop, which says nothing about the fit.
	handedBack = "HandedBack"
)

// A request is the payload of a fit.
type request struct {
	Key string
	// Notice is the ID of the workflow that exists once the run has withdrawn its fits.
	Notice string
}

func (c Config) dial(ctx context.Context, log *slog.Logger) (client.Client, error) {
	if _, _, err := net.SplitHostPort(c.Address); err != nil {
		return nil, fault.New("--temporal is not of the form HOST:PORT").
			Try("a server on this machine is usually at 127.0.0.1:7233")
	}
	if c.Queue == "" || c.Namespace == "" {
		return nil, fault.New("--temporal-queue and --temporal-namespace cannot be empty")
	}
	options := client.Options{HostPort: c.Address, Namespace: c.Namespace, Logger: newSDKLog(ctx, log)}
	options.ConnectionOptions.DialOptions = []grpc.DialOption{grpc.WithChainUnaryInterceptor(noteRefusal)}
	var err error
	if options.ConnectionOptions.TLS, err = c.tls(); err != nil {
		return nil, err
	}
	if c.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(c.APIKey)
	}
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	ctx, refused := keepRefusal(ctx)
	connection, err := client.DialContext(ctx, options)
	if err != nil && refused.Load() != nil {
		return nil, fmt.Errorf("%s\nhint: check --temporal, the TLS flags and TEMPORAL_API_KEY", c.trouble(refused))
	} else if err != nil {
		return nil, fmt.Errorf("cannot reach the Temporal server at %s: %w\n"+
			"hint: check --temporal and the TLS flags, or start one with `temporal server start-dev`", c.Address, err)
	}
	// Any other refusal may only be of this request, which an account need not be allowed.
	request := &workflowservice.DescribeNamespaceRequest{Namespace: c.Namespace}
	_, err = connection.WorkflowService().DescribeNamespace(ctx, request)
	if is[*serviceerror.NamespaceNotFound](err) {
		connection.Close()
		return nil, fault.New("the Temporal server at %s has no namespace %q", c.Address, c.Namespace).
			Try("check --temporal-namespace")
	}
	return connection, nil
}

func (c Config) tls() (*tls.Config, error) {
	if !c.TLS && c.CA+c.Cert+c.Key+c.ServerName+c.APIKey == "" {
		return nil, nil
	}
	config := &tls.Config{ServerName: c.ServerName, MinVersion: tls.VersionTLS12}
	if c.CA != "" {
		pem, err := os.ReadFile(c.CA)
		config.RootCAs = x509.NewCertPool()
		if err != nil || !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fault.New("no certificate can be read from it").At("%s", c.CA).
				Try("give --temporal-tls-ca a PEM file")
		}
	}
	if c.Cert+c.Key != "" {
		pair, err := tls.LoadX509KeyPair(c.Cert, c.Key)
		if err != nil {
			return nil, fault.New("the client certificate cannot be read: %v", err).
				Try("give both --temporal-tls-cert and --temporal-tls-key, as PEM files")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// explain words the server's refusal of a request.
func (c Config) explain(err error) error {
	return fmt.Errorf("the Temporal server at %s: %w", c.Address, err)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

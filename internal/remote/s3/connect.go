package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/waiting"
)

// anyRegion is the SDK's name for no one region. STS then has an endpoint, and a bucket is asked for its own.
const anyRegion = "aws-global"

// A server is what it takes to make a client.
type server struct {
	host    string
	options minio.Options
}

// connect takes the AWS SDK's default configuration, and over it the options of a URL.
func connect(ctx context.Context, options url.Values) (server, error) {
	settings, err := config.LoadDefaultConfig(ctx,
		config.WithRegion(options.Get("region")), config.WithDefaultRegion(anyRegion),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(stall/2)), config.WithLogger(logging.Nop{}),
		config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute }))
	if is[config.SharedConfigProfileNotExistError](err) {
		return server{}, noCredentials(err)
	} else if err != nil {
		return server{}, fault.New("the AWS settings cannot be used: %v", err).
			Try("check the profile, and the variables that start with AWS_")
	}
	address := options.Get("endpoint")
	if address == "" {
		if address, err = endpointOf(ctx, settings); err != nil {
			return server{}, err
		}
	}
	endpoint, err := url.Parse(cmp.Or(address, "https://s3.amazonaws.com"))
	if err != nil || !isOrigin(endpoint) {
		return server{}, fault.New("the S3 endpoint is not of the form https://HOST or http://HOST:PORT").
			Try("check AWS_ENDPOINT_URL, the profile, or the URL's endpoint option")
	}
	lookups := map[string]minio.BucketLookupType{
		"": minio.BucketLookupAuto, "true": minio.BucketLookupPath, "false": minio.BucketLookupDNS,
	}
	s := server{endpoint.Host, minio.Options{
		Secure: endpoint.Scheme == "https", BucketLookup: lookups[options.Get("use_path_style")],
		MaxRetries: 1, // See [Location.request].
	}}
	if settings.Region != anyRegion {
		s.options.Region = settings.Region
	}
	if s.options.Transport, err = newTransport(settings); err != nil {
		return server{}, err
	}
	if options.Get("anonymous") == "true" {
		s.options.Creds = credentials.NewStatic("", "", "", credentials.SignatureAnonymous)
		return s, nil
	}
	s.options.Creds = credentials.New(keys{settings.Credentials})
	defer waiting.SayAfter(ctx, slow, "the AWS credentials are slow to come; waiting up to %v", 2*stall)()
	_, err = s.options.Creds.GetWithContext(&credentials.CredContext{Context: ctx})
	return s, cmp.Or(ctx.Err(), err)
}

// endpointOf returns the endpoint for S3, if any. The environment comes before the profile, and
// in each the endpoint of S3 comes before that of all services.
func endpointOf(ctx context.Context, settings aws.Config) (string, error) {
	ignored, _, _ := config.GetIgnoreConfiguredEndpoints(ctx, settings.ConfigSources)
	if ignored {
		return "", nil
	}
	endpoint := ""
	for _, source := range settings.ConfigSources {
		switch source := source.(type) {
		case config.EnvConfig:
			own, _, _ := source.GetServiceBaseEndpoint(ctx, "S3")
			endpoint = cmp.Or(endpoint, own, source.BaseEndpoint)
		case config.SharedConfig:
			name := source.ServicesSectionName
			if endpoint == "" && name != "" && source.Services.ServiceValues == nil {
				return "", fault.New("the AWS profile has `services = %s`, but there is no such section", name).
					Try("add [services %s] to the config file, or correct the name", name)
			}
			own, _, _ := source.GetServiceBaseEndpoint(ctx, "S3")
			endpoint = cmp.Or(endpoint, own, source.BaseEndpoint)
		}
	}
	return endpoint, nil
}

// isOrigin reports whether a URL is HTTP or HTTPS to a host, with no user and no path.
func isOrigin(u *url.URL) bool {
	isWeb := u.Scheme == "http" || u.Scheme == "https"
	return isWeb && u.Host != "" && u.User == nil && strings.Trim(u.Path, "/") == ""
}

// keys hands the SDK's credentials to the S3 client. The SDK keeps and refreshes them, so it is asked every time.
type keys struct{ aws.CredentialsProvider }

func (keys) IsExpired() bool { return true }

func (k keys) Retrieve() (credentials.Value, error) {
	return k.RetrieveWithCredContext(&credentials.CredContext{})
}

func (k keys) RetrieveWithCredContext(c *credentials.CredContext) (credentials.Value, error) {
	ctx, cancel := context.WithTimeout(cmp.Or(c.Context, context.Background()), 2*stall)
	defer cancel()
	found, err := k.CredentialsProvider.Retrieve(ctx)
	if err != nil {
		return credentials.Value{}, noCredentials(err)
	}
	return credentials.Value{
		AccessKeyID: found.AccessKeyID, SecretAccessKey: found.SecretAccessKey, SessionToken: found.SessionToken,
		SignerType: credentials.SignatureV4,
	}, nil
}

var errNoCredentials = errors.New("the AWS settings give no credentials")

func noCredentials(err error) error {
	// The SDK quotes what a credential_process printed, which may hold a secret.
	cause := err.Error()
	before, _, quoted := strings.Cut(cause, "process output: ")
	if quoted {
		cause = before + "process output"
	}
	return fmt.Errorf("%w: %s\nhint: check them with `aws sts get-caller-identity`; "+
		"for a public bucket, end the URL in ?anonymous=true", errNoCredentials, cause)
}

func newTransport(settings aws.Config) (*http.Transport, error) {
	transport, err := minio.DefaultTransport(true)
	if err != nil {
		return nil, err
	}
	client, ok := settings.HTTPClient.(*awshttp.BuildableClient)
	if ok {
		transport.TLSClientConfig.RootCAs = client.GetTransport().TLSClientConfig.RootCAs
	}
	dialer, patience := net.Dialer{Timeout: 10 * time.Second, KeepAlive: 15 * time.Second}, stall
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		connection, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watched{connection, patience}, nil
	}
	transport.MaxIdleConnsPerHost, transport.MaxConnsPerHost = 64, 64
	return transport, nil
}

// A watched connection fails once nothing has moved on it, either way, for its patience.
type watched struct {
	net.Conn
	patience time.Duration
}

func (w watched) Read(p []byte) (int, error) {
	_ = w.SetDeadline(time.Now().Add(w.patience))
	return w.Conn.Read(p)
}

func (w watched) Write(p []byte) (int, error) {
	_ = w.SetDeadline(time.Now().Add(w.patience))
	return w.Conn.Write(p)
}

package s3

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"

	"github.com/causal/causal/internal/base/fault"
)

// connect takes each setting from the URL, the environment or the profile, in that order.
func connect(ctx context.Context, options url.Values) (*minio.Client, error) {
	profile := readProfile()
	address := cmp.Or(
		options.Get("endpoint"),
		os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"),
		profile["endpoint_url"],
		"https://s3.amazonaws.com",
	)
	endpoint, err := url.Parse(address)
	if err != nil || !isOrigin(endpoint) {
		return nil, fault.New("the S3 endpoint is not of the form https://HOST or http://HOST:PORT").
			Try("check AWS_ENDPOINT_URL, or the URL's endpoint option")
	}
	lookups := map[string]minio.BucketLookupType{
		"": minio.BucketLookupAuto, "true": minio.BucketLookupPath, "false": minio.BucketLookupDNS,
	}
	lookup, ok := lookups[options.Get("use_path_style")]
	if !ok {
		return nil, fault.New("use_path_style in an s3:// URL must be true or false")
	}
	transport, err := newTransport(cmp.Or(os.Getenv("AWS_CA_BUNDLE"), profile["ca_bundle"]))
	if err != nil {
		return nil, err
	}
	keys, err := findCredentials(ctx, profile)
	if err != nil {
		return nil, err
	}
	region := cmp.Or(options.Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), profile["region"])
	return minio.New(endpoint.Host, &minio.Options{
		Creds: keys, Region: region, BucketLookup: lookup,
		Secure: endpoint.Scheme == "https", Transport: transport, MaxRetries: attempts,
	})
}

// isOrigin reports whether a URL is HTTP or HTTPS to a host, with no user and no path.
func isOrigin(u *url.URL) bool {
	isWeb := u.Scheme == "http" || u.Scheme == "https"
	return isWeb && u.Host != "" && u.User == nil && strings.Trim(u.Path, "/") == ""
}

// readProfile returns the settings of the current profile in the AWS config file, if any.
func readProfile() map[string]string {
	home, _ := os.UserHomeDir()
	config := cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join(home, ".aws", "config"))
	file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true}, config)
	if err != nil {
		return nil
	}
	if name := os.Getenv("AWS_PROFILE"); name != "" && name != "default" {
		return file.Section("profile " + name).KeysHash()
	}
	return file.Section("default").KeysHash()
}

func newTransport(bundle string) (*http.Transport, error) {
	transport, err := minio.DefaultTransport(true)
	if err != nil {
		return nil, err
	}
	transport.DialContext = (&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 15 * time.Second}).DialContext
	transport.MaxIdleConnsPerHost, transport.MaxConnsPerHost = 64, 64
	if bundle != "" {
		pem, err := os.ReadFile(bundle)
		roots := x509.NewCertPool()
		if err != nil || !roots.AppendCertsFromPEM(pem) {
			return nil, fault.New("no certificate can be read from it").At("%s", bundle).Try("check AWS_CA_BUNDLE")
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	return transport, nil
}

// findCredentials tries the environment, the profile, and then the role of the
// pod, container or instance. With none of them, requests are anonymous.
func findCredentials(ctx context.Context, profile map[string]string) (*credentials.Credentials, error) {
	try := func(keys *credentials.Credentials, patience time.Duration) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		value, err := keys.GetWithContext(&credentials.CredContext{Context: ctx})
		return err == nil && value.AccessKeyID != "", err
	}
	keys := credentials.NewEnvAWS()
	if found, _ := try(keys, time.Minute); found {
		return keys, nil
	}
	if profile["role_arn"] != "" {
		return nil, fault.New("the AWS profile assumes a role, which causal cannot do itself").
			Try(`run eval "$(aws configure export-credentials --format env)" first`)
	}
	keys = credentials.NewFileAWSCredentials("", "")
	if found, err := try(keys, time.Minute); found {
		return keys, nil
	} else if name := os.Getenv("AWS_PROFILE"); err != nil && name != "" {
		return nil, fmt.Errorf("the AWS profile %q gives no credentials\n"+
			"hint: check it with `aws sts get-caller-identity`", name)
	}
	keys = credentials.NewIAM("")
	containerRole := cmp.Or(
		os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"),
		os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"),
		os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI"),
	)
	if containerRole != "" {
		if _, err := try(keys, time.Minute); err != nil {
			return nil, fmt.Errorf("cannot get the credentials of the container's AWS role: %w", err)
		}
		return keys, nil
	}
	if !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		if found, _ := try(keys, 2*time.Second); found {
			return keys, nil
		}
	}
	return credentials.NewStatic("", "", "", credentials.SignatureAnonymous), ctx.Err()
}

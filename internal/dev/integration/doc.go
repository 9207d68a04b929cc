// Package integration holds the tests that treat the causal executable as a
// scheduler does: they kill it, signal it, and connect it to real Temporal and
// S3 servers on the loopback address. They are slow tests, which a plain "go test" skips.
package integration

//go:build (amd64 || arm64) && !purego

package fma

const assembled = true

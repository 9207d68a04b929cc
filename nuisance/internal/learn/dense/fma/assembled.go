//go:build amd64 && !purego

package fma

const assembled = true

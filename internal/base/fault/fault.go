// Package fault marks the errors that a user must fix: wrong flags, a wrong
// study or wrong data. Trying again will not help with those, and the command
// exits 2. Every other error is a failure of the surroundings, and exits 1.
package fault

import (
	"errors"
	"fmt"
)

// ErrInput matches, through [errors.Is], every [Error].
var ErrInput = errors.New("invalid input")

// An Error says where a problem is, what was found and what to do.
// Join several with [errors.Join] to report them together.
type Error struct {
	Where string // a file, with its line or row where known
	Key   string // the dotted study key at fault, from which Where can be filled in
	What  string
	Hint  string
}

// New returns an Error that says what was found.
func New(format string, args ...any) *Error {
	return &Error{What: fmt.Sprintf(format, args...)}
}

// At sets the file, line or row of the problem.
func (e *Error) At(format string, args ...any) *Error {
	e.Where = fmt.Sprintf(format, args...)
	return e
}

// In sets the study key that the problem belongs to.
func (e *Error) In(key string) *Error {
	e.Key = key
	return e
}

// Try sets what the user should do.
func (e *Error) Try(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string {
	text := e.What
	if e.Where != "" {
		text = e.Where + ": " + text
	}
	if e.Hint != "" {
		text += "\nhint: " + e.Hint
	}
	return text
}

// Is reports whether target is [ErrInput].
func (e *Error) Is(target error) bool { return target == ErrInput }

// All returns every Error in err's tree, in order.
func All(err error) []*Error {
	switch e := err.(type) { //nolint:errorlint // This walks the tree itself.
	case *Error:
		return []*Error{e}
	case interface{ Unwrap() error }:
		return All(e.Unwrap())
	case interface{ Unwrap() []error }:
		var all []*Error
		for _, inner := range e.Unwrap() {
			all = append(all, All(inner)...)
		}
		return all
	}
	return nil
}

// Package secret keeps the passwords of databases out of what is written and printed.
package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Strip returns a URL without its passwords, as one that still names the same database. It reports false,
// and keeps only the scheme, where a character that should be escaped leaves the password's end in doubt.
func Strip(location string) (stripped string, plain bool) {
	scheme, rest, isURL := strings.Cut(location, "://")
	if !isURL || scheme == "s3" { // There, @ and ? may be part of a key.
		return location, true
	}
	stripped = scheme + "://"
	user := ""
	if end := strings.IndexAny(rest, "@/"); end >= 0 && rest[end] == '@' {
		user, _, _ = strings.Cut(rest[:end], ":")
		user, rest = user+"@", rest[end+1:]
	}
	place, options, _ := strings.Cut(rest, "?")
	parameters := strings.FieldsFunc(options, func(r rune) bool { return r == '&' })
	if strings.Contains(user, "?") || strings.Contains(place, "@") || slices.ContainsFunc(parameters, malformed) {
		return stripped, false
	}
	stripped += user + place
	if parameters = slices.DeleteFunc(parameters, isPassword); len(parameters) > 0 {
		stripped += "?" + strings.Join(parameters, "&")
	}
	return stripped, true
}

func malformed(parameter string) bool {
	key, _, hasValue := strings.Cut(parameter, "=")
	return !hasValue || strings.Contains(key, "@")
}

func isPassword(parameter string) bool {
	key, _, _ := strings.Cut(parameter, "=")
	key, err := url.QueryUnescape(key)
	return err != nil || passwordKey.MatchString(key)
}

const passwordKeys = `(?i:password|passwd|pwd|secret|token)`

var (
	passwordKey = regexp.MustCompile(passwordKeys)
	inUser      = regexp.MustCompile(`(://[^\s:/@]*:)\S*@`)
	inSetting   = regexp.MustCompile(`(` + passwordKeys + `=)('[^']*'|[^\s&"]+)`)
)

// Hide masks the passwords in a message that may quote what the user typed.
func Hide(message string) string {
	return inSetting.ReplaceAllString(inUser.ReplaceAllString(message, "$1***@"), "$1***")
}

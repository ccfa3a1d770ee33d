package proxy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A rule says what may stand at one place of a request. Rules list what is
// allowed, so a field that a vendor adds later is refused until it is known.
type rule func(*images, gjson.Result) error

// images counts a request's images, whose cost does not follow from their bytes.
type images struct{ count, bytes int64 }

type fields map[string]rule

// violation is a broken rule, and the path to it.
type violation struct{ path, reason string }

func (v *violation) Error() string { return strings.TrimPrefix(v.path+" "+v.reason, ".") }

func because(reason string) error { return &violation{reason: reason} }

func under(step string, err error) error {
	if v, ok := errors.AsType[*violation](err); ok {
		v.path = "." + step + v.path
	}
	return err
}

// anything is for values that cost no more than their bytes, such as text and schemas.
func anything(*images, gjson.Result) error { return nil }

// and returns the fields with some more, named in one string, that may be anything.
func (f fields) and(names string) fields {
	for name := range strings.FieldsSeq(names) {
		f[name] = anything
	}
	return f
}

// object allows each of the fields once, spelt exactly: servers differ on which
// of two they would read. SDKs send unset fields as null, so those pass too.
func object(allowed fields) rule {
	return func(found *images, value gjson.Result) (err error) {
		if !value.IsObject() {
			return because("must be an object")
		}
		seen := make([]string, 0, 8)
		value.ForEach(func(key, value gjson.Result) bool {
			check, known := allowed[key.Str]
			switch {
			case slices.Contains(seen, key.Str):
				err = because("is given twice")
			case value.Type == gjson.Null && strings.Trim(key.Str, "abcdefghijklmnopqrstuvwxyz_") == "" && len(seen) < 100:
			case !known:
				err = because("is not a field whose cost this service can bound: leave it out")
			default:
				err = check(found, value)
			}
			if seen = append(seen, key.Str); err != nil {
				err = under(fmt.Sprintf("%.64s", key.Str), err)
			}
			return err == nil
		})
		return err
	}
}

// typed is an object whose fields depend on its type; "" stands for none.
func typed(types map[string]fields) rule {
	rules := map[string]rule{}
	for name, allowed := range types {
		rules[name] = object(allowed.and("type"))
	}
	return func(found *images, value gjson.Result) error {
		name := value.Get("type").String()
		if check, ok := rules[name]; ok {
			return check(found, value)
		}
		return because(fmt.Sprintf("has the type %.64q, whose cost this service cannot bound: leave it out", name))
	}
}

func list(item rule) rule {
	return func(found *images, value gjson.Result) (err error) {
		if !value.IsArray() {
			return because("must be a list")
		}
		value.ForEach(func(index, value gjson.Result) bool {
			if err = item(found, value); err != nil {
				err = under(index.String(), err)
			}
			return err == nil
		})
		return err
	}
}

func textOr(other rule) rule {
	return func(found *images, value gjson.Result) error {
		if value.Type == gjson.String {
			return nil
		}
		return other(found, value)
	}
}

// only allows the given JSON texts.
func only(texts ...string) rule {
	return func(_ *images, value gjson.Result) error {
		if !slices.Contains(texts, value.Raw) {
			return because("can only be " + strings.Join(texts, " or ") + " on this service")
		}
		return nil
	}
}

// needing is a rule for an object that must have a field.
func needing(name string, rest rule) rule {
	return func(found *images, value gjson.Result) error {
		if value.Get(name).Type == gjson.Null {
			return because("needs its " + name + ": this service cannot bound the cost of what is stored elsewhere")
		}
		return rest(found, value)
	}
}

// someText is for a field that a server may take to be missing if it is empty.
func someText(_ *images, value gjson.Result) error {
	if value.Str == "" {
		return because("must be text that is not empty")
	}
	return nil
}

func count(_ *images, value gjson.Result) error {
	if value.Type != gjson.Number || strings.Trim(value.Raw, "0123456789") != "" || value.Num < 1 || value.Num > 1e15 {
		return because("must be a whole number of 1 or more")
	}
	return nil
}

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

func imageType(_ *images, value gjson.Result) error {
	if !slices.Contains(imageTypes, value.Str) {
		return because("must be one of " + strings.Join(imageTypes, ", "))
	}
	return nil
}

func imageData(found *images, value gjson.Result) error {
	found.count++
	found.bytes += int64(len(value.Raw))
	return nil
}

func imageURL(found *images, value gjson.Result) error {
	if !slices.ContainsFunc(imageTypes, func(kind string) bool { return strings.HasPrefix(value.Str, "data:"+kind+";base64,") }) {
		return because("must be a base64 data: URL of a PNG, JPEG, GIF or WebP: this service takes no input by address")
	}
	return imageData(found, value)
}

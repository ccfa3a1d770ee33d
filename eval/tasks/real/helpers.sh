# shellcheck shell=sh
# What the scripts of these tasks may call, besides run_tests.

# change FILE SCRIPT edits a file with sed, and fails if that changes nothing.
change() {
  sed "$2" "$1" >"$1.new"
  if cmp -s "$1" "$1.new"; then return 1; fi
  mv "$1.new" "$1"
}

# original_tests_pass undoes any change to the tests, and runs them.
original_tests_pass() {
  (cd "$ORIGINAL" && find . -type f -path '*test*' | tar -cf - -T -) | tar -xf -
  run_tests
}

# go_holds CONDITION tests a Go expression inside the package of the current folder.
go_holds() {
  package=$(go list -f '{{.Name}}')
  cat >judge_test.go <<END
package $package

import "testing"

func TestJudge(t *testing.T) {
	if !($1) {
		t.Fail()
	}
}
END
  go test -run TestJudge .
  rm judge_test.go
}

code_naming() { grep -rlw --include='*.py' --include='*.go' --include='*.js' "$1" .; }

# rename OLD NEW changes a name in all of the code.
rename() { code_naming "$1" | xargs perl -pi -e "s/\\b$1\\b/$2/g"; }

# renamed OLD NEW checks that the new name is in every file that had the old one, which is gone.
renamed() {
  test -z "$(code_naming "$1")"
  (cd "$ORIGINAL" && code_naming "$1") | while read -r file; do grep -qw "$2" "$file" || exit 1; done
}

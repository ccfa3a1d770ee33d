#!/bin/sh
# Writes format1.tar.gz: a workspace, and the store that the program in $1 made
# of three requests in it, the last of them undone. Give it the first release.
set -eu
archive=$(cd "$(dirname "$0")" && pwd)/format1.tar.gz
mkdir /tmp/format1 /tmp/format1/ws
cd /tmp/format1/ws
export HOME=/tmp/format1/home MINIAGENTIC_HOME=/tmp/format1/home MINIAGENTIC_SANDBOX=none
agent() { "$program" --host http://127.0.0.1:18200 "$@"; }
program=$1

mkdir src data
echo first >a.txt; echo bravo >src/b.txt; echo KEY=1 >.env; echo rows >data/rows; printf '.env\ndata/\n' >.gitignore
git init -q --template= -b main; git config user.name Test; git config user.email test@example.com
git add .; git commit -qm first

agent '!echo second > a.txt; rm -r src .env; git commit -qam second'
agent '!tar czf data.tgz data; rm -r data'
agent '!echo third > a.txt'
agent undo

mv "$(find "$HOME" -type d -name undo)" ../store
tar -czf "$archive" -C .. ws store
rm -rf /tmp/format1

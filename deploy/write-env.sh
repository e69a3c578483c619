#!/bin/sh
# Writes .env, or the file named, from .env.example with a random value for each blank secret.
set -eu
root=$(dirname "$0")/..
target=${1:-$root/.env}

if [ -e "$target" ]; then
    echo "$target already exists. It is left as it is: Postgres keeps the password that it first started with." >&2
    exit 1
fi

umask 077
while IFS= read -r line; do
    case $line in
        [A-Z]*=) line=$line$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n') ;;
    esac
    printf '%s\n' "$line"
done <"$root/.env.example" >"$target"
echo "Wrote $target"

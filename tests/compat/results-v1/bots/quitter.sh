#!/bin/sh
# Like first.sh, but gives up when it holds both red aces.
echo '{"hello": {}}'
while read -r request; do
  case $request in
    *'57, 58'*'"attacks"'*) echo "both red aces" >&2; exit 3 ;;
    *'"legal"'*) echo '{"choices": [0]}' ;;
  esac
done

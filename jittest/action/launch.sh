#!/usr/bin/env bash
# Finds a Python for this copy of jittest, with nothing installed. The arguments are core/start.py's.
set -euo pipefail

candidates() {
  type -aP python3 python python3.{15..24} || true
  printf '%s\n' "${RUNNER_TOOL_CACHE:-/opt/hostedtoolcache}"/Python/3.*/*/bin/python3
}

# In a workflow, a program inside the checkout may come from the pull request.
is_in_checkout() {
  [[ -d ${GITHUB_WORKSPACE:-} && $(cd "${1%/*}" && pwd -P)/ == "$(cd "$GITHUB_WORKSPACE" && pwd -P)"/* ]]
}

is_recent() {
  "$1" -I -S -c 'import fcntl, sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null
}

while IFS= read -r -u 3 python; do
  if [[ -x $python ]] && ! is_in_checkout "$python" && is_recent "$python"; then
    exec "$python" -I -S "${0%/*}/../core/start.py" "$@" 3<&-
  fi
done 3<<<"$(candidates)"

problem="jittest needs Python 3.15 or later, on Linux or macOS."
if [[ $* != "-m jittest.action.step" ]]; then
  echo "$problem Put one on PATH." >&2
  exit 2
fi
echo "exit-status=2" >>"$GITHUB_OUTPUT"
echo "::warning::Could not check: $problem Add actions/setup-python."
[[ ${INPUT_FAIL_ON:-never} == never ]] || exit 2

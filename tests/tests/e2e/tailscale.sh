#!/usr/bin/env bash
# A stand-in for Tailscale 1.103, after its cmd/tailscale/cli/serve_v2.go, ipn/serve.go and
# ipn/ipnstate/ipnstate.go. It keeps its state beside itself.
set -euo pipefail
cd "$(dirname "$0")"
[ "${TAILSCALE_BE_CLI:-}" = 1 ] || exit 0
echo "$*" >>tailscale.calls
case "$*" in
"status --json") cat status.json ;;
"serve status --json") cat serve.json ;;
"serve --bg --https="*)
  if [ -e denied ]; then
    echo "Access denied: serve config denied. Use 'sudo tailscale set --operator=\$USER' once." >&2
    exit 1
  fi
  if [ -e unapproved ]; then
    echo "Serve is not enabled on your tailnet. To enable, visit: https://login.tailscale.com/f/serve"
    exit 0
  fi
  # As the real one does, it replaces that port's handler and ends its funnel without asking.
  jq --arg port "${3#--https=}" --arg target "$4" '("deck.tail1.ts.net:" + $port) as $site
    | .TCP[$port] = {HTTPS: true} | .Web[$site].Handlers["/"] = {Proxy: $target}
    | del(.AllowFunnel[$site])' serve.json >new.json
  mv new.json serve.json
  ;;
*) exit 2 ;;
esac

#!/usr/bin/env bash
# Runs a command in the environment that has OpenAI's Python client. Wick never needs it.
set -euo pipefail

prefix=$("$(dirname "$0")/conda_prefix.sh" openai python=3.13 openai huggingface_hub)
PATH=$prefix/bin:$PATH exec "$@"

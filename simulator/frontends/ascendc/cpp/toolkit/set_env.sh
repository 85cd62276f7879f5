# shellcheck shell=sh
# `grade run` has set the environment already.

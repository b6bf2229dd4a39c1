"""The subcommands of `thesis`.

Each of `select`, `construct` and `apply` has a `declare`, which adds its arguments to a parser, and a `run`. They
import the estimators only when they run, so that `--help` answers at once. The other modules serve those three.
"""

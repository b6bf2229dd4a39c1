"""The subcommands of `thesis`. Each declares its arguments, and runs."""

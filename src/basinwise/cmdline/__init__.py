"""Command lines as text: the shell's quoting, and the secrets in them."""

parts-completions(1)

# NAME

parts-completions - print a shell's completion script

# SYNOPSIS

*parts completions* [*--shell* bash|zsh|fish]

# DESCRIPTION

Prints a script that completes commands, options and their values. The
packages and *cmake --install* put all three scripts in place.

# OPTIONS

*--shell* _SHELL_
	*bash* (the default), *zsh* or *fish*.

# EXAMPLES

```
source <(parts completions --shell bash)
parts completions --shell zsh > "${fpath[1]}/_parts"
parts completions --shell fish > ~/.config/fish/completions/parts.fish
```

# SEE ALSO

*parts*(1)

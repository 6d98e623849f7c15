"""Where imbgate's own temporary folders go."""

# None is the system's temporary folder. The command's worker is given one that its supervisor removes,
# as a process that is killed cannot clean up. The model's code still sees the system's.
parent: str | None = None

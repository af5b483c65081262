"""A folder for `sys.path`, in which a spawned worker finds `tensorflow` and `keras`."""

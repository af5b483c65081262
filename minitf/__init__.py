"""minitf."""

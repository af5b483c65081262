"""The checkers of the labs, and the sockets that plug a student's parts into minitf."""

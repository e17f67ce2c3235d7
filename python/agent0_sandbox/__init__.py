"""The first process inside bubblewrap. It forks one process for each program, shell command or harness."""

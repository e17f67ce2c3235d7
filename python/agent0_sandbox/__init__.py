"""A warm interpreter that runs inside bubblewrap and forks one process for each program."""

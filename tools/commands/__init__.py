"""One module a command. Each imports its work when run, so that --help stays quick."""

"""Where legs are played: worker processes, a Dask cluster, or the parent process for remote bots."""

"""Does the core's I/O: requests and responses, waiting, threads, stores and export."""

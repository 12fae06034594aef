"""All the I/O: bytes in and out, waiting, threads, stores and export."""

"""Files in: readers, the pipeline and jobs."""

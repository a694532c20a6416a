"""Arrays, frames, files, streams and Spark, each giving validated rows to count."""

"""The jobs that turn runs and notes into summaries, memories and generated pages."""

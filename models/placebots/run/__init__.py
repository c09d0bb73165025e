"""Settings, the table of methods, and the runner."""

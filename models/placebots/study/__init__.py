"""From a study file to stored runs, and from those to a report."""

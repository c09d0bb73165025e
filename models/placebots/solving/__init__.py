"""From a method's name to a verdict: run it, find a certificate, let the verifier decide."""

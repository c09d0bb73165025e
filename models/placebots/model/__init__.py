"""Board, rules, certificate and claim: frozen and typed."""

"""Maps, weights, results and judges' outputs, to and from text."""

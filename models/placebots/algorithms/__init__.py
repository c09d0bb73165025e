"""Max-flow and matching. A matching gives each right node its left node, or -1."""

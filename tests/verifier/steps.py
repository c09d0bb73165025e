"""Certificates in their stored form, written briefly."""

from placebots import Rules
from placebots.model.rules import checked_rules
from placebots.verifier import proved_bound, read_certificate
from support import board


def bound(rows, certificate, **rules):
    on = board(rows)
    read = read_certificate(on, certificate)
    return proved_bound(on, checked_rules(Rules(**rules), on), read)


def leaf(*prices, assumed=(), denominator=1):
    return {"prices": list(prices), "assumed": list(assumed), "denominator": denominator}


def contradiction(*prices, assumed=()):
    return {"contradiction": list(prices), "assumed": list(assumed)}


def split(*form, at=0):
    return {"split": list(form), "at": at}


def row(*name):
    return {"row": list(name)}


def proof(steps, *nodes):
    return {"kind": "lemmas", "lemmas": steps, "nodes": list(nodes)}

"""The judge's side of a problem that is only a reference.py: describing it, and answering for it."""

"""Shares and means that a random sample of labels corrects, with their intervals."""

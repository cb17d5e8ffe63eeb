"""Merchandisers' rules, and the sheet that they are written in."""

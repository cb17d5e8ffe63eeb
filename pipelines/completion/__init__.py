"""The cart model: what a customer will add next, given their cart and their earlier carts.

Only `counting`, `ease` and `learning` need numba or scipy, so a site can use the rest without them.
"""

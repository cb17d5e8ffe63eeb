"""The cart model: what a customer will add next, given their cart and their earlier carts.

Only `counting` and `learning` need numba, so that a site can use the rest without it.
"""

"""BunCa: which bundles suit a guest, from pairs of integer ids."""

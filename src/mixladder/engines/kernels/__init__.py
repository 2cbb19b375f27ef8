"""The blocked Cholesky factorisation and its derivative, compiled by numba. Start at `elimination`."""

"""The rules, written once: small functions over bit masks and a flat integer array.

Nothing here is public. `Game`, the AEC environments and the batch, on threads or on CUDA, all
call these functions. They allocate nothing and use only integers, so every device agrees.
"""

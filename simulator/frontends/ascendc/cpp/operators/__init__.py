"""Operator projects: a definition, a tiling function and a kernel become a pair of aclnn calls."""

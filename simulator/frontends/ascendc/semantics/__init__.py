"""What each call of Ascend C means on Atlas A2: it checks its operands, then emits IR ops.

A front end makes the calls while a `state.KernelState` is active. Nothing here reads a kernel's source.
"""

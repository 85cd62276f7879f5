"""A Python function in, a `Program` out.

A dialect brings its vocabulary, which emits ops through `builder.current()`, and its rules for static
and run-time values, as subclasses of `Interpreter` and `Scalar`.
"""

"""Ascend C in C++. A real compiler builds the program, and its calls reach the semantics over a socket."""
